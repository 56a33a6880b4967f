// A kernel on the GPU cannot be stopped while it waits at a barrier, and a recorded endless loop is slow to
// use up its budget. So the CPU engine tries such kernels first.
#pragma once

#include "base/progress.hpp"
#include "run/record/record.hpp"

namespace threadmap::gpu {

/// Whether it has a loop or a call. `kernel` is into ptx::Module::functions.
bool can_loop(const Compiled& code, int kernel);
bool may_wait_for_a_block(const Compiled& code, int kernel);

/// One thread of a GPU is many times slower than the CPU engine.
bool loops_long_on_few_threads(const Plan& plan, Progress& progress);

/// The deadlock of a kernel that waits for lanes of a warp or for a counted barrier; empty if none shows.
std::vector<Fault> rehearse_for_deadlock(const Plan& plan, Progress& progress);

/// Whether the first blocks, left to themselves, end up only waiting: for a lock that nobody gives back, or for the
/// rest.
bool first_blocks_wait_in_vain(const Plan& plan, Progress& progress);

/// Whether the first or last block deadlocks, splits between barriers, or has a lane that its own mask leaves out.
bool would_stop_a_gpu(const Plan& plan, Progress& progress);

/// The fault of `thread` if its loop never ends; empty if it does, or if that cannot be told cheaply.
std::vector<Fault> rehearse_long_loop(const Plan& plan, ThreadId thread, const RunLimits& limits, Progress& progress);

} // namespace threadmap::gpu
