// Changes to the host code of a whole program.
#include "judge/diagnose/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

std::string as_code(Dim3 size) {
    if (size.z > 1) return fmt::format("dim3({}, {}, {})", size.x, size.y, size.z);
    return size.y > 1 ? fmt::format("dim3({}, {})", size.x, size.y) : std::to_string(size.x);
}

/// [first, end) of each argument of the call whose name is at this token.
std::vector<std::pair<std::size_t, std::size_t>> arguments_at(const Outline& at, std::size_t name) {
    return at[name + 1] == "(" ? at.split_at_commas(name + 2, closing_bracket(at.tokens, name + 1))
                               : std::vector<std::pair<std::size_t, std::size_t>>();
}

/// Multiplies each size that has no sizeof. An allocation that is too small comes with copies that are as short.
std::vector<TextEdit> sizes_in_bytes(const Suspect& suspect, const Array& array, bool of_allocations_too) {
    const Outline& at = suspect.at;
    std::vector<TextEdit> edits;
    for (std::size_t i = 0; i < at.tokens.size(); ++i) {
        const bool allocates = of_allocations_too && (at[i] == "cudaMalloc" || at[i] == "cudaMallocManaged");
        if (!allocates && !Names{"cudaMemcpy", "cudaMemcpyAsync", "cudaMemset"}.contains(at[i])) continue;
        const auto arguments = arguments_at(at, i);
        const std::size_t position = allocates ? 1 : 2;
        if (arguments.size() <= position) continue;
        const auto [first, end] = arguments[position];
        if (first >= end || suspect.mentions(first, end, {"sizeof"})) continue;
        const std::string size = suspect.between(first, end);
        edits.push_back(suspect.replacing(
            first, end, fmt::format("{} * sizeof({})", end == first + 1 ? size : "(" + size + ")", array.type_name)));
    }
    return edits;
}

} // namespace

std::vector<TextEdit> edits_to_launch_with(const Suspect& suspect, Dim3 grid, Dim3 block) {
    const Outline& at = suspect.at;
    const auto chevrons = std::ranges::find_if(
        at.tokens, [&](const Token& token) { return token.text == "<<<" && token.line >= suspect.launch.line; });
    const std::size_t first = chevrons - at.tokens.begin() + 1;
    const std::size_t comma = suspect.find_outermost(first, at.tokens.size(), {","});
    const std::size_t end = suspect.find_outermost(comma + 1, at.tokens.size(), {",", ">>>", ">>"});
    if (end >= at.tokens.size()) return {};
    const std::string old_grid = suspect.between(first, comma), old_block = suspect.between(comma + 1, end);
    if (grid == suspect.launch.block && block == suspect.launch.grid)
        return {suspect.replacing(first, end, old_block + ", " + old_grid)};
    return {suspect.replacing(first, end,
                              (grid == suspect.launch.grid ? old_grid : as_code(grid)) + ", " + as_code(block))};
}

void propose_rounding_up(Suspect& suspect, const std::string& explanation) {
    const Outline& at = suspect.at;
    std::vector<TextEdit> edits;
    for (const Declaration& host : at.declarations) {
        if (at.is_marked(host, {"__global__", "__device__"})) continue;
        for (std::size_t i = host.begin + 2; i + 1 < host.end; ++i) {
            const std::size_t end = i + (at[i + 2] == "." ? 4 : 2);
            if (at[i] != "/" || !at.is_identifier(i - 1) || !Names{"(", ",", "=", "<<<", "{"}.contains(at[i - 2]) ||
                !Names{")", ",", ";", "}"}.contains(at[end]))
                continue;
            edits.push_back(
                suspect.replacing(i - 1, fmt::format("({} + {} - 1)", at[i - 1], suspect.between(i + 1, end))));
        }
    }
    suspect.propose_all_or_each("grid_too_small", explanation, "Round the number of blocks up", edits, true);
}

void propose_larger_allocations(Suspect& suspect) {
    const Array* const array = suspect.array;
    const auto has_a_name = [&](u64 value) { return suspect.name_for(value) != std::to_string(value); };
    if (array == nullptr || array->element_size == 1 || !has_a_name(array->bytes()) || has_a_name(array->elements()))
        return;
    const std::vector<TextEdit> edits = sizes_in_bytes(suspect, *array, true);
    suspect.propose_all_or_each("allocation_too_small",
                                fmt::format("An allocation is in bytes: the {} of {} hold only {}.",
                                            counted(array->bytes(), "byte"), array->name,
                                            counted(array->elements(), "element")),
                                "Multiply the size by the element's size", edits, true);
}

void propose_longer_copies(Suspect& suspect) {
    const Finding* const copy = suspect.error(FindingKind::ShortCopy);
    if (copy == nullptr || !copy->array) return;
    suspect.propose_all_or_each("count_for_bytes",
                                "A copy's size is in bytes, and this one is given a number of elements.",
                                "Multiply the size by the element's size",
                                sizes_in_bytes(suspect, suspect.plan.arrays[*copy->array], false), true);
}

void propose_other_directions(Suspect& suspect) {
    const Finding* const call = suspect.error(FindingKind::ApiError);
    const Outline& at = suspect.at;
    for (std::size_t i = 0; call != nullptr && i < at.tokens.size(); ++i) {
        const bool goes_in = at[i] == "cudaMemcpyHostToDevice";
        if (at.tokens[i].line != call->line || (!goes_in && at[i] != "cudaMemcpyDeviceToHost")) continue;
        const std::string other = goes_in ? "cudaMemcpyDeviceToHost" : "cudaMemcpyHostToDevice";
        // Before the first launch there is nothing to bring back, and after the last nothing to send.
        const bool is_after_a_launch = call->line > suspect.plan.launches.front().line;
        if (goes_in == is_after_a_launch)
            suspect.propose("wrong_direction",
                            "The destination comes first, and the direction must agree with the two pointers.",
                            "Use " + other, {suspect.replacing(i, other)}, true);
    }
}

} // namespace threadmap
