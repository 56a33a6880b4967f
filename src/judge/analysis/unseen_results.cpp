#include "judge/analysis/unseen_results.hpp"

#include "judge/analysis/verdict.hpp"
#include "run/launch/slots.hpp"

#include <algorithm>

namespace threadmap {
namespace {

using enum ProgramStep::Kind;
using Arrays = std::set<u32>;

/// After a failure it may have skipped its copy back.
bool has_a_whole_timeline(const ProgramRun& run) {
    const auto is_harmless = [](const HostFault& fault) {
        return fault.kind == HostFault::Kind::Expectable || fault.kind == HostFault::Kind::OddPrintfFormat;
    };
    return run.has_finished && run.steps_left_out == 0 && std::ranges::all_of(run.faults, is_harmless) &&
           !std::ranges::contains(run.steps, Library, &ProgramStep::kind);
}

/// The arrays that each launch may use. If some are reached through memory, or a launch is not recorded, any may use
/// any.
std::set<Arrays> arrays_used_together(const Plan& plan, const Record& record) {
    std::set<Arrays> groups;
    Arrays passed, touched;
    for (const auto& launch : plan.launches) {
        Arrays group;
        for (const Slot& slot : slots_of(*plan.code, plan.code->kernels[launch.kernel]))
            if (slot.kind == Slot::Kind::Pointer) group.insert(plan.array_at(slot.bits_in(launch.arguments)));
        group.erase(no_array);
        passed.insert(group.begin(), group.end());
        groups.insert(std::move(group));
    }
    for (u32 index = 0; index < plan.arrays.size(); ++index)
        if (const ArrayRecord& seen = record.arrays[index];
            plan.arrays[index].space == Space::Global && seen.reads->totals.touched + seen.writes->totals.touched > 0)
            touched.insert(index);
    if (plan.unrecorded.empty() && std::ranges::includes(passed, touched)) return groups;
    for (u32 index = 0; index < plan.arrays.size(); ++index)
        if (plan.arrays[index].space == Space::Global) touched.insert(index);
    return {touched};
}

/// Itself included, and whatever the order of the steps.
Arrays arrays_made_of(const Plan& plan, const Record& record, u32 array) {
    const std::set<Arrays> groups = arrays_used_together(plan, record);
    Arrays made{array};
    const auto is_made = [&](u32 index) { return made.contains(index); };
    const auto is_written = [&](u32 index) {
        return record.arrays[index].writes->totals.touched > 0 || plan.arrays[index].has_unrecorded_writes;
    };
    for (std::size_t known = 0; std::exchange(known, made.size()) < made.size();) {
        for (const Arrays& group : groups)
            if (std::ranges::any_of(group, is_made))
                std::ranges::copy_if(group, std::inserter(made, made.end()), is_written);
        for (const ProgramStep& step : plan.program->steps)
            if (step.array && step.source && is_made(*step.source)) made.insert(*step.array);
    }
    return made;
}

} // namespace

bool may_reach_the_host(const Plan& plan, const Record& record, u32 array) {
    if (!plan.program || !has_a_whole_timeline(*plan.program) || printf_calls(record) > 0) return true;
    const Arrays made = arrays_made_of(plan, record, array);
    const auto copies_one_back = [&](const ProgramStep& step) {
        return step.kind == ToHost && (!step.array || made.contains(*step.array));
    };
    // Only memory from cudaMalloc starts unset. The host may read any other in place.
    const auto is_in_sight = [&](u32 index) {
        return !plan.arrays[index].starts_unset && !plan.arrays[index].is_internal;
    };
    return std::ranges::any_of(plan.program->steps, copies_one_back) || std::ranges::any_of(made, is_in_sight);
}

} // namespace threadmap
