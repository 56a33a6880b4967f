// An allocation gives only bytes. Its axes show in how far the index moves from one thread, block, loop
// iteration or launch to the next.
#pragma once

#include "base/progress.hpp"
#include "run/launch/plan.hpp"

#include <set>

namespace threadmap {

/// Of an array that is walked by these strides, in elements. Those that do not divide it are passed over.
std::vector<Axis> axes_from(const std::set<u64>& strides, u64 elements);

/// Gives axes to the flat arrays that are marked Array::shape_is_inferred, and unmarks those that stay flat.
void infer_shapes(Plan& plan, Progress& progress);

} // namespace threadmap
