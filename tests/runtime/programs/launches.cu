// Devices, kernels' attributes, launches that CUDA refuses, and whose the last error is. For sm_90.
#include "show.h"

#include <thread>

__global__ void plain() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void tiled(int* out) {
    __shared__ int tile[256];
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[0] + 1;
}
void on_host() {}

void devices() {
    cudaDeviceProp it;
    int value = 0;
    size_t limit = 0;
    unsigned flags = 0;
    SHOW(cudaGetDeviceProperties(&it, 9));
    SHOW(cudaGetDeviceProperties(&it, 0));
    printf("sm_%d%d, %d multiprocessors of %d threads, %d blocks and %d registers\n", it.major, it.minor,
           it.multiProcessorCount, it.maxThreadsPerMultiProcessor, it.maxBlocksPerMultiProcessor,
           it.regsPerMultiprocessor);
    printf("shared %zu, %zu, %zu and %zu\n", it.sharedMemPerBlock, it.sharedMemPerBlockOptin,
           it.sharedMemPerMultiprocessor, it.reservedSharedMemPerBlock);
    for (int attribute = cudaDevAttrMaxThreadsPerBlock; attribute <= cudaDevAttrSurfaceAlignment; ++attribute) {
        cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0);
        printf("%d ", value);
    }
    SHOW(cudaDeviceGetAttribute(&value, cudaDeviceAttr(999), 0));
    SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, -1));
    SHOW(cudaGetDeviceCount(nullptr));
    cudaGetDeviceCount(&value);
    SHOW(cudaSetDevice(value));
    SHOW(cudaSetDevice(-1));
    SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
    VALUE(value);
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaDeviceEnablePeerAccess(9, 0));
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    cudaGetDeviceFlags(&flags);
    VALUE(flags);
    for (cudaLimit which : {cudaLimitStackSize, cudaLimitMallocHeapSize}) {
        cudaDeviceGetLimit(&limit, which);
        VALUE(limit);
    }
    SHOW(cudaDeviceGetLimit(&limit, cudaLimit(99)));
    cudaRuntimeGetVersion(&value);
    VALUE(value);
}

void refusals(int* out) {
    SHOW_LAUNCH(plain<<<1, 1025>>>());
    SHOW_LAUNCH(plain<<<0, 1>>>());
    SHOW_LAUNCH(plain<<<1, 0>>>());
    SHOW_LAUNCH(plain<<<1, dim3(1, 1, 65)>>>());
    SHOW_LAUNCH(plain<<<1, dim3(64, 32)>>>());
    SHOW_LAUNCH(plain<<<dim3(1, 65536), 1>>>());
    SHOW_LAUNCH(bounded<<<1, 256>>>());
    SHOW_LAUNCH(tiled<<<1, 32, 48128>>>(out));
    SHOW_LAUNCH(tiled<<<1, 32, 48129>>>(out));
    SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 231425));
    SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 231424));
    SHOW_LAUNCH(tiled<<<1, 32, 100000>>>(out));
    SHOW_LAUNCH(plain<<<1, 32, 100000>>>());
    SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 1000));
    SHOW_LAUNCH(tiled<<<1, 32, 2000>>>(out));
    SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
    void* arguments[] = {&out};
    SHOW(cudaLaunchKernel((void*)tiled, 1, 32, arguments));
    SHOW(cudaLaunchKernel((void*)tiled, 1, 32, nullptr));
    SHOW(cudaLaunchKernel((void*)on_host, 1, 32, nullptr));
    SHOW(cudaLaunchKernel((void*)nullptr, 1, 32, nullptr));
    SHOW(cudaLaunchCooperativeKernel((void*)tiled, 1, 32, arguments));
    SHOW(cudaLaunchCooperativeKernel((void*)tiled, 100000, 32, arguments));
    const cudaLaunchConfig_t config{1, 32};
    SHOW(cudaLaunchKernelEx(&config, tiled, out));
}

void attributes() {
    cudaFuncAttributes it;
    for (const void* kernel : {(void*)plain, (void*)bounded, (void*)tiled}) {
        cudaFuncGetAttributes(&it, kernel);
        printf("shared %zu and %d, threads %d, PTX %d, carveout %d\n", it.sharedSizeBytes, it.maxDynamicSharedSizeBytes,
               it.maxThreadsPerBlock, it.ptxVersion, it.preferredShmemCarveout);
    }
    SHOW(cudaFuncGetAttributes(&it, on_host));
    int blocks = 0, threads = 0;
    for (int size : {0, 32, 96, 256, 1024, 2048})
        for (size_t shared : {0, 20000, 60000}) {
            blocks = -1;
            const cudaError_t code = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, plain, size, shared);
            printf("%d threads, %zu bytes: %s, %d\n", size, shared, cudaGetErrorName(code), code ? 0 : blocks);
        }
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 256, 0);
    VALUE(blocks);
    cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, plain);
    printf("%d blocks of %d\n", blocks, threads);
    cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded);
    printf("%d blocks of %d\n", blocks, threads);
}

void last_error() {
    cudaGetLastError();
    plain<<<1, 2000>>>();
    plain<<<1, 1>>>();
    VALUE(cudaDeviceSynchronize());
    std::thread([] { VALUE(cudaGetLastError()); }).join();
    VALUE(cudaPeekAtLastError());
    cudaSetDevice(-1);
    VALUE(cudaGetLastError());
    VALUE(cudaGetLastError());
    for (int code : {0, 1, 2, 700, 12345})
        printf("%s: %s\n", cudaGetErrorName(cudaError_t(code)), cudaGetErrorString(cudaError_t(code)));
}

int main() {
    devices();
    int* out;
    cudaMalloc(&out, 32 * sizeof(int));
    attributes();
    cudaGetLastError();
    refusals(out);
    last_error();
    cudaSetDevice(-1);
    SHOW(cudaDeviceReset());
    SHOW(cudaMemset(out, 0, 4));
    SHOW(cudaFree(out));
}
