// The __device__, __constant__ and __shared__ variables of a plan.
#pragma once

#include "run/launch/launch_spec.hpp"
#include "run/launch/plan.hpp"

namespace threadmap {

/// Adds those that the launches reach, and those of `also`, shaped and filled by `spec`. A variable keeps the address
/// that it has, or takes the array that has its symbol and its size.
void add_variables(Plan& plan, const LaunchSpec& spec, const std::vector<int>& also = {});

} // namespace threadmap
