// What a mapping costs: sectors, wavefronts, divergence and idle threads, counted on optimised code.
#pragma once

#include "judge/analysis/analysis.hpp"

namespace threadmap {

/// Adds the warnings and notes that the cost calls for.
Cost count_cost(const Plan& plan, const Record& record, const AnalysisOptions& options, bool wants_every_block,
                std::vector<Finding>& findings, Progress& progress);

} // namespace threadmap
