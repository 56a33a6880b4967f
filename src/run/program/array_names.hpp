// An allocation is only bytes. It takes its name and its type from the parameter that leads to it.
#pragma once

#include "run/launch/plan.hpp"
#include "run/program/memory.hpp"

namespace threadmap {

/// Gives names, elements and axes to the plan's allocations, which come first among its arrays and have their
/// addresses. `allocations` has one for each. Those whose axes are still to be found are marked
/// Array::shape_is_inferred.
void describe_allocations(Plan& plan, const std::vector<Allocation>& allocations,
                          const std::vector<Array>& entry_arrays);

} // namespace threadmap
