#include "properties.hpp"

#include <algorithm>
#include <climits>
#include <cstdio>

namespace threadmap::runtime {
namespace {

/// The limits of a multiprocessor are fixed by the capability; the rest are those of one common card.
struct Model {
    u64 capability;
    int threads_per_multiprocessor;
    int blocks_per_multiprocessor;
    u64 shared_kib;
    int multiprocessors;
    int clock_mhz;
    int memory_clock_mhz;
    int bus_bits;
    int l2_mib;
    int single_to_double;
};

constexpr std::array models{
    Model{75, 1024, 16, 64, 40, 1590, 5001, 256, 4, 32},    Model{80, 2048, 32, 164, 108, 1410, 1215, 5120, 40, 2},
    Model{86, 1536, 16, 100, 82, 1695, 9751, 384, 6, 64},   Model{87, 1536, 16, 164, 16, 1300, 1300, 256, 4, 64},
    Model{88, 1536, 16, 100, 12, 1000, 3200, 128, 1, 64},   Model{89, 1536, 24, 100, 128, 2520, 10501, 384, 72, 64},
    Model{90, 2048, 32, 228, 132, 1980, 2619, 5120, 50, 2}, Model{100, 2048, 32, 228, 148, 1965, 3996, 7680, 126, 2},
    Model{110, 1536, 24, 228, 20, 1575, 4266, 256, 32, 64}, Model{120, 1536, 24, 100, 170, 2407, 14001, 512, 96, 64},
};

const Model& model() {
    const auto later = std::ranges::upper_bound(models, facts().compute_capability, {}, &Model::capability);
    return later == models.begin() ? models.front() : *std::prev(later);
}

u64 attribute_of(const cudaDeviceProp& device, cudaDeviceAttr attribute) {
    switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return device.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX: return device.maxThreadsDim[0];
    case cudaDevAttrMaxBlockDimY: return device.maxThreadsDim[1];
    case cudaDevAttrMaxBlockDimZ: return device.maxThreadsDim[2];
    case cudaDevAttrMaxGridDimX: return device.maxGridSize[0];
    case cudaDevAttrMaxGridDimY: return device.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ: return device.maxGridSize[2];
    case cudaDevAttrMaxSharedMemoryPerBlock: return device.sharedMemPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return device.sharedMemPerBlockOptin;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return device.sharedMemPerMultiprocessor;
    case cudaDevAttrReservedSharedMemoryPerBlock: return device.reservedSharedMemPerBlock;
    case cudaDevAttrTotalConstantMemory: return device.totalConstMem;
    case cudaDevAttrWarpSize: return device.warpSize;
    case cudaDevAttrMaxPitch: return device.memPitch;
    case cudaDevAttrMaxRegistersPerBlock: return device.regsPerBlock;
    case cudaDevAttrMaxRegistersPerMultiprocessor: return device.regsPerMultiprocessor;
    case cudaDevAttrMultiProcessorCount: return device.multiProcessorCount;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return device.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return device.maxBlocksPerMultiProcessor;
    case cudaDevAttrComputeCapabilityMajor: return device.major;
    case cudaDevAttrComputeCapabilityMinor: return device.minor;
    case cudaDevAttrGlobalMemoryBusWidth: return device.memoryBusWidth;
    case cudaDevAttrL2CacheSize: return device.l2CacheSize;
    case cudaDevAttrMaxPersistingL2CacheSize: return device.persistingL2CacheMaxSize;
    case cudaDevAttrMaxAccessPolicyWindowSize: return device.accessPolicyMaxWindowSize;
    case cudaDevAttrAsyncEngineCount: return device.asyncEngineCount;
    case cudaDevAttrPciBusId: return device.pciBusID;
    case cudaDevAttrTextureAlignment: return device.textureAlignment;
    case cudaDevAttrTexturePitchAlignment: return device.texturePitchAlignment;
    case cudaDevAttrSurfaceAlignment: return device.surfaceAlignment;
    case cudaDevAttrMaxTexture1DWidth: return device.maxTexture1D;
    case cudaDevAttrMaxTexture2DWidth: return device.maxTexture2D[0];
    case cudaDevAttrMaxTexture2DHeight: return device.maxTexture2D[1];
    case cudaDevAttrMaxTexture3DWidth: return device.maxTexture3D[0];
    case cudaDevAttrMaxTexture3DHeight: return device.maxTexture3D[1];
    case cudaDevAttrMaxTexture3DDepth: return device.maxTexture3D[2];
    case cudaDevAttrMaxTexture1DLayeredWidth: return device.maxTexture1DLayered[0];
    case cudaDevAttrMaxTexture1DLayeredLayers: return device.maxTexture1DLayered[1];
    case cudaDevAttrMaxTexture2DLayeredWidth: return device.maxTexture2DLayered[0];
    case cudaDevAttrMaxTexture2DLayeredHeight: return device.maxTexture2DLayered[1];
    case cudaDevAttrMaxTexture2DLayeredLayers: return device.maxTexture2DLayered[2];
    case cudaDevAttrMaxTexture2DLinearWidth: return device.maxTexture2DLinear[0];
    case cudaDevAttrMaxTexture2DLinearHeight: return device.maxTexture2DLinear[1];
    case cudaDevAttrMaxTexture2DLinearPitch: return device.maxTexture2DLinear[2];
    case cudaDevAttrMaxSurface1DWidth: return device.maxSurface1D;
    case cudaDevAttrMaxSurface2DWidth: return device.maxSurface2D[0];
    case cudaDevAttrMaxSurface2DHeight: return device.maxSurface2D[1];
    case cudaDevAttrMaxSurface3DWidth: return device.maxSurface3D[0];
    case cudaDevAttrMaxSurface3DHeight: return device.maxSurface3D[1];
    case cudaDevAttrMaxSurface3DDepth: return device.maxSurface3D[2];
    case cudaDevAttrGpuOverlap:
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrStreamPrioritiesSupported:
    case cudaDevAttrGlobalL1CacheSupported:
    case cudaDevAttrLocalL1CacheSupported:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrComputePreemptionSupported:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrMemoryPoolsSupported: return 1;
    case cudaDevAttrMaxTexture1DLinearWidth: return 1U << 28U;
    case cudaDevAttrClockRate: return model().clock_mhz * 1000;
    case cudaDevAttrMemoryClockRate: return model().memory_clock_mhz * 1000;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio: return model().single_to_double;
    default: require(attribute > 0 && attribute < cudaDevAttrMax, "There is no such attribute."); return 0;
    }
}

} // namespace

