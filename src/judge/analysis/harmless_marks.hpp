// A breadth-first search lets threads race to mark a vertex, as any order leaves the same mark.
#pragma once

#include "judge/analysis/finding.hpp"
#include "run/launch/plan.hpp"

namespace threadmap {

/// Turns such races of a program into warnings.
void excuse_marks(const Plan& plan, std::vector<Finding>& findings);

} // namespace threadmap
