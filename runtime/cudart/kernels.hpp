// Kernels, which the program names by their stubs on the host.
#pragma once

#include "calls.hpp"

#include <vector>

namespace threadmap::runtime {

struct Kernel {
    const char* name = nullptr;
    std::optional<u64> number; ///< on the wire; it and the next two are asked for at the first use
    wire::KernelFacts facts;
    std::vector<std::uint32_t> parameter_bytes;
    std::array<std::optional<int>, wire::most_devices> allowed_shared_bytes;
    int carveout = cudaSharedmemCarveoutDefault;
};

Kernel& kernel_at(const void* stub);
cudaFuncAttributes attributes_of(const Kernel& kernel);
int blocks_per_multiprocessor(const Kernel& kernel, int threads, u64 dynamic_shared_bytes);

/// The work of a launch, with the arguments as they are now.
Work launch_work(const void* stub, dim3 grid, dim3 block, void** arguments, u64 dynamic_shared_bytes);

} // namespace threadmap::runtime
