// Runs a whole program natively, in a confined process, and makes a plan of what it asks of its GPU.
#pragma once

#include "run/program/ended_program.hpp"

namespace threadmap {

/// `devices` is 0 for as many as the program takes for granted. The setup's code and its facts are filled in here.
/// Throws a Refusal that says why the program cannot be run; its kernels can still be launched.
Plan run_program(const ProgramCode& code, const ProgramStart& start, DeviceSetup setup, u32 devices,
                 Progress& progress);

} // namespace threadmap
