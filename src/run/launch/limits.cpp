#include "run/launch/limits.hpp"

#include <fmt/format.h>

namespace threadmap {

u64 static_shared_bytes(const Compiled& code, int kernel) {
    u64 bytes = 0;
    for (const int index : ptx::reach_of(code.module, code.kernels[kernel].function).variables)
        if (const ptx::Variable& variable = code.module.variables[index]; variable.space == ptx::Space::Shared)
            bytes += variable.size;
    return bytes;
}

std::string why_cuda_refuses(const Compiled& code, const Launch& launch, u64 static_shared) {
    const Dim3 block = launch.block;
    for (int axis = 0; axis < 3; ++axis)
        if (block[axis] == 0 || launch.grid[axis] == 0)
            return fmt::format("{}Dim.{} is 0, and the least is 1", block[axis] == 0 ? "block" : "grid", "xyz"[axis]);
    if (std::max({block.x, block.y, block.z}) < (1U << 20U) && block.volume() > max_block_threads)
        return fmt::format("a block of {} has {}, and the limit is {}", to_string(block),
                           counted(block.volume(), "thread"), grouped(max_block_threads));
    for (int axis = 0; axis < 3; ++axis) {
        if (block[axis] > max_block[axis])
            return fmt::format("blockDim.{} is {}, and the limit is {}", "xyz"[axis], grouped(block[axis]),
                               grouped(max_block[axis]));
        if (launch.grid[axis] > max_grid[axis])
            return fmt::format("gridDim.{} is {}, and the limit is {}", "xyz"[axis], grouped(launch.grid[axis]),
                               grouped(max_grid[axis]));
    }
    const ptx::Function& function = code.module.functions[code.kernels[launch.kernel].function];
    if (function.max_threads != 0 && block.volume() > function.max_threads)
        return fmt::format("a block has {}, and the kernel's __launch_bounds__ limit is {}",
                           counted(block.volume(), "thread"), grouped(function.max_threads));
    for (int axis = 0; axis < 3 && !function.required_threads.empty(); ++axis)
        if (const u64 required = axis < std::ssize(function.required_threads) ? function.required_threads[axis] : 1;
            block[axis] != required)
            return fmt::format("blockDim.{} is {}, and the kernel requires {}", "xyz"[axis], block[axis], required);
    if (const std::optional<u64> most = launch.most_dynamic_shared_bytes; most && *most != 0)
        return launch.dynamic_shared_bytes <= *most
                   ? ""
                   : fmt::format("a block asks for {} bytes of dynamic shared memory, and the "
                                 "program set the kernel's cudaFuncAttributeMaxDynamicSharedMemorySize to {}",
                                 grouped(launch.dynamic_shared_bytes), grouped(*most));
    const bool asks_for_more = !launch.most_dynamic_shared_bytes &&
                               (code.request.source.text.contains("cudaFuncAttributeMaxDynamicSharedMemorySize") ||
                                !code.request.options.ptx.empty()) &&
                               static_shared <= default_shared_bytes;
    const u64 limit = asks_for_more ? most_shared_bytes : default_shared_bytes;
    if (static_shared + launch.dynamic_shared_bytes > limit)
        return fmt::format("a block needs {} bytes of shared memory, and the limit is {}{}",
                           grouped(static_shared + launch.dynamic_shared_bytes), grouped(limit),
                           asks_for_more || static_shared > limit
                               ? ""
                               : " unless the program raises cudaFuncAttributeMaxDynamicSharedMemorySize");
    return {};
}

} // namespace threadmap
