// A guess is no evidence of a fault. Before the code is blamed, other values are tried for whatever was guessed.
#pragma once

#include "judge/pipeline/runner.hpp"

namespace threadmap {

/// If a prepared outcome's guessed launch has errors, and another guess has none, takes that one. It runs on the CPU,
/// so that both engines get the same launch.
void search_for_a_working_guess(Outcome& outcome, Progress& progress);

} // namespace threadmap