cudaDeviceProp properties_of(int device) {
    require_device(device);
    const u64 capability = facts().compute_capability;
    const bool is_ampere_or_later = capability >= 80;
    const u64 reserved_shared = is_ampere_or_later ? 1024 : 0;
    const int l2_bytes = model().l2_mib << 20;
    cudaDeviceProp properties{
        .totalGlobalMem = facts().memory_bytes,
        .sharedMemPerBlock = 49152,
        .regsPerBlock = 65536,
        .warpSize = 32,
        .memPitch = INT_MAX,
        .maxThreadsPerBlock = 1024,
        .maxThreadsDim = {1024, 1024, 64},
        .maxGridSize = {INT_MAX, 65535, 65535},
        .totalConstMem = 65536,
        .major = static_cast<int>(capability / 10),
        .minor = static_cast<int>(capability % 10),
        .textureAlignment = 512,
        .texturePitchAlignment = 32,
        .multiProcessorCount = model().multiprocessors,
        .canMapHostMemory = 1,
        .maxTexture1D = 131072,
        .maxTexture2D = {131072, 65536},
        .maxTexture2DLinear = {131072, 65000, 2097120},
        .maxTexture3D = {16384, 16384, 16384},
        .maxTexture1DLayered = {32768, 2048},
        .maxTexture2DLayered = {32768, 32768, 2048},
        .maxSurface1D = 32768,
        .maxSurface2D = {131072, 65536},
        .maxSurface3D = {16384, 16384, 16384},
        .surfaceAlignment = 512,
        .concurrentKernels = 1,
        .pciBusID = device + 1,
        .asyncEngineCount = 3,
        .unifiedAddressing = 1,
        .memoryBusWidth = model().bus_bits,
        .l2CacheSize = l2_bytes,
        .persistingL2CacheMaxSize = is_ampere_or_later ? l2_bytes / 8 * 5 : 0,
        .maxThreadsPerMultiProcessor = model().threads_per_multiprocessor,
        .streamPrioritiesSupported = 1,
        .globalL1CacheSupported = 1,
        .localL1CacheSupported = 1,
        .sharedMemPerMultiprocessor = model().shared_kib * 1024,
        .regsPerMultiprocessor = 65536,
        .managedMemory = 1,
        .concurrentManagedAccess = 1,
        .computePreemptionSupported = 1,
        .cooperativeLaunch = 1,
        .sharedMemPerBlockOptin = model().shared_kib * 1024 - reserved_shared,
        .maxBlocksPerMultiProcessor = model().blocks_per_multiprocessor,
        .accessPolicyMaxWindowSize = is_ampere_or_later ? 134217728 : 0,
        .reservedSharedMemPerBlock = reserved_shared,
        .hostRegisterSupported = 1,
        .memoryPoolsSupported = 1,
    };
    std::snprintf(properties.name, sizeof properties.name, "threadmap sm_%lu", capability);
    properties.uuid.bytes[0] = static_cast<char>(device + 1);
    return properties;
}

extern "C" {

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    return query([&] { given(properties) = properties_of(device); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    return query([&] { given(value) = static_cast<int>(attribute_of(properties_of(device), attribute)); });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
    return query([&] {
        require(size > 0, "There is no room for the text.");
        std::snprintf(&given(text), size, "0000:%02X:00.0", properties_of(device).pciBusID);
    });
}

} // extern "C"

} // namespace threadmap::runtime
