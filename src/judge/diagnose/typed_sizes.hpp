// A bare number in a guard holds for one size alone, which is a poor fix where the host has a variable for the size,
// and none where the size is typed in.
#pragma once

#include "judge/diagnose/suspect.hpp"

namespace threadmap {

/// Puts the host's variable in place of such a number in the candidates' guards, and passes it to the kernel.
void pass_typed_sizes(Suspect& suspect);

} // namespace threadmap
