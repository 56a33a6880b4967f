// Causes in a kernel that another compiler made, as Numba and Triton do. Its source cannot be changed and tried here,
// so they come from other launches, and from the addresses themselves.
#pragma once

#include "judge/diagnose/search.hpp"

namespace threadmap {

void name_a_cause_without_the_source(Outcome& outcome, Search& search, Progress& progress);

} // namespace threadmap
