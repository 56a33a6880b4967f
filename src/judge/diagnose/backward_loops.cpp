#include "code/syntax/loops.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/source_faults.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

/// A size, or a part of the block.
std::optional<s64> value_in(const Launch& launch, const Node& expression) {
    const Node& node = resolved(expression);
    if (node.has_a_value) return node.value;
    if (node.built_in() == "blockDim") return launch.block[node.axis()];
    if (!(node.is(Binary, "/") && node[1].equals(2)) && !(node.is(Binary, ">>") && node[1].equals(1)))
        return std::nullopt;
    return value_in(launch, node[0]).transform([](s64 whole) { return whole / 2; });
}

} // namespace

std::optional<SourceFault> backward_test_in(const Node& loop, const Launch& launch) {
    const Node &counter = loop[0][0], &test = loop.test(), &step = loop[2];
    const int direction = direction_of(step);
    if (!counter.is(Variable) || changes_of(counter) != Nodes{&step} || direction == 0 ||
        !test.is_any(Binary, direction > 0 ? Names{">", ">="} : Names{"<", "<="}) ||
        test[0].plain().declaration != &counter)
        return std::nullopt;
    const std::optional<s64> start = value_in(launch, counter[1]), bound = value_in(launch, test[1]);
    if (!start || !bound || *start < 0 || (direction > 0 ? *start >= *bound : *start <= *bound)) return std::nullopt;
    const std::string opposite = (direction > 0 ? "<" : ">") + test.name.substr(1);
    SourceFault fault{{.kind = FindingKind::NoEffect,
                       .line = loop.line,
                       .message = fmt::format("This loop never runs: {0} starts at {1} and counts {2}, but the test is "
                                              "{0} {3} {4}.",
                                              counter.name, *start, direction > 0 ? "up" : "down", test.name, *bound),
                       .count = 1,
                       .headline = "a loop never runs"}};
    // With an equal sign, the opposite may go one too far or never end.
    if (test.name.size() == 1)
        fault.change = {Cause::WrongOperator,
                        "A loop's test says when to go on, and not when to stop.",
                        {fmt::format("Use {} in place of {}", opposite, test.name), {replacing(test.mark, opposite)}}};
    return fault;
}

} // namespace threadmap
