#include "kernels.hpp"

#include "properties.hpp"

#include <cuda_occupancy.h>

#include <cstring>
#include <map>

namespace threadmap::runtime {
namespace {

using Kernels = std::map<const void*, Kernel>;

/// Registers are given out by ptxas, which never runs. With so few, they limit no launch.
constexpr int assumed_registers = 32;

void learn(Kernel& kernel) {
    const Answer answer = ask({.op = wire::Op::Kernel}, kernel.name);
    if (answer.is_refused || answer.payload.size() < sizeof kernel.facts)
        throw Failed{cudaErrorInvalidDeviceFunction, sentence("The device code has no kernel %s.", kernel.name),
                     wire::Mistake::Refused};
    kernel.number = answer.value;
    std::memcpy(static_cast<void*>(&kernel.facts), answer.payload.data(), sizeof kernel.facts);
    const std::string_view sizes = std::string_view(answer.payload).substr(sizeof kernel.facts);
    kernel.parameter_bytes.resize(sizes.size() / sizeof(std::uint32_t));
    sizes.copy(reinterpret_cast<char*>(kernel.parameter_bytes.data()), std::span(kernel.parameter_bytes).size_bytes());
}

void allow_shared(Kernel& kernel, int bytes) {
    const u64 most = properties_of(current_device()).sharedMemPerBlockOptin - kernel.facts.static_shared_bytes;
    if (bytes < 0 || static_cast<u64>(bytes) > most)
        throw Failed{
            cudaErrorInvalidValue,
            sentence("It asks for %d bytes of dynamic shared memory, and on sm_%lu this kernel can have %lu.%s", bytes,
                     facts().compute_capability, most,
                     facts().compute_capability < 90 ? " --arch sm_90 allows more." : "")};
    kernel.allowed_shared_bytes[current_device()] = bytes;
}

} // namespace

Kernel& kernel_at(const void* stub) {
    const auto found = the<Kernels>().find(stub);
    if (found == the<Kernels>().end())
        throw Failed{stub == nullptr ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidResourceHandle,
                     "The function is not a __global__ one.", wire::Mistake::Refused};
    if (!found->second.number) learn(found->second);
    return found->second;
}

cudaFuncAttributes attributes_of(const Kernel& kernel) {
    const cudaDeviceProp device = properties_of(current_device());
    const int unasked = static_cast<int>(device.sharedMemPerBlock - kernel.facts.static_shared_bytes);
    const int version = static_cast<int>(facts().compute_capability);
    return {.sharedSizeBytes = kernel.facts.static_shared_bytes,
            .localSizeBytes = kernel.facts.local_bytes,
            .maxThreadsPerBlock = static_cast<int>(kernel.facts.most_threads),
            .numRegs = assumed_registers,
            .ptxVersion = version,
            .binaryVersion = version,
            .maxDynamicSharedSizeBytes = kernel.allowed_shared_bytes[current_device()].value_or(unasked),
            .preferredShmemCarveout = kernel.carveout};
}

int blocks_per_multiprocessor(const Kernel& kernel, int threads, u64 dynamic_shared_bytes) {
    const cudaOccDeviceProp device = properties_of(current_device());
    const cudaOccFuncAttributes attributes = attributes_of(kernel);
    cudaOccDeviceState state;
    state.carveoutConfig = kernel.carveout;
    cudaOccResult result{};
    require(threads > 0, "The block has no threads.");
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &attributes, &state, threads, dynamic_shared_bytes) !=
        CUDA_OCC_SUCCESS)
        unsupported(sentence("the occupancy calculator for sm_%lu", facts().compute_capability));
    return result.activeBlocksPerMultiprocessor;
}

extern "C" {

/// threadmap reads the device code from the executable itself.
void** __cudaRegisterFatBinary(void* binary) {
    return static_cast<void**>(binary);
}
void __cudaRegisterFatBinaryEnd(void** /*module*/) {}
void __cudaUnregisterFatBinary(void** /*module*/) {}

void __cudaRegisterFunction(void** /*module*/, const char* stub, char* /*function*/, const char* name, int /*threads*/,
                            uint3* /*thread*/, uint3* /*block*/, dim3* /*block_size*/, dim3* /*grid*/, int* /*warp*/) {
    query([&] { the<Kernels>()[stub] = {name}; });
}

/// The stub serves as the handle, since the API takes either in the same place.
cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* stub) {
    *handle = static_cast<cudaKernel_t>(const_cast<void*>(stub));
    return cudaSuccess;
}

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* stub) {
    return call([&] {
        kernel_at(stub);
        __cudaGetKernel(&given(handle), stub);
    });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
    return call([&] { given(attributes) = attributes_of(kernel_at(stub)); });
}

cudaError_t cudaFuncGetName(const char** name, const void* stub) {
    return call([&] { given(name) = kernel_at(stub).name; });
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
    return call([&] {
        Kernel& kernel = kernel_at(stub);
        if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) return allow_shared(kernel, value);
        if (attribute != cudaFuncAttributePreferredSharedMemoryCarveout) unsupported("clusters of blocks");
        require(value >= cudaSharedmemCarveoutDefault && value <= 100, "The carveout is a percentage.");
        kernel.carveout = value;
    });
}

cudaError_t cudaFuncSetCacheConfig(const void* stub, cudaFuncCache /*preference*/) {
    return call([&] { kernel_at(stub); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* stub, cudaSharedMemConfig /*bank_size*/) {
    return call([&] { kernel_at(stub); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int threads, size_t shared) {
    return call([&] { given(blocks) = blocks_per_multiprocessor(kernel_at(stub), threads, shared); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int threads,
                                                                   size_t shared, unsigned /*flags*/) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, stub, threads, shared);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* stub, int blocks, int threads) {
    return call([&] {
        const cudaOccDeviceProp device = properties_of(current_device());
        const cudaOccFuncAttributes attributes = attributes_of(kernel_at(stub));
        const cudaOccDeviceState state;
        require(cudaOccAvailableDynamicSMemPerBlock(&given(bytes), &device, &attributes, &state, blocks, threads) ==
                    CUDA_OCC_SUCCESS,
                "So many blocks of that size do not fit on a multiprocessor.");
    });
}

} // extern "C"

} // namespace threadmap::runtime
