// Clears what a kernel adds to. Only a sum, a count or a flag is known to start from 0.
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/guarding.hpp"
#include "judge/diagnose/host_launch.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

/// Then a trial shows whether the values come out right.
bool fails_its_own_check(const Suspect& suspect) {
    return std::ranges::contains(suspect.outcome.analysis.findings, FindingKind::ProgramFailed, &Finding::kind);
}

/// Whether the fault's line adds to the array something that does not come from it, or asks if it is still 0.
bool sums_into(const Suspect& suspect, const Finding& fault, const Array& array) {
    const ArrayRecord& record = suspect.outcome.record->arrays[*fault.array];
    for (const Node* const node : suspect.where([&](const Node& each) { return each.spans_line(fault.line); })) {
        const bool tests_for_zero =
            node->is(Unary, "!") || (node->is_any(Binary, {"==", "!="}) && (*node)[1].equals(0));
        if (tests_for_zero && goes_by(array, (*node)[0].root().name) && record.writes->totals.touched > 0) return true;
        if (node->is_any(Call, {"atomicAdd", "atomicSub", "atomicInc", "atomicOr"}))
            return array.space == Space::Shared ? record.has_atomic_writes : fault.message.contains(" updates ");
        // One addition to a cell, as in y += a * x, more likely lacks a copy.
        if ((node->is_any(Assignment, {"+=", "-=", "|="}) || node->is(Unary, "++")) &&
            goes_by(array, (*node)[0].root().name) && !(*node)[1].has(named(array.name)))
            return array.space == Space::Shared || record.writes->totals.max_count > 1 || fails_its_own_check(suspect);
    }
    return false;
}

/// Then the slip is in what sets it, and clearing would hide that.
bool is_set_before(const Suspect& suspect, const Array& array, int line) {
    return suspect.has([&](const Node& node) {
        return node.is(Assignment, "=") && node[0].root().name == array.name && node.line < line;
    });
}

std::string why_clear(const Array& array) {
    return fmt::format("The kernel takes {} to start from 0, and cudaMalloc does not clear it.", array.name);
}

void propose_memsets(Suspect& suspect, const Array& array) {
    for (const Node* const call : suspect.syntax->file().find(calling({"cudaMalloc"}))) {
        const Node& address = (*call)[1].plain();
        const std::string pointer = suspect.text_of(address[0]);
        if (address.is(Unary, "&") &&
            (lower_case(pointer).contains(lower_case(array.name)) || suspect.plan.arrays.size() <= 4))
            suspect.propose(Cause::MissingMemset, why_clear(array), "Clear " + pointer + " with cudaMemset",
                            suspect.insertion(
                                *call, "", fmt::format("cudaMemset({}, 0, {});", pointer, suspect.text_of((*call)[2]))),
                            true);
    }
}

std::vector<TextEdit> memset_at_the_launch(const Suspect& suspect, const Array& array) {
    const HostLaunch launch(suspect);
    const Node& given = launch.argument_for(array);
    return suspect.insertion(
        given, fmt::format("cudaMemset({}, 0, {});", suspect.text_of(given), launch.bytes_text(array)), "");
}

void propose_clearing_a_tile(Suspect& suspect, const Array& array) {
    if (suspect.launch.block.x != suspect.launch.block.volume()) return;
    for (const Node* const tile : suspect.where([&](const Node& node) { return node.is(Variable, array.name); })) {
        const Node& extent = (*tile)[0][0];
        if (tile->role != Node::Role::Shared || tile->indirections > (extent ? 1 : 0)) continue;
        const std::string clearing = extent
                                         ? fmt::format("for (int i = threadIdx.x; i < {}; i += blockDim.x) {}[i] = 0;",
                                                       suspect.text_of(extent), array.name)
                                         : fmt::format("if (threadIdx.x == 0) {} = 0;", array.name);
        suspect.propose(
            Cause::MissingMemset,
            fmt::format("The kernel adds to {}, and shared memory does not start as zeros.", array.name),
            "Clear " + array.name + " first",
            {after(tile->statement(), fmt::format("{0}{1}{0}__syncthreads();", suspect.new_line(*tile), clearing))},
            true);
    }
}

} // namespace

void propose_clearing(Suspect& suspect) {
    const Finding& fault = *suspect.error(FindingKind::UninitializedRead);
    const Array& array = suspect.plan.arrays[*fault.array];
    if (!sums_into(suspect, fault, array)) return;
    if (array.space == Space::Shared) {
        if (!is_set_before(suspect, array, fault.line)) propose_clearing_a_tile(suspect, array);
        return;
    }
    propose_memsets(suspect, array);
    // Unless a check says so, launches in a loop may be meant to add to one another.
    if (suspect.plan.program && (suspect.plan.program->launches == 1 || fails_its_own_check(suspect)))
        suspect.propose(Cause::MissingMemset, why_clear(array), "Clear " + array.name + " before the launch",
                        memset_at_the_launch(suspect, array), true);
}

void propose_clearing_on_the_host(Suspect& suspect) {
    for (const u32 index : suspect.arrays_at_fault()) {
        const Array& array = suspect.plan.arrays[index];
        if (array.space != Space::Global || !suspect.outcome.analysis.has_error(FindingKind::Race, index)) continue;
        for (const Node* const cell : suspect.accesses_to(index, 0)) {
            const Node& store = cell->user();
            const bool clears = is_zero(suspect, store[1]) && store[1].plain().macro.empty();
            if (!store.is(Assignment, "=") || !clears || !store.parent->is(Evaluation) ||
                store.around(&Node::is_loop) || !suspect.outcome.record->arrays[index].has_atomic_writes)
                continue;
            std::vector<TextEdit> edits = memset_at_the_launch(suspect, array);
            edits.push_back(suspect.removal(store.parent->lone_test() ? store.parent->lone_test() : *store.parent));
            suspect.propose(Cause::MissingMemset,
                            fmt::format("Line {} clears {} while threads of other blocks may already be adding to it.",
                                        store.line, array.name),
                            "Clear " + array.name + " before the launch, and not in the kernel", edits);
        }
    }
}

} // namespace threadmap
