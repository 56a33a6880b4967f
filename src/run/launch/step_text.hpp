// A program's steps in words, for the terminal, the window and figures alike.
#pragma once

#include "run/launch/plan.hpp"

namespace threadmap {

/// "to_device"
std::string_view name_of(ProgramStep::Kind kind);

/// Recorded launches, allocations and frees are a step each, but those of a loop are shown as one.
bool is_a_repeat(const ProgramStep& earlier, const ProgramStep& later);
u64 times_of(std::span<const ProgramStep> steps);

/// What it acts on: an array, a kernel or a library's function. It may be empty.
std::string step_subject(const Plan& plan, const ProgramStep& step);
/// "copy a to the host". `subject` may name several.
std::string step_text(ProgramStep::Kind kind, const std::string& subject);
/// "copy a to the host, 4 KiB, 100 times"
std::string step_text(const Plan& plan, const ProgramStep& step);

/// "The program exited with status 0."
std::string ending_text(const ProgramRun& program);

} // namespace threadmap
