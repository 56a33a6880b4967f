#include "judge/diagnose/source_faults.hpp"

#include "code/syntax/indices.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace threadmap {
namespace {

/// A faulty loop leaves cells of a tile unread, or comes with an odd block.
bool may_have_a_faulty_loop(const Outcome& outcome, const Launch& launch) {
    for (std::size_t i = 0; i < outcome.plan->arrays.size(); ++i)
        if (const ArrayRecord& seen = outcome.record->arrays[i];
            outcome.plan->arrays[i].space == Space::Shared &&
            (!std::has_single_bit(launch.block.volume()) || seen.reads->totals.touched < seen.writes->totals.touched))
            return true;
    return false;
}

/// Each needs one or the other.
bool may_have_a_fault_of_teamwork(const Outcome& outcome) {
    return std::ranges::any_of(outcome.record->arrays, &ArrayRecord::has_atomic_writes) ||
           std::ranges::contains(outcome.plan->arrays, Space::Shared, &Array::space);
}

/// Each with its first launch for every size of block.
std::vector<std::pair<const Node*, const Launch*>> launched_kernels(const Plan& plan, const Syntax& syntax) {
    std::vector<std::pair<const Node*, const Launch*>> kernels;
    std::set<std::pair<int, u64>> seen;
    for (const Launch& launch : plan.launches)
        if (seen.emplace(launch.kernel, launch.block.volume()).second)
            if (const Node* const kernel = syntax.function_named(plan.code->kernels[launch.kernel].name))
                kernels.emplace_back(kernel, &launch);
    return kernels;
}

/// A slip is often copied, as for each of a pixel's channels, and the fix of each copy then mends them all.
class Twins {
public:
    /// One that may be harmless is tried apart from those outside its nest of loops.
    void add(const Node& site, SourceFault fault) {
        const Node* nest = fault.is_only_suspected ? &site : nullptr;
        while (nest != nullptr && nest->around(&Node::is_loop)) nest = &nest->around(&Node::is_loop);
        std::vector<TextEdit>& edits = edits_[{fault.finding.headline, nest}];
        for (const TextEdit& edit : fault.change ? fault.change->fix.edits : std::vector<TextEdit>())
            if (!std::ranges::contains(edits, edit)) edits.push_back(edit);
        faults_.emplace_back(std::move(fault), &edits);
    }

    void add_to(std::vector<SourceFault>& found) const {
        for (auto [fault, edits] : faults_) {
            if (fault.change && *edits != fault.change->fix.edits) {
                fault.change->fix.edits = *edits;
                fault.change->fix.description += ", and likewise in its copies";
            }
            found.push_back(std::move(fault));
        }
    }

private:
    std::map<std::pair<std::string, const Node*>, std::vector<TextEdit>> edits_;
    std::vector<std::pair<SourceFault, const std::vector<TextEdit>*>> faults_;
};

/// Those that the text shows, whatever the size of the block.
std::vector<SourceFault> faults_in_functions(const Outcome& outcome, const Syntax& syntax) {
    std::map<const Node*, const Launch*> functions;
    for (const auto& [kernel, launch] : launched_kernels(*outcome.plan, syntax))
        for (const Node* const function : functions_reached_from(*kernel)) functions.emplace(function, launch);
    std::vector<SourceFault> found;
    Twins slips;
    for (const auto& [function, launch] : functions) {
        std::ranges::move(unset_variables(*function, syntax), std::back_inserter(found));
        for (const Node& node : function->all())
            if (auto slip = typo_in(node, syntax)
                                .or_else([&] { return broken_sum_in(node, *launch, outcome); })
                                .or_else([&] { return crossed_counters_in(node); })
                                .or_else([&] { return unsigned_bound_in(node, syntax); })
                                .or_else([&] { return lost_fraction_in(node, outcome, syntax); })
                                .or_else([&] { return overwritten_cell_in(node, syntax); })
                                .or_else([&] { return unfinished_halving_in(node, *launch, syntax); })
                                .or_else([&] { return partial_total_in(node, outcome, syntax); })
                                .or_else([&] { return foreign_guard_in(node, syntax); }))
                slips.add(node, *std::move(slip));
    }
    slips.add_to(found);
    return found;
}

/// Each with the first step of every size that it had. The timeline cannot tell the calls of one line apart.
std::vector<std::pair<const Node*, const ProgramStep*>> copies_that_ran(const ProgramRun& run, const Syntax& syntax) {
    const Nodes calls = syntax.file().find(calling({"cudaMemcpy", "cudaMemcpyAsync"}));
    std::vector<std::pair<const Node*, const ProgramStep*>> copies;
    std::set<std::pair<int, u64>> seen;
    for (const ProgramStep& step : run.steps)
        if ((step.kind == ProgramStep::Kind::ToHost || step.kind == ProgramStep::Kind::ToDevice) && step.array &&
            seen.emplace(step.line, step.bytes).second)
            for (const Node* const call : calls)
                if (call->spans_line(step.line)) copies.emplace_back(call, &step);
    return copies;
}

} // namespace

std::vector<SourceFault> faults_in_the_source(const Outcome& outcome, Progress& progress) {
    const Plan& plan = *outcome.plan;
    const auto syntax = syntax_of(outcome.job.source, outcome.job.compiler, progress);
    std::vector<SourceFault> found = faults_in_functions(outcome, *syntax);
    const auto add = [&](const std::optional<SourceFault>& fault) {
        const auto is_the_same = [&](const SourceFault& told) {
            return told.finding.line == fault->finding.line && told.finding.kind == fault->finding.kind;
        };
        if (fault && std::ranges::none_of(found, is_the_same)) found.push_back(*fault);
    };
    if (plan.program) {
        for (const Node* const chevrons : syntax->file().find(of_kind(Node::Kind::Chevrons)))
            if (std::ranges::any_of(plan.launches,
                                    [&](const Launch& launch) { return chevrons->spans_line(launch.line); }))
                add(repeated_argument_in(*chevrons));
        const auto copies = copies_that_ran(*plan.program, *syntax);
        for (const auto& [copy, step] : copies) {
            if (step->bytes < plan.arrays[*step->array].bytes()) add(sum_without_parentheses_in(*copy, *syntax));
            if (std::ranges::count(copies, step, [](const auto& each) { return each.second; }) == 1)
                add(overrun_variable_in(*copy, *step, *syntax)
                        .or_else([&] { return flat_copy_of_padded_rows(*step, outcome); })
                        .or_else([&] { return crossed_copy_in(*copy, *step, outcome); }));
        }
    }
    if (plan.is_guessed || !may_have_a_fault_of_teamwork(outcome)) return found;
    for (const auto& [kernel, launch] : launched_kernels(plan, *syntax)) {
        for (const Node* const function :
             may_have_a_faulty_loop(outcome, *launch) ? functions_reached_from(*kernel) : Nodes())
            for (const Node* const loop : function->find(of_kind(Node::Kind::For)))
                add(uneven_halving_in(*loop, *launch, *syntax).or_else([&] {
                    return backward_test_in(*loop, *launch);
                }));
        for (const Node& node : kernel->all())
            add(short_step_in(node, *launch, outcome)
                    .or_else([&] { return every_lane_in(node, *launch); })
                    .or_else([&] { return dropped_tile_in(node, *launch, outcome); }));
        add(crossed_tiles_in(*kernel, *launch, *syntax));
    }
    return found;
}

} // namespace threadmap
