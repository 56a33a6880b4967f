// The findings on a whole program's host code.
#pragma once

#include "judge/analysis/finding.hpp"
#include "run/record/record.hpp"

namespace threadmap {

/// `findings` are those on its kernels, which some of these would only repeat.
void add_host_findings(const Plan& plan, const Record& record, std::vector<Finding>& findings);

} // namespace threadmap
