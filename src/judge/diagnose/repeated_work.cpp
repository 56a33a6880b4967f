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

} // namespace

std::optional<SourceFault> short_step_in(const Node& loop, const Launch& launch, const Outcome& outcome) {
    if (!loop.is_loop()) return std::nullopt;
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

} // namespace threadmap
