// Padding and XOR swizzles for a shared tile with bank conflicts. One warp's requests predict which would do, and a run
// must then show that it does, with the same values.
#pragma once

#include "judge/pipeline/runner.hpp"

namespace threadmap {

/// Gives the findings of each such tile a fix, if there is one. The run must have no fault.
void offer_bank_fixes(Outcome& outcome, Runner& runner, Progress& progress);

} // namespace threadmap
