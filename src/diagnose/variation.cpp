#include "base/diagnostic.hpp"
#include "base/expression.hpp"
#include "diagnose/sweep.hpp"

namespace threadmap {
namespace {

constexpr u64 most_values = 1'000'000;

s64 integer_in(std::string_view text) {
    return Expression(text).integer([](const std::string&) { return std::nullopt; });
}

void append_range(Variation& variation, std::string_view range, std::size_t dots) {
    const std::vector<std::string_view> rest = split(range.substr(dots + 2), ':');
    const s64 first = integer_in(range.substr(0, dots));
    const s64 last = integer_in(rest.empty() ? "" : rest.front());
    const s64 step = rest.size() > 1 ? integer_in(rest[1]) : 1;
    const std::string flag = "--vary " + variation.name + "=" + std::string(range);
    if (last < first || step < 1 || rest.size() > 2)
        throw Refusal(flag + " has no values", "Write FIRST..LAST or FIRST..LAST:STEP, going up.");
    const u64 steps = (static_cast<u64>(last) - static_cast<u64>(first)) / static_cast<u64>(step);
    if (steps >= most_values)
        throw Refusal(flag + " has more than " + counted(most_values, "value"), "Give a step: FIRST..LAST:STEP.");
    for (u64 i = 0; i <= steps; ++i)
        variation.values.push_back(static_cast<s64>(static_cast<u64>(first) + i * static_cast<u64>(step)));
}

} // namespace

Variation variation_from(const Setting& flag) {
    Variation variation{.name = flag.name};
    for (const std::string& piece : split_list(flag.value)) {
        if (const std::size_t dots = piece.find(".."); dots != std::string::npos)
            append_range(variation, piece, dots);
        else
            variation.values.push_back(integer_in(piece));
    }
    if (variation.values.empty()) throw Refusal("--vary " + flag.name + " has no values");
    return variation;
}

} // namespace threadmap
