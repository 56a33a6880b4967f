// What a kernel's failure does to the calls after it. The argument says how it fails.
#include "show.h"

#include <cassert>

__global__ void fail(char how, int* memory) {
    printf("before the failure\n");
    if (how == 'i') memory[1LL << 40] = 1;
    if (how == 'm') *(int*)((char*)memory + 1) = 1;
    if (how == 't') __trap();
    assert(how != 'a');
}

int main(int, char** words) {
    int host = 42, *device, *other;
    cudaEvent_t event;
    cudaDeviceProp properties;
    cudaMalloc(&device, 8);
    cudaEventCreate(&event);
    SHOW_LAUNCH(fail<<<1, 1>>>(words[1][0], device));
    SHOW(cudaMemcpy(&host, device, 4, cudaMemcpyDeviceToHost));
    VALUE(host);
    VALUE(cudaPeekAtLastError());
    VALUE(cudaGetLastError());
    SHOW(cudaDeviceSynchronize());
    SHOW_LAUNCH(fail<<<1, 1>>>(0, device));
    SHOW(cudaMalloc(&other, 4));
    SHOW(cudaEventRecord(event));
    SHOW(cudaEventDestroy(event));
    SHOW(cudaFree(device));
    SHOW(cudaGetDevice(&host));
    SHOW(cudaGetDeviceCount(&host));
    SHOW(cudaGetDeviceProperties(&properties, 0));
    SHOW(cudaSetDevice(0));
    SHOW(cudaDeviceReset());
    SHOW(cudaMalloc(&other, 4));
}
