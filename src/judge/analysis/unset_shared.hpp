// A stencil that shifts its planes copies halo cells which nothing has set, and is right, as it never uses them.
#pragma once

#include "judge/analysis/sample.hpp"

namespace threadmap {

/// Makes warnings of the reads of unset shared memory, if they are the only errors and a replay shows that what they
/// read reaches no global array, comparison or address.
void excuse_unused_shared_reads(const Plan& plan, const Sample& sample, RunLimits limits,
                                std::vector<Finding>& findings, Progress& progress);

} // namespace threadmap
