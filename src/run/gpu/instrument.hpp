// Writes a kernel out again as PTX in which every address passes through the recorder.
//
// The result keeps the CPU engine's model: addresses of arrays, stacks and functions are made up, and
// parameters are 4-byte words in registers. The kernel takes all its parameters as one run of words.
#pragma once

#include "base/progress.hpp"
#include "recorder/layout.h"
#include "run/gpu/engine.hpp"
#include "run/record/frames.hpp"
#include "run/record/record.hpp"

namespace threadmap::gpu {

constexpr const char* entry_name = "threadmap_kernel";
/// The address of the Deadlock that a lane reports if it calls a warp's function with a mask that leaves it out.
constexpr u64 outside_own_mask = 1;

/// A file of kernels/recorder, compiled. With `plain_arrays` it serves no T** and no struct of mixed types.
std::string compile_recorder(const RecorderCompiler& compiler, const std::string& name, Progress& progress,
                             bool plain_arrays = false, recorder::Variant variant = recorder::Direct);

/// A whole module. `kernel` is into ptx::Module::functions. Throws a Refusal for what it cannot record.
std::string instrument(const Plan& plan, int kernel, std::string_view recorder_ptx, const RunLimits& limits);

/// The oldest version of PTX that serves a target, so that older drivers take it.
std::string ptx_header(int target);

} // namespace threadmap::gpu
