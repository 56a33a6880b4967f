// Where a launch's threads stand on an array, those that do nothing too. It is found from the cell that each thread
// first touches, and only if every thread that was looked at agrees with it.
#pragma once

#include "judge/trace/touches.hpp"

namespace threadmap {

struct GridFit {
    /// Along one of the array's axes, a thread stands at origin + blockIdx * block_step + threadIdx * thread_step.
    struct Along {
        std::optional<int> launch_axis; ///< unset if all threads stand at the origin
        s64 origin = 0;
        s64 block_step = 1;
        s64 thread_step = 1;
        s64 blocks = 1;
        s64 threads = 1;

        /// The indices that one block spans.
        s64 span() const { return std::max(block_step, threads * thread_step); }
        s64 end() const { return origin + (blocks - 1) * block_step + span(); }
    };
    u32 array = 0;
    u32 launch = 0;
    std::vector<Along> axes; ///< as Array::axes

    /// These coordinates may lie beyond any side of the array.
    std::vector<s64> place_of(const ThreadPlace& thread) const;
    std::optional<ThreadId> thread_at(const Plan& plan, std::span<const s64> coordinates) const;
};

/// The log needs a block, and the next one along each axis.
std::optional<GridFit> fit_grid(const Plan& plan, const TouchLog& log, u32 launch, u32 array, bool by_writes);

} // namespace threadmap
