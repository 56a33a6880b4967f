// From --expect to what the analysis compares: an expression, a .npy file, or a reference kernel's result.
#pragma once

#include "pipeline/runner.hpp"

namespace threadmap {

/// Whether an expectation's value names a file, which a scene keeps relative to itself.
bool expects_a_file(std::string_view value);

std::vector<Expectation> expectations_of(const Outcome& outcome, Runner& runner, const RunOptions& options,
                                         Progress& progress);

} // namespace threadmap
