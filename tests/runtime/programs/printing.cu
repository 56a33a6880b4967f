// Which calls show what a kernel printed. Each waits first, so that the kernel has ended on a GPU too.
#include <unistd.h>

#include <cstdio>

__global__ void speak(int number) {
    printf("kernel %d\n", number);
}
__global__ void silent() {}
__device__ int variable;

int said = 0;
#define AFTER_A_KERNEL(...)                                                                                            \
    speak<<<1, 1>>>(++said);                                                                                           \
    usleep(20000);                                                                                                     \
    __VA_ARGS__;                                                                                                       \
    printf("%s has returned\n", #__VA_ARGS__);                                                                         \
    cudaDeviceSynchronize()

int main() {
    int host = 0, *device, *other, *pinned, *managed;
    cudaStream_t stream;
    cudaEvent_t event;
    cudaMalloc(&device, 8);
    cudaMallocHost(&pinned, 4);
    cudaMallocManaged(&managed, 4);
    cudaStreamCreate(&stream);
    cudaEventCreate(&event);
    cudaMemcpyToSymbol(variable, &host, 4);
    silent<<<1, 1>>>();
    AFTER_A_KERNEL(cudaGetLastError());
    AFTER_A_KERNEL(cudaDeviceSynchronize());
    AFTER_A_KERNEL(silent<<<1, 1>>>());
    AFTER_A_KERNEL(cudaMemcpy(device, &host, 4, cudaMemcpyHostToDevice));
    AFTER_A_KERNEL(cudaMemcpy(device, pinned, 4, cudaMemcpyHostToDevice));
    AFTER_A_KERNEL(cudaMemcpy(&host, device, 4, cudaMemcpyDeviceToHost));
    AFTER_A_KERNEL(cudaMemcpy(&host, device, 0, cudaMemcpyDeviceToHost));
    AFTER_A_KERNEL(cudaMemcpy(&host, device, 400, cudaMemcpyDeviceToHost));
    AFTER_A_KERNEL(cudaMemcpy(device + 1, device, 4, cudaMemcpyDeviceToDevice));
    AFTER_A_KERNEL(cudaMemcpy(managed, device, 4, cudaMemcpyDefault));
    AFTER_A_KERNEL(cudaMemcpy(&host, pinned, 4, cudaMemcpyHostToHost));
    AFTER_A_KERNEL(cudaMemcpyToSymbol(variable, &host, 4));
    AFTER_A_KERNEL(cudaMemcpyAsync(&host, device, 4, cudaMemcpyDeviceToHost));
    AFTER_A_KERNEL(cudaMemcpyAsync(pinned, device, 4, cudaMemcpyDeviceToHost));
    AFTER_A_KERNEL(cudaMemcpyAsync(device, &host, 4, cudaMemcpyHostToDevice));
    AFTER_A_KERNEL(cudaMemset(device, 0, 4));
    AFTER_A_KERNEL(cudaMalloc(&other, 4));
    AFTER_A_KERNEL(cudaFree(other));
    AFTER_A_KERNEL(cudaFree(nullptr));
    AFTER_A_KERNEL(cudaFree(device));
    AFTER_A_KERNEL(cudaFree(managed));
    AFTER_A_KERNEL(cudaFreeHost(pinned));
    AFTER_A_KERNEL(cudaStreamQuery(0));
    AFTER_A_KERNEL(cudaStreamSynchronize(0));
    AFTER_A_KERNEL(cudaStreamSynchronize(stream));
    AFTER_A_KERNEL(cudaEventRecord(event));
    AFTER_A_KERNEL(cudaEventRecord(event); cudaEventSynchronize(event));
    AFTER_A_KERNEL(cudaEventRecord(event); usleep(20000); cudaEventQuery(event));
    AFTER_A_KERNEL(cudaLaunchHostFunc(0, [](void*) { printf("host function\n"); }, nullptr); usleep(20000));
    AFTER_A_KERNEL(cudaStreamDestroy(stream));
    AFTER_A_KERNEL(cudaDeviceReset());
}
