// Whether anybody looks at what a program works out. One that only shows a timing need not.
#pragma once

#include "run/record/record.hpp"

namespace threadmap {

/// Whether the array, or anything that launches may make of it, is copied back, printed or left where the host can read
/// it. True wherever the run does not tell.
bool may_reach_the_host(const Plan& plan, const Record& record, u32 array);

} // namespace threadmap
