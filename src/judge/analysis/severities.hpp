// --allow and --deny, whose entries are "KIND" or "KIND:ARRAY".
#pragma once

#include "judge/analysis/finding.hpp"

#include <span>

namespace threadmap {

/// Throws a Refusal for an entry that names no kind or no array. Where both name a finding, it is denied.
void set_severities(const Plan& plan, const std::vector<std::string>& allowed, const std::vector<std::string>& denied,
                    std::span<Finding> findings);
/// Whether costs must be counted to judge the run.
bool denies_a_cost(const std::vector<std::string>& denied);

} // namespace threadmap
