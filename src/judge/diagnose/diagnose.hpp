// Names the cause of an error by trying small, general edits and running each one.
#pragma once

#include "judge/pipeline/runner.hpp"

namespace threadmap {

/// Adds causes and proven fixes to the outcome's errors, or else the arithmetic behind the first. If it has none, looks
/// for a slip behind its notes, and tries it at a few awkward sizes. The outcome must be analysed to Depth::Errors at
/// least.
void diagnose(Outcome& outcome, Runner& runner, Progress& progress);

Job apply_fix(Job job, const Fix& fix);

} // namespace threadmap
