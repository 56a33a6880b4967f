// Stands in for the header of NVIDIA's samples.
#pragma once

#include <cuda_runtime.h>
#include <helper_string.h>
#include <stdint.h>

#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif

inline const char* _cudaGetErrorEnum(cudaError_t error) { return cudaGetErrorName(error); }
template <class Status> const char* _cudaGetErrorEnum(Status) { return "a library's error"; }

template <class Status> void threadmap_require_success(Status status, const char* what, const char* file, int line) {
    if (!status) return;
    fprintf(stderr, "CUDA error at %s:%d code=%d(%s) \"%s\"\n", file, line, int(status), _cudaGetErrorEnum(status), what);
    exit(EXIT_FAILURE);
}
#define checkCudaErrors(...) threadmap_require_success((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define getLastCudaError(message) threadmap_require_success(cudaGetLastError(), message, __FILE__, __LINE__)

inline int _ConvertSMVer2Cores(int major, int minor) { return major == 7 || (major == 8 && minor == 0) ? 64 : 128; }
inline int gpuGetMaxGflopsDeviceId() { return 0; }

inline int gpuDeviceInit(int device) {
    checkCudaErrors(cudaSetDevice(device));
    return device;
}

inline int findCudaDevice(int argc, const char** argv) { return gpuDeviceInit(getCmdLineArgumentInt(argc, argv, "device")); }

inline bool checkCudaCapabilities(int major, int minor) {
    cudaDeviceProp device;
    checkCudaErrors(cudaGetDeviceProperties(&device, 0));
    return device.major * 10 + device.minor >= major * 10 + minor;
}
