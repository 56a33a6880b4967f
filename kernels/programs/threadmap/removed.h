// What CUDA 13 removed or changed, in terms of what it has.
#pragma once

#include <cuda_runtime.h>

#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadSetLimit cudaDeviceSetLimit

inline cudaMemLocation threadmap_location(int device) {
    return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}
inline cudaError_t cudaMemPrefetchAsync(const void* start, size_t bytes, int device, cudaStream_t stream = 0) {
    return cudaMemPrefetchAsync(start, bytes, threadmap_location(device), 0, stream);
}
inline cudaError_t cudaMemAdvise(const void* start, size_t bytes, cudaMemoryAdvise advice, int device) {
    return cudaMemAdvise(start, bytes, advice, threadmap_location(device));
}

struct threadmap_device_properties : cudaDeviceProp {
    int clockRate, memoryClockRate, deviceOverlap, kernelExecTimeoutEnabled, computeMode;
    int singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch, maxTexture1DLinear;
};

inline cudaError_t cudaGetDeviceProperties(threadmap_device_properties* out, int device) {
    const cudaError_t status = cudaGetDeviceProperties(static_cast<cudaDeviceProp*>(out), device);
    if (status != cudaSuccess) return status;
    cudaDeviceGetAttribute(&out->clockRate, cudaDevAttrClockRate, device);
    cudaDeviceGetAttribute(&out->memoryClockRate, cudaDevAttrMemoryClockRate, device);
    cudaDeviceGetAttribute(&out->deviceOverlap, cudaDevAttrGpuOverlap, device);
    cudaDeviceGetAttribute(&out->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout, device);
    cudaDeviceGetAttribute(&out->computeMode, cudaDevAttrComputeMode, device);
    cudaDeviceGetAttribute(&out->singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio, device);
    cudaDeviceGetAttribute(&out->maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth, device);
    out->cooperativeMultiDeviceLaunch = 0;
    return cudaSuccess;
}
#define cudaDeviceProp threadmap_device_properties
