// Changes to the host code of a whole program.
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/host_launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

namespace threadmap {
namespace {

/// The first token of the product that ends before `end`.
std::size_t product_start(const Outline& at, std::size_t first, std::size_t end) {
    std::size_t start = end;
    for (int depth = 0; start > first; --start) {
        const std::string_view word = at[start - 1];
        const bool is_a_part =
            at.tokens[start - 1].kind != Token::Kind::Punctuation || Names{"*", ".", "->", ")"}.contains(word);
        if (depth == 0 && (!is_a_part || word == "return")) break;
        depth += (word == ")" ? 1 : 0) - (word == "(" ? 1 : 0);
    }
    return start;
}

std::size_t operand_end(const Outline& at, std::size_t first) {
    std::size_t end = at[first] == "(" ? closing_bracket(at.tokens, first) + 1 : first + 1;
    while (at[end] == "." || at[end] == "->") end += 2;
    return end;
}

/// Multiplies each size that has no sizeof. An allocation that is too small comes with copies that are as short.
std::vector<TextEdit> sizes_in_bytes(const Suspect& suspect, const Array& array, const Names& calls) {
    const Outline& at = suspect.at;
    std::vector<TextEdit> edits;
    for (std::size_t i = 0; i < at.tokens.size(); ++i) {
        const auto arguments = suspect.arguments_at(i, calls);
        const std::size_t position = at[i].starts_with("cudaMalloc") ? 1 : 2;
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

void propose_dim3s(Suspect& suspect) {
    suspect.propose("comma_for_dim3",
                    "Without dim3 before it, (a, b) is the comma operator: it gives b alone, as the size along x.",
                    "Write dim3 before the list", HostLaunch(suspect).edits_for_commas(), true);
}

void propose_rounding_up(Suspect& suspect, const std::string& explanation) {
    const Outline& at = suspect.at;
    std::vector<TextEdit> edits;
    for (const auto& [first, end] : HostLaunch(suspect).grid_sources())
        for (std::size_t i = first + 1; i + 1 < end; ++i) {
            if (at[i] != "/" && at[i] != ">>") continue;
            const std::size_t start = product_start(at, first, i);
            const std::string dividend = suspect.between(start, i);
            const std::string divisor = suspect.between(i + 1, operand_end(at, i + 1));
            const bool is_rounded_up = dividend.contains(divisor) && dividend.contains('+');
            if (is_rounded_up || divisor.starts_with("sizeof") || (at[i + 1].contains('.') && !at.is_identifier(i + 1)))
                continue;
            const TextEdit edit = suspect.replacing(
                start, i, fmt::format("({} + {} - 1)", dividend, at[i] == "/" ? divisor : "(1 << " + divisor + ")"));
            if (!std::ranges::contains(edits, edit)) edits.push_back(edit);
        }
    suspect.propose_all_or_each("grid_too_small", explanation, "Round the number of blocks up", edits, true);
}

void propose_larger_allocations(Suspect& suspect) {
    const Array* const array = suspect.array;
    const auto has_a_name = [&](u64 value) { return suspect.name_for(value) != std::to_string(value); };
    if (array == nullptr || array->element_size == 1 || !has_a_name(array->bytes()) || has_a_name(array->elements()))
        return;
    const std::vector<TextEdit> edits = sizes_in_bytes(
        suspect, *array, {"cudaMalloc", "cudaMallocManaged", "cudaMemcpy", "cudaMemcpyAsync", "cudaMemset"});
    suspect.propose_all_or_each("allocation_too_small",
                                fmt::format("An allocation is in bytes: the {} of {} hold only {}.",
                                            counted(array->bytes(), "byte"), array->name,
                                            counted(array->elements(), "element")),
                                "Multiply the size by the element's size", edits, true);
}

void propose_longer_copies(Suspect& suspect) {
    const Finding* const copy = suspect.error(FindingKind::ShortCopy);
    if (copy == nullptr || !copy->array) return;
    suspect.propose_all_or_each(
        "count_for_bytes", "A copy's size is in bytes, and this one is given a number of elements.",
        "Multiply the size by the element's size",
        sizes_in_bytes(suspect, suspect.plan.arrays[*copy->array], {"cudaMemcpy", "cudaMemcpyAsync", "cudaMemset"}),
        true);
}

void propose_other_directions(Suspect& suspect) {
    const Finding* call = suspect.error(FindingKind::ApiError);
    if (call == nullptr) call = suspect.error(FindingKind::NoEffect);
    const Outline& at = suspect.at;
    for (std::size_t i = 0; call != nullptr && i < at.tokens.size(); ++i) {
        const auto arguments = suspect.arguments_at(i, {"cudaMemcpy", "cudaMemcpyAsync"});
        if (arguments.size() < 4 || call->line < at.tokens[i].line || call->line > at.tokens[arguments[3].first].line)
            continue;
        // Before the first launch there is nothing to bring back, and after it seldom anything to send.
        const std::string direction =
            call->line > suspect.plan.launches.front().line ? "cudaMemcpyDeviceToHost" : "cudaMemcpyHostToDevice";
        const auto moved = [&](std::size_t to, std::size_t from) {
            return suspect.replacing(arguments[to].first, arguments[to].second,
                                     suspect.between(arguments[from].first, arguments[from].second));
        };
        const TextEdit redirected = suspect.replacing(arguments[3].first, arguments[3].second, direction);
        const auto propose = [&](const std::string& description, std::vector<TextEdit> edits) {
            suspect.propose("wrong_direction",
                            "The destination comes first, and the direction must agree with the two pointers.",
                            description, std::move(edits), true);
        };
        if (at[arguments[3].first] == direction) {
            propose("Exchange the two pointers", {moved(0, 1), moved(1, 0)});
            continue;
        }
        propose("Use " + direction, {redirected});
        propose("Exchange the two pointers, and use " + direction, {moved(0, 1), moved(1, 0), redirected});
    }
}

void propose_other_formats(Suspect& suspect) {
    static const std::regex conversion(R"(%%|%([-+ #0]*\d*)(\.\d+)?(l{0,2}|z)([diufeg]))");
    const Finding& fault = *suspect.error(FindingKind::PrintfFormat);
    const std::size_t argument = fault.message.find("argument is");
    if (argument == std::string::npos) return;
    const std::string given = fault.message.substr(argument, fault.message.find(',', argument) - argument);
    const bool is_real = given.contains("double") || given.contains("float");
    const std::string right =
        is_real ? "f"
                : fmt::format("{}{}", given.contains("long long") ? "ll" : (given.contains("long") ? "l" : ""),
                              given.contains("unsigned") ? 'u' : 'd');
    std::vector<TextEdit> edits;
    for (const Token& token : suspect.at.tokens) {
        if (token.kind != Token::Kind::String || token.line != fault.line) continue;
        for (std::cregex_iterator found(token.text.begin(), token.text.end(), conversion), end; found != end; ++found)
            if (const std::cmatch& match = *found;
                match[4].matched && std::string_view("diu").contains(match[4].str()) == is_real)
                edits.push_back({token.offset + match.position(), static_cast<std::size_t>(match.length()),
                                 "%" + match[1].str() + right});
    }
    suspect.propose_all_or_each("wrong_format", "printf reads each argument as its conversion says, whatever its type.",
                                "Use %" + right, edits, true);
}

void propose_longer_sets(Suspect& suspect) {
    const Array& array = suspect.plan.arrays[*suspect.error(FindingKind::UninitializedRead)->array];
    if (array.space != Space::Shared && array.element_size > 1)
        suspect.propose_all_or_each(
            "count_for_bytes", "A size in bytes is given a number of elements, so only a part is set.",
            "Multiply the size by the element's size", sizes_in_bytes(suspect, array, {"cudaMemset"}), true);
}

} // namespace threadmap
