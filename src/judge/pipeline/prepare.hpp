// From a job to its plan, by whichever way the text allows: main, the flags, a launch in the text, or a guess.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "judge/pipeline/whole_program.hpp"

namespace threadmap {

/// With a guess allowed, text that cannot be run as it stands is tidied, and sizes that it never declares get values.
Outcome prepare_job(const Job& job, const RunOptions& options, const Workshop& workshop, Progress& progress);

/// A refusal's sentence, to go inside another.
std::string reason_in(const Refusal& refusal);

} // namespace threadmap
