// What a mapping costs: sectors, wavefronts, divergence and idle threads, counted on optimised code.
#pragma once

#include "judge/analysis/analysis.hpp"

namespace threadmap {

/// Of every block; unset if one does not run to its end.
std::optional<CostCounts> count_costs_on_the_cpu(const Plan& optimized, const RunLimits& limits, Progress& progress);

/// Adds the warnings and notes that the cost calls for.
Cost count_cost(const Plan& plan, const Record& record, const AnalysisOptions& options, bool wants_every_block,
                std::vector<Finding>& findings, Progress& progress);

} // namespace threadmap
