// Clears what a kernel adds to. Only a sum is known to start from 0.
#include "judge/diagnose/candidates.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

/// Whether the fault's line adds to the array something that does not come from it.
bool sums_into(const Suspect& suspect, const Finding& fault, const Array& array) {
    const Outline& at = suspect.at;
    for (const auto& [first, end] : suspect.statements()) {
        if (fault.line < at.tokens[first].line || at.tokens[end - 1].line < fault.line) continue;
        if (suspect.mentions(first, end, {"atomicAdd"}))
            return array.space == Space::Shared ? suspect.outcome.record->arrays[*fault.array].has_atomic_writes
                                                : fault.message.contains(" updates ");
        const std::size_t sign = suspect.find_outermost(first, end, {"+=", "++"});
        // One addition to a cell, as in y += a * x, more likely lacks a copy.
        if (sign != end && suspect.mentions(first, sign, {array.name}) && !suspect.mentions(sign, end, {array.name}))
            return array.space == Space::Shared ||
                   suspect.outcome.record->arrays[*fault.array].writes->totals.max_count > 1;
    }
    return false;
}

/// Then the slip is in what sets it, and clearing would hide that.
bool is_set_before(const Suspect& suspect, const Array& array, int line) {
    const Outline& at = suspect.at;
    return !suspect
                .tokens_where([&](std::size_t i) {
                    return at[i] == array.name && at.tokens[i].line < line &&
                           at[at[i + 1] == "[" ? closing_bracket(at.tokens, i + 1) + 1 : i + 1] == "=";
                })
                .empty();
}

std::size_t semicolon_after(const Outline& at, std::size_t token) {
    while (token + 1 < at.tokens.size() && at[token] != ";") ++token;
    return token;
}

void propose_memsets(Suspect& suspect, const Array& array) {
    const Outline& at = suspect.at;
    for (std::size_t i = 0; i < at.tokens.size(); ++i) {
        const auto arguments = suspect.arguments_at(i, {"cudaMalloc"});
        const std::size_t address =
            arguments.size() == 2 ? suspect.find_outermost(arguments[0].first, arguments[0].second, {"&"}) : 0;
        if (address == 0 || address == arguments[0].second) continue;
        const std::string pointer = suspect.between(address + 1, arguments[0].second);
        if (lower_case(pointer).contains(lower_case(array.name)) || suspect.plan.arrays.size() <= 4)
            suspect.propose("missing_memset",
                            fmt::format("The kernel adds to {}, and cudaMalloc does not clear it.", array.name),
                            "Clear " + pointer + " with cudaMemset",
                            {suspect.after(semicolon_after(at, i),
                                           fmt::format("{}cudaMemset({}, 0, {});", suspect.new_line(i), pointer,
                                                       suspect.between(arguments[1].first, arguments[1].second)))},
                            true);
    }
}

void propose_clearing_a_tile(Suspect& suspect, const Array& array) {
    const Outline& at = suspect.at;
    if (suspect.launch.block.x != suspect.launch.block.volume()) return;
    for (const std::size_t first : suspect.tokens_where([&](std::size_t i) { return at[i] == "__shared__"; })) {
        const std::size_t end = semicolon_after(at, first);
        const std::size_t name = suspect.find_outermost(first, end, {array.name});
        if (name == end) continue;
        std::string clearing = fmt::format("if (threadIdx.x == 0) {} = 0;", array.name);
        if (at[name + 1] == "[") {
            const std::size_t close = closing_bracket(at.tokens, name + 1);
            if (close == name + 2 || at[close + 1] == "[") continue;
            clearing = fmt::format("for (int i = threadIdx.x; i < {}; i += blockDim.x) {}[i] = 0;",
                                   suspect.between(name + 2, close), array.name);
        }
        suspect.propose(
            "missing_memset",
            fmt::format("The kernel adds to {}, and shared memory does not start as zeros.", array.name),
            "Clear " + array.name + " first",
            {suspect.after(end, fmt::format("{0}{1}{0}__syncthreads();", suspect.new_line(first), clearing))}, true);
    }
}

} // namespace

void propose_clearing(Suspect& suspect) {
    const Finding& fault = *suspect.error(FindingKind::UninitializedRead);
    const Array& array = suspect.plan.arrays[*fault.array];
    if (!sums_into(suspect, fault, array)) return;
    if (array.space != Space::Shared)
        propose_memsets(suspect, array);
    else if (!is_set_before(suspect, array, fault.line))
        propose_clearing_a_tile(suspect, array);
}

} // namespace threadmap
