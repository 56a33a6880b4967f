// For a fault whose cause was not found: the arithmetic of the threads that show it, in numbers.
#pragma once

#include "judge/pipeline/runner.hpp"

namespace threadmap {

/// A line for each thread, and an indented one for each of its steps; empty if the finding has no cell, or the code has
/// no names.
std::string arithmetic_behind(const Outcome& outcome, const Finding& finding, Progress& progress);

} // namespace threadmap
