// Sums that take some of their terms more than once, though no access is at fault.
#include "code/syntax/values.hpp"
#include "judge/diagnose/source_faults.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

bool is_the_place_in_the_grid(const Node& value) {
    const auto starts_a_block = [](const Node& node) {
        return node.is(Binary, "*") && ((is_along_x(node[0], "blockIdx") && is_along_x(node[1], "blockDim")) ||
                                        (is_along_x(node[1], "blockIdx") && is_along_x(node[0], "blockDim")));
    };
    return value.is(Binary, "+") && ((starts_a_block(resolved(value[0])) && is_along_x(value[1], "threadIdx")) ||
                                     (starts_a_block(resolved(value[1])) && is_along_x(value[0], "threadIdx")));
}

/// 0 unless it is a product of blockDim.x and gridDim.x.
u64 threads_in(const Node& step, const Launch& launch) {
    u64 product = 1;
    for (const Node* const factor : operands_of(resolved(step), {"*"}))
        product *=
            is_along_x(*factor, "blockDim") ? launch.block.x : (is_along_x(*factor, "gridDim") ? launch.grid.x : 0);
    return product;
}

std::optional<SourceFault> short_step_in(const Node& loop, const Launch& launch, const Outcome& outcome) {
    const Node& test = loop.test();
    const Node* const counter = test.is(Binary, "<") && test[1].terms == 0 ? test[0].plain().declaration : nullptr;
    const Nodes changes = counter == nullptr ? Nodes() : changes_of(*counter);
    if (changes.size() != 1 || !changes.front()->is(Assignment, "+=") || !loop.holds(*changes.front()) ||
        !is_the_place_in_the_grid(resolved((*counter)[1])))
        return std::nullopt;
    const Node& step = *changes.front();
    const u64 stride = threads_in(step[1], launch), threads = launch.grid.x * launch.block.x;
    const auto adds = [&](const Node& node) {
        return node != step && (node.is(Assignment, "+=") || node.is(Call, "atomicAdd"));
    };
    if (stride == 0 || stride >= threads || !loop.has(adds)) return std::nullopt;
    for (const Node* const access : loop.find(of_kind(Subscript)))
        for (const u32 array :
             (*access)[1].plain().declaration == counter ? arrays_behind(*outcome.plan, *access) : std::set<u32>())
            if (const u64 reads = outcome.record->arrays[array].reads->totals.max_count;
                reads > outcome.plan->launches.size())
                return SourceFault{
                    {.kind = FindingKind::RepeatedWork,
                     .array = array,
                     .line = step.line,
                     .message = fmt::format("This loop steps by {}, but the grid has {}. So several threads add up the "
                                            "same cells of {}, which are read up to {} times.",
                                            grouped(stride), counted(threads, "thread"),
                                            outcome.plan->arrays[array].name, grouped(reads)),
                     .count = 1},
                    Candidate{Cause::WrongLoopStep,
                              "A thread that starts from its place in the grid must step by the whole grid.",
                              {"Step by blockDim.x * gridDim.x", {replacing(step[1].span, "blockDim.x * gridDim.x")}}}};
    return std::nullopt;
}

/// Whether the last thing done to this variable is a sum down a whole warp, which only lane 0 ends with.
bool holds_a_sum_down_a_warp(const Node& use, int calls_left = 2) {
    if (!use.is(Name) || use.declaration == nullptr) return false;
    const Node& last = last_change_of(*use.declaration, use);
    const Node& value = last[1].plain();
    if (last.is(Assignment, "+=")) {
        const Node& start = last.around(of_kind(For))[0][0][1];
        return value.is(Call, "__shfl_down_sync") && value.arguments().size() == 3 &&
               value[2].plain().declaration == use.declaration && (start.equals(16) || start.has(named("warpSize")));
    }
    const Nodes returns =
        value.is(Call) && value.declaration != nullptr ? value.declaration->find(of_kind(Return)) : Nodes();
    return calls_left > 0 && returns.size() == 1 &&
           holds_a_sum_down_a_warp((*returns.front())[0].plain(), calls_left - 1);
}

std::optional<SourceFault> every_lane_in(const Node& add, const Launch& launch) {
    const auto may_turn_lanes_away = [&](const Node& node) {
        return node.is(If) && (node.holds(add) || (&node < &add && node.has(of_kind(Return))));
    };
    if (add[1].terms != 0 || !add.parent->is(Evaluation) || launch.block.x % warp_size != 0 ||
        add.parent->parent != &add.function().body() || add.function().has(may_turn_lanes_away) ||
        !holds_a_sum_down_a_warp(add[2].plain()))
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

} // namespace

std::optional<SourceFault> repeated_work_in(const Node& node, const Launch& launch, const Outcome& outcome) {
    if (node.is_loop()) return short_step_in(node, launch, outcome);
    return node.is(Call, "atomicAdd") ? every_lane_in(node, launch) : std::nullopt;
}

} // namespace threadmap
