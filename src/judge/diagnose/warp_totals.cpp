// After a reduction by __shfl_down_sync only lane 0 has the warp's total, and the others have parts of it.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/source_faults.hpp"
#include "run/record/cell_ranges.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

/// The step of a reduction down a whole warp, if that is the last thing done to this variable; otherwise null.
const Node* step_down_a_warp(const Node& use, int calls_left = 2) {
    if (!use.is(Name) || use.declaration == nullptr) return nullptr;
    const Node& last = last_change_of(*use.declaration, use);
    const Node& value = last[1].plain();
    const auto shuffles_it = [&](const Node& call) {
        return call.is(Call, "__shfl_down_sync") && call.arguments().size() == 3 &&
               call[2].plain().declaration == use.declaration;
    };
    if (const Node &loop = last.around(of_kind(For)), &start = loop[0][0][1];
        last.is(Assignment) && value.has(shuffles_it))
        return !loop.holds(use) && (start.equals(16) || start.has(named("warpSize"))) ? &last : nullptr;
    const Nodes returns =
        value.is(Call) && value.declaration != nullptr ? value.declaration->find(of_kind(Return)) : Nodes();
    return calls_left > 0 && returns.size() == 1 ? step_down_a_warp((*returns.front())[0].plain(), calls_left - 1)
                                                 : nullptr;
}

bool is_a_sum(const Node* step) {
    return step != nullptr && step->name == "+=";
}

/// The `total` of `x / total` or `x - total`.
bool scales_or_shifts(const Node& use) {
    const Node& user = use.user();
    return (user.is_any(Binary, {"/", "-"}) && user[1].plain() == use) ||
           (user.is_any(Call, {"__hdiv", "__hsub", "__fdividef"}) && user[2].plain() == use);
}

/// Then one warp's total may not be the one that is meant.
bool shares_a_row_among_warps(const Node& function, const Outcome& outcome) {
    const auto numbers_warps = [](const Node& node) {
        return (node.is(Binary, "/") && (node[1].equals(warp_size) || node[1].has(named("warpSize")))) ||
               (node.is(Binary, ">>") && node[1].equals(5));
    };
    bool is_shared = false;
    for (std::size_t i = 0; i < outcome.plan->arrays.size() && !is_shared; ++i)
        each_touched(*outcome.record->arrays[i].writes, {0, static_cast<s64>(outcome.plan->arrays[i].cells())},
                     [&](s64, const Cell& cell) {
                         is_shared = outcome.plan->place_of(cell.highest).thread_index.x >= warp_size;
                         return !is_shared;
                     });
    return is_shared && !function.has([&](const Node& node) { return node.terms != 0 && numbers_warps(node); });
}

} // namespace

std::optional<SourceFault> every_lane_in(const Node& add, const Launch& launch) {
    const auto may_turn_lanes_away = [&](const Node& node) {
        return node.is(If) && (node.holds(add) || (&node < &add && node.has(of_kind(Return))));
    };
    if (!add.is(Call, "atomicAdd") || add[1].terms != 0 || !add.parent->is(Evaluation) ||
        launch.block.x % warp_size != 0 || add.parent->parent != &add.function().body() ||
        add.function().has(may_turn_lanes_away) || !is_a_sum(step_down_a_warp(add[2].plain())))
        return std::nullopt;
    return SourceFault{
        {.kind = FindingKind::RepeatedWork,
         .line = add.line,
         .message = fmt::format("Every lane adds its {} to the total. After __shfl_down_sync, lane 0 has "
                                "the warp's sum, and the others have parts of the same sum.",
                                add[2].plain().name),
         .count = 1},
        Candidate{Cause::OneWriter,
                  "One lane of each warp should add the sum.",
                  {"Let only lane 0 add it", {before(add, "if (threadIdx.x % warpSize == 0) ")}}}};
}

std::optional<SourceFault> partial_total_in(const Node& use, const Outcome& outcome, const Syntax& syntax) {
    const auto picks_lanes = [](const Node& branch) {
        return (branch.is(If) || branch.is(Choice)) && branch[0].has([](const Node& test) {
            return test.terms != 0 && (test.is_any(Binary, {"==", "!="}) || test.is(Unary, "!"));
        });
    };
    const auto leaves_by_the_lane = [&](const Node& node) { return picks_lanes(node) && node.has(of_kind(Return)); };
    const auto is_a_lanes_own = [](const Node& node) {
        return is_an_access(node) && (node.terms & thread_term(0)) != 0;
    };
    if (!use.is(Name) || !scales_or_shifts(use) || step_down_a_warp(use) == nullptr || use.around(picks_lanes) ||
        use.function().has(leaves_by_the_lane) || !comes_from(use.user()[use.user().is(Call) ? 1 : 0], is_a_lanes_own))
        return std::nullopt;
    const Node& last = last_change_of(*use.declaration, use);
    const Node& reduction = &last == step_down_a_warp(use) ? last.around(of_kind(For)) : last.statement();
    SourceFault fault{{.kind = FindingKind::UnreadInput,
                       .line = use.line,
                       .message = fmt::format("Every lane uses its own {} here. After __shfl_down_sync only lane 0 "
                                              "has the warp's result, and the others have parts of it.",
                                              use.name),
                       .count = 1,
                       .headline = "only lane 0 has a warp's result"}};
    if (!reduction.is_lone_body() && !shares_a_row_among_warps(use.function(), outcome))
        fault.change = {Cause::MissingBroadcast,
                        "Lane 0 must hand the result to the others.",
                        {"Take the result from lane 0",
                         {after(reduction, fmt::format("{0}{1} = __shfl_sync(0xffffffff, {1}, 0);",
                                                       new_line(syntax, reduction), use.name))}}};
    return fault;
}

} // namespace threadmap
