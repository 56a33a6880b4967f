// Memory pools, which here only remember their settings: each allocation is a fresh one.
#include "handles.hpp"

#include <algorithm>

struct CUmemPoolHandle_st {
    static constexpr const char* noun = "memory pool";
    bool is_default = false;
    std::uint64_t release_threshold = 0;
    std::array<int, cudaMemPoolReuseAllowInternalDependencies + 1> policies{1, 1, 1, 1};
};

namespace threadmap::runtime {
namespace {

using Pools = Handles<CUmemPoolHandle_st>;

struct DevicePools {
    cudaMemPool_t first = the<Pools>().add({.is_default = true});
    cudaMemPool_t current = first;
};

DevicePools& pools_of(int device) {
    require_device(device);
    return the<std::array<DevicePools, wire::most_devices>>()[device];
}

CUmemPoolHandle_st& pool_at(cudaMemPool_t handle) {
    return the<Pools>().at(handle, cudaErrorInvalidValue);
}

std::span<char> setting_of(cudaMemPool_t handle, cudaMemPoolAttr attribute) {
    CUmemPoolHandle_st& pool = pool_at(handle);
    if (attribute > cudaMemPoolAttrReleaseThreshold) unsupported("the statistics of a memory pool");
    if (attribute == cudaMemPoolAttrReleaseThreshold)
        return {reinterpret_cast<char*>(&pool.release_threshold), sizeof pool.release_threshold};
    return {reinterpret_cast<char*>(&pool.policies[attribute]), sizeof(int)};
}

} // namespace

extern "C" {

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
    return call([&] { given(pool) = pools_of(device).first; });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
    return call([&] { given(pool) = pools_of(device).current; });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
    return call([&] { pools_of(device).current = &pool_at(pool); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
    return call([&] {
        if (given(properties).location.type != cudaMemLocationTypeDevice) unsupported("a pool of host memory");
        require_device(properties->location.id);
        given(pool) = the<Pools>().add({});
    });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
    return call([&] {
        require(!pool_at(pool).is_default, "A device's default pool cannot be destroyed.");
        the<Pools>().remove(pool);
    });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
    return call([&] {
        const std::span<char> setting = setting_of(pool, attribute);
        std::copy_n(&given(static_cast<char*>(value)), setting.size(), setting.begin());
    });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
    return call([&] { std::ranges::copy(setting_of(pool, attribute), &given(static_cast<char*>(value))); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*bytes*/) {
    return call([&] { pool_at(pool); });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    const cudaError_t error = call([&] { pool_at(pool); });
    return error != cudaSuccess ? error : cudaMallocAsync(pointer, bytes, stream);
}

} // extern "C"

} // namespace threadmap::runtime
