// Writes a kernel out again as PTX in which every address passes through the recorder.
//
// The result keeps the CPU engine's model: addresses of arrays, stacks and functions are made up, and
// parameters are 4-byte words in registers. The kernel takes all its parameters as one run of words.
#pragma once

#include "run/gpu/recorder_code.hpp"
#include "run/record/frames.hpp"
#include "run/record/record.hpp"

namespace threadmap::gpu {

constexpr const char* entry_name = "threadmap_kernel";
/// The address of the Deadlock that a lane reports if it calls a warp's function with a mask that leaves it out.
constexpr u64 outside_own_mask = 1;

/// Whether the run is long enough for code that is quicker to run and slower to compile.
bool is_worth_pasting(const Plan& plan);

/// A module to link with the recorder's library. `kernel` is into ptx::Module::functions. Throws a Refusal for what it
/// cannot record.
std::string instrument(const Plan& plan, int kernel, const RecorderCode& recorder, const RunLimits& limits);

} // namespace threadmap::gpu
