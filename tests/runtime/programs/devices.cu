// Two devices: memory, streams and printed text belong to one of them.
#include "show.h"

__global__ void mark(int* cell, int device) {
    *cell = 10 + device;
    printf("on device %d\n", device);
}

int main() {
    int* cells[2];
    cudaStream_t streams[2];
    for (int device = 0; device < 2; ++device) {
        cudaSetDevice(device);
        cudaMalloc(&cells[device], sizeof(int));
        cudaStreamCreate(&streams[device]);
        mark<<<1, 1, 0, streams[device]>>>(cells[device], device);
    }
    for (cudaStream_t stream : streams) SHOW(cudaStreamSynchronize(stream));
    SHOW_LAUNCH(mark<<<1, 1, 0, streams[0]>>>(cells[0], 0));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    cudaMemcpyPeer(cells[0], 0, cells[1], 1, sizeof(int));
    int value = 0;
    cudaMemcpy(&value, cells[0], sizeof value, cudaMemcpyDeviceToHost);
    VALUE(value);
    cudaPointerAttributes attributes;
    cudaPointerGetAttributes(&attributes, cells[1]);
    VALUE(attributes.device);
}
