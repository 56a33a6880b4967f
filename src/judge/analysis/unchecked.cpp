#include "judge/analysis/unchecked.hpp"

#include "judge/analysis/severities.hpp"
#include "judge/analysis/verdict.hpp"

#include <fmt/format.h>

#include "code/module/compiled.hpp"
#include <algorithm>

namespace threadmap {
namespace {

std::string blocks_left(Coverage coverage) {
    return fmt::format("in {} of {}", grouped(coverage.of - coverage.blocks), counted(coverage.of, "block"));
}

} // namespace

CheckStatus status_of(bool has_failed, const std::vector<Unchecked>& unchecked) {
    if (has_failed) return CheckStatus::Failed;
    return unchecked.empty() ? CheckStatus::Passed : CheckStatus::Incomplete;
}

std::vector<Unchecked> not_run_in(const Plan& plan, const Record& record) {
    std::vector<Unchecked> parts;
    if (plan.left_out) parts.push_back(*plan.left_out);
    parts.insert(parts.end(), plan.unrecorded.begin(), plan.unrecorded.end());
    if (const auto refused = std::ranges::count_if(plan.launches, [](const Launch& l) { return !l.refusal.empty(); }))
        parts.push_back(
            {counted(refused, "launch") + " that CUDA refuses.", "Keep the grid and the block within CUDA's limits."});
    if (record.ended_early)
        parts.push_back({"The rest of the run, which was stopped.",
                         "Mend what keeps it from ending, or raise --loop-budget if it does end."});
    else if (std::ranges::contains(record.faults, Fault::Kind::Assertion, &Fault::kind))
        parts.push_back({"Unwritten cells, as some threads ended at an assertion.",
                         "Give it input for which the assertion holds."});
    return parts;
}

std::vector<Unchecked> unchecked_in(const Plan& plan, const Record& record, const AnalysisOptions& options,
                                    const Analysis& analysis) {
    const std::string smaller = "A smaller launch is covered whole: lower a size with --arg.";
    std::vector<Unchecked> parts = not_run_in(plan, record);
    if (!plan.probed_indices.empty() && !analysis.has_errors())
        parts.push_back(
            {fmt::format("Whether these indices fit an array: they are only {}.", plan.probed_indices),
             "Write to an array with the index, or say what it should cover: --probe LINE:EXPR --array probe=SHAPE"});
    else if (printf_calls(record) > 0 && global_writes(plan, record).accesses == 0)
        parts.push_back(
            {"Any mapping: the kernel only prints.", "Write to an array, or name an index to draw: --probe LINE:EXPR"});
    else if (plan.is_guessed && !analysis.has_errors() && global_writes(plan, record).accesses == 0)
        parts.push_back({"Any mapping: under this guess, the kernel writes nothing.",
                         "Give it its real values, with --arg and --fill."});

    if (std::ranges::any_of(plan.launches, &Launch::is_from_a_kernel))
        parts.push_back(
            {"Races between a launch that a kernel makes and its parent or its siblings, which ran in turn.",
             "Launch the kernels from the host to have each checked whole."});
    if (const Coverage races = analysis.race_coverage; races.blocks < races.of && !record.ended_early)
        parts.push_back({"Read-write and shared-memory races " + blocks_left(races) + ".",
                         options.map_only ? "Leave out --map-only." : smaller});
    if (analysis.cost && analysis.cost->coverage.blocks < analysis.cost->coverage.of)
        parts.push_back({"Memory cost " + blocks_left(analysis.cost->coverage) + ".", smaller});
    if (!analysis.cost && analysis.why_no_cost.empty() && denies_a_cost(options.deny) && options.map_only)
        parts.push_back({"The costs that are denied.", "Leave out --map-only."});
    if (!analysis.why_no_cost.empty() && plan.code->is_linked)
        parts.push_back(
            {"Memory cost: " + analysis.why_no_cost + ".", "It is counted on code that is compiled without -G."});
    else if (!analysis.why_no_cost.empty())
        parts.push_back({"Memory cost, as the optimised build failed: " + analysis.why_no_cost + ".",
                         "--optimized shows that failure whole."});
    return parts;
}

} // namespace threadmap
