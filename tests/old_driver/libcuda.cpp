// An NVIDIA driver that finds a GPU and can run nothing on it. OLD_DRIVER_VERSION and OLD_DRIVER_MAJOR say how old.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

int setting(const char* name, int otherwise) {
    const char* const text = std::getenv(name);
    return text == nullptr ? otherwise : std::stoi(text);
}

} // namespace

// NOLINTBEGIN(readability-*): the names and the signatures are NVIDIA's
CUresult cuInit(unsigned) {
    return CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice*, int) {
    return CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem(size_t*, CUdevice) {
    return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) {
    return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) {
    return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext) {
    return CUDA_SUCCESS;
}
CUresult cuStreamCreate(CUstream*, unsigned) {
    return CUDA_SUCCESS;
}
CUresult cuStreamDestroy(CUstream) {
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice) {
    std::snprintf(name, room, "Old GPU");
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
    *version = setting("OLD_DRIVER_VERSION", 12000);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
    *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? setting("OLD_DRIVER_MAJOR", 8) : 0;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule*, const void*, unsigned, CUjit_option*, void**) {
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
}
// NOLINTEND(readability-*)
