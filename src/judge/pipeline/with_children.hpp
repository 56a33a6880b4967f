// A kernel's own launches are known only once it has run. A program's are found while it runs.
#pragma once

#include "base/progress.hpp"
#include "run/launch/launch_spec.hpp"
#include "run/record/record.hpp"

namespace threadmap {

/// The same plan, unless its kernels launch others that it lacks.
std::shared_ptr<const Plan> with_children(const std::shared_ptr<const Plan>& plan, const LaunchSpec& spec,
                                          const RunLimits& limits, Progress& progress);

} // namespace threadmap
