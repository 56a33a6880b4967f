#include "judge/diagnose/stray_threads.hpp"

#include "code/syntax/addresses.hpp"
#include "code/syntax/indices.hpp"
#include "code/syntax/values.hpp"
#include "judge/analysis/inspect.hpp"
#include "judge/diagnose/host_launch.hpp"
#include "judge/diagnose/quantities.hpp"

#include <algorithm>
#include <map>

namespace threadmap {
namespace {

/// Null unless it has a cell and a thread.
const Finding* stray_in(const Suspect& suspect) {
    const Finding* const stray = suspect.error(FindingKind::OutOfBounds);
    const bool is_known = stray != nullptr && stray->array && stray->cell && !stray->witnesses.empty();
    return is_known && !suspect.outcome.record->ended_early ? stray : nullptr;
}

std::vector<Setting> variables_at(const Suspect& suspect, const Finding& stray, s64 cell,
                                  std::optional<ThreadId> thread) {
    Progress brief;
    const u64 block = suspect.plan.place_of(stray.witnesses.front().thread).block;
    const CellHistory history =
        inspect_cell(suspect.plan, *suspect.outcome.record, {*stray.array, cell, block, 1, thread}, brief);
    const std::vector<CellAccess>& accesses = history.writes.empty() ? history.reads : history.writes;
    if (accesses.empty()) return {};
    std::vector<Setting> variables = accesses.front().variables;
    const Dim3 index = suspect.plan.place_of(accesses.front().thread).thread_index;
    for (int axis = 0; axis < 3; ++axis)
        variables.push_back({std::string("threadIdx.") + "xyz"[axis], std::to_string(index[axis])});
    return variables;
}

/// The `w` of `y * w + x` bounds x, and not y. The lowest is the likeliest.
int rank_among_equals(const Nodes& accesses, const std::string& index, const std::string& bound) {
    const auto is_a_stride = [&](const Node& node) {
        return node.is(Node::Kind::Binary, "*") && node.terms != 0 && node.has(named(bound));
    };
    const auto some_address_has = [&](const NodeTest& test) {
        return std::ranges::any_of(accesses, [&](const Node* access) { return address_of(*access).comes_from(test); });
    };
    if (!some_address_has(is_a_stride)) return 0;
    return some_address_has([&](const Node& node) { return is_a_stride(node) && comes_from(node, named(index)); }) ? 1
                                                                                                                   : -1;
}

bool sizes_the_allocation(const Suspect& suspect, const Array& array, const std::string& parameter) {
    const auto slot = std::ranges::find(suspect.slots, parameter, &Slot::name);
    if (!suspect.plan.program || slot == suspect.slots.end()) return false;
    const HostLaunch launch(suspect);
    const Node* const given = launch.argument_for(*slot).plain().declaration;
    return given != nullptr &&
           comes_from(launch.allocated_bytes(array), [&](const Node& node) { return node.declaration == given; });
}

} // namespace

std::vector<Setting> variables_of_the_first_stray(const Suspect& suspect) {
    const Finding* const stray = stray_in(suspect);
    return stray == nullptr ? std::vector<Setting>()
                            : variables_at(suspect, *stray, *stray->cell, stray->witnesses.front().thread);
}

std::vector<PassedBound> passed_bounds(const Suspect& suspect) {
    const Finding* const stray = stray_in(suspect);
    if (stray == nullptr || stray->cell < 0) return {};
    const ArrayRecord& record = suspect.outcome.record->arrays[*stray->array];
    const s64 last = std::max(record.writes->totals.highest_stray, record.reads->totals.highest_stray);
    Nodes accesses = suspect.accesses_to(*stray->array, stray->line);
    std::erase_if(accesses, [&](const Node* access) { return !access->spans_line(stray->line); });
    // Through another pointer, any of them may be a part of the address.
    const auto may_lead_there = [&](const IndexVariable& index) {
        return accesses.empty() || std::ranges::any_of(accesses, [&](const Node* access) {
                   return access->function().role != Node::Role::Kernel ||
                          address_of(*access).comes_from(named(index.name()));
               });
    };
    std::multimap<std::tuple<s64, int, bool>, PassedBound> by_excess;
    for (const std::vector<Setting>& variables :
         {variables_of_the_first_stray(suspect), variables_at(suspect, *stray, last, std::nullopt)}) {
        for (const Node* const function : suspect.functions)
            for (const IndexVariable& index : indices_of(*function)) {
                if (!may_lead_there(index)) continue;
                const std::string* const text = find_setting(variables, index.name());
                const s64 value = text == nullptr ? 0 : number_from<s64>(*text).value_or(0);
                // A grid overhangs by less than a block's share.
                const s64 most_excess = value / static_cast<s64>(suspect.launch.grid[std::max(index.value->axis(), 0)]);
                for (const auto& [name, size] : quantities_at(suspect, *index.value))
                    if (size > 1 && size <= value && value - size <= most_excess)
                        by_excess.emplace(
                            std::tuple(value - size, rank_among_equals(accesses, index.name(), name),
                                       !sizes_the_allocation(suspect, suspect.plan.arrays[*stray->array], name)),
                            PassedBound{index.name(), name});
            }
    }
    std::vector<PassedBound> bounds;
    for (const auto& [excess, bound] : by_excess) bounds.push_back(bound);
    return bounds;
}

} // namespace threadmap
