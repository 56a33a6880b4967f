#include "judge/diagnose/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

constexpr std::size_t most_places = 14;
constexpr std::size_t most_paired_places = 7;

struct BarrierPlace {
    /// Outside every branch is best, as all threads must reach it.
    int branches = 0;
    int line = 0;
    std::vector<TextEdit> edits;
};

/// A barrier there would divide the block, if not with this run's contents then with others. Threads that a plain guard
/// turns away only leave.
bool is_in_a_dividing_branch(const Suspect& suspect, std::size_t token) {
    return std::ranges::any_of(suspect.statements(), [&](const auto& statement) {
        const auto [head, body] = statement;
        const Outline& at = suspect.at;
        return at[head] == "if" && body <= token && token < at.end_of_statement(head) &&
               (suspect.mentions(head, body, {"[", "==", "%"}) || at[head - 1] == "else" ||
                at[at.end_of_statement(body)] == "else");
    });
}

/// After each statement that holds one of the racing lines, from the innermost outwards.
std::vector<BarrierPlace> barrier_places(const Suspect& suspect, const std::set<int>& lines) {
    const Outline& at = suspect.at;
    std::vector<BarrierPlace> places;
    for (const Declaration* const function : suspect.functions) {
        const std::vector<std::size_t> starts = at.statements(*function);
        for (const std::size_t first : starts) {
            const std::size_t last = at.end_of_statement(first) - 1;
            if (lines.lower_bound(at.tokens[first].line) == lines.upper_bound(at.tokens[last].line) ||
                at[last + 1] == "else" || last + 2 >= function->end || is_in_a_dividing_branch(suspect, first))
                continue;
            BarrierPlace place{.line = at.tokens[last].line};
            for (const std::size_t outer : starts)
                place.branches += outer < first && at[outer] == "if" && at.end_of_statement(outer) > last ? 1 : 0;
            if (at.is_lone_body(first))
                place.edits = {suspect.before(first, "{ "), suspect.after(last, " __syncthreads(); }")};
            else
                place.edits = {suspect.after(last, suspect.new_line(first) + "__syncthreads();")};
            places.push_back(std::move(place));
        }
    }
    std::ranges::stable_sort(places, {}, &BarrierPlace::branches);
    places.resize(std::min(places.size(), most_places));
    return places;
}

/// For one statement that reads a neighbour's cell and writes its own. The barriers go outside an if that holds only
/// it.
std::vector<TextEdit> split_at_a_barrier(const Suspect& suspect, std::size_t start, std::size_t end) {
    const Outline& at = suspect.at;
    const std::size_t equals = suspect.find_outermost(start, end, {"=", "+="});
    if (equals == end || !suspect.mentions(equals, end, {"["})) return {};
    std::string value = suspect.between(equals + 1, end - 1), write = suspect.between(start, equals + 1);
    for (const auto& [head, body] : suspect.statements()) {
        const std::size_t braces = at[body] == "{" ? 1 : 0;
        if (at[head] != "if" || body + braces != start || at.end_of_statement(head) != end + braces) continue;
        value = fmt::format("{} ? {} : 0", suspect.between(head + 1, body), value);
        write = suspect.between(head, body) + " " + write;
        start = head;
        end += braces;
        break;
    }
    if (is_in_a_dividing_branch(suspect, start)) return {};
    const std::string steps = fmt::format("auto next = {1};{0}__syncthreads();{0}{2} next;{0}__syncthreads();",
                                          suspect.new_line(start), value, write);
    return {suspect.replacing(start, end, at.is_lone_body(start) ? "{ " + steps + " }" : steps)};
}

/// The first token of the operand that ends at `last`: `a[i].x`, `*p`, `(*p)`.
std::size_t operand_start(const Outline& at, std::size_t first, std::size_t last) {
    std::size_t start = last;
    for (; start > first; start -= 2) {
        while (start > first && (at[start] == "]" || at[start] == ")")) {
            const std::size_t close = start;
            while (start > first &&
                   !((at[start] == "[" || at[start] == "(") && closing_bracket(at.tokens, start) == close))
                --start;
            if (at[start] == "(") return start;
            --start;
        }
        if (start < first + 2 || (at[start - 1] != "." && at[start - 1] != "->")) break;
    }
    return start;
}

std::optional<TextEdit> as_atomic(const Suspect& suspect, std::size_t first, std::size_t end) {
    static const std::map<std::string, std::string, std::less<>> atomics{
        {"+", "atomicAdd"}, {"-", "atomicSub"},   {"|", "atomicOr"},   {"&", "atomicAnd"},
        {"^", "atomicXor"}, {"max", "atomicMax"}, {"min", "atomicMin"}};
    const Outline& at = suspect.at;
    const auto call = [&](std::string_view op, const std::string& target, const std::string& value) {
        const std::string address = target.starts_with('*') ? target.substr(1) : "&" + target;
        return op == "-" ? fmt::format("atomicAdd({}, -({}))", address, value)
                         : fmt::format("{}({}, {})", atomics.find(op)->second, address, value);
    };
    if (at[first] == "++" || at[first] == "--")
        return suspect.replacing(first, end - 1, call(at[first].substr(1), suspect.between(first + 1, end - 1), "1"));
    for (std::size_t i = first + 1; i < end; ++i)
        if ((at[i] == "++" || at[i] == "--") && !at.is_identifier(i + 1)) {
            const std::size_t start = operand_start(at, first, i - 1);
            return suspect.replacing(start, i + 1, call(at[i].substr(1), suspect.between(start, i), "1"));
        }
    const std::size_t equals = suspect.find_outermost(first, end, {"=", "+=", "-=", "|=", "&=", "^="});
    if (equals == end) return std::nullopt;
    const std::string target = suspect.between(first, equals);
    const std::size_t length = equals - first;
    const auto whole = [&](std::string_view op, std::size_t from, std::size_t to) {
        return suspect.replacing(first, end - 1, call(op, target, suspect.between(from, to)));
    };
    if (at[equals] != "=") return whole(at[equals].substr(0, 1), equals + 1, end - 1);
    if (const std::size_t op = equals + 1 + length;
        suspect.between(equals + 1, op) == target && atomics.contains(at[op]))
        return whole(at[op], op + 1, end - 1);
    if (const std::size_t op = end - 2 - length;
        op > equals && suspect.between(op + 1, end - 1) == target && at[op] == "+")
        return whole("+", equals + 1, op);
    if (atomics.contains(at[equals + 1]) && suspect.between(equals + 3, equals + 3 + length) == target)
        return whole(at[equals + 1], equals + 4 + length, end - 2);
    // `int old = a[i]; a[i] = old + 1;` and `if (v > a[i]) a[i] = v;`
    for (const auto& [earlier, earlier_end] : suspect.statements()) {
        if (earlier_end > first) break;
        if (suspect.between(earlier_end - 1 - length, earlier_end - 1) != target) continue;
        const std::size_t op = earlier_end - 2 - length;
        if (at[op] == "=" && at[op - 1] == at[equals + 1] && at[equals + 2] == "+" && earlier_end == first)
            return suspect.replacing(op + 1, end - 1, call("+", target, suspect.between(equals + 3, end - 1)));
        if (at[earlier] == "if" && (at[op] == ">" || at[op] == "<") && first - earlier_end <= 1 &&
            at[earlier_end] != "{")
            return suspect.replacing(earlier, end - 1,
                                     call(at[op] == ">" ? "max" : "min", target, suspect.between(equals + 1, end - 1)));
    }
    return std::nullopt;
}

std::set<int> racing_lines(const Suspect& suspect) {
    std::set<int> lines;
    for (const Finding& finding : suspect.outcome.analysis.findings)
        for (const Witness& witness : finding.witnesses)
            if (finding.kind == FindingKind::Race) lines.insert(witness.line);
    return lines;
}

} // namespace

void propose_barriers(Suspect& suspect) {
    const Finding& race = *suspect.error(FindingKind::Race);
    const Witness& first = race.witnesses[0];
    const Witness& second = race.witnesses[1];
    if (suspect.plan.place_of(first.thread).block != suspect.plan.place_of(second.thread).block ||
        (first.writes && second.writes && first.line == second.line))
        return;
    const std::string why = fmt::format(
        "No barrier stands between the {} on line {} and another thread's {} on line {}, so either may come first.",
        first.writes ? "write" : "read", first.line, second.writes ? "write" : "read", second.line);
    const std::vector<BarrierPlace> places = barrier_places(suspect, racing_lines(suspect));
    const auto propose = [&](const std::vector<const BarrierPlace*>& chosen) {
        std::vector<TextEdit> edits;
        std::vector<std::string> lines;
        for (const BarrierPlace* const place : chosen) {
            edits.insert(edits.end(), place->edits.begin(), place->edits.end());
            lines.push_back(std::to_string(place->line));
        }
        suspect.propose(
            "missing_barrier", why,
            fmt::format("Add __syncthreads() after line{} {}", lines.size() > 1 ? "s" : "", join(lines, " and ")),
            edits);
    };
    std::vector<const BarrierPlace*> unbranched;
    for (const BarrierPlace& place : places)
        if (place.branches == places.front().branches) propose({unbranched.emplace_back(&place)});
    for (std::size_t a = 0; a < std::min(unbranched.size(), most_paired_places); ++a)
        for (std::size_t b = 0; b < a; ++b) propose({unbranched[b], unbranched[a]});
    propose(unbranched);
    for (const BarrierPlace& place : places) propose({&place});
    for (const auto& [start, end] : suspect.statements())
        if (suspect.at.tokens[start].line == second.line)
            suspect.propose("missing_barrier", why, "Read first, and write after __syncthreads()",
                            split_at_a_barrier(suspect, start, end));
}

void propose_atomics(Suspect& suspect) {
    const std::set<int> lines = racing_lines(suspect);
    std::vector<TextEdit> edits;
    for (const auto& [first, end] : suspect.statements())
        if (suspect.at[end - 1] == ";" &&
            lines.lower_bound(suspect.at.tokens[first].line) != lines.upper_bound(suspect.at.tokens[end - 1].line))
            if (const std::optional<TextEdit> edit = as_atomic(suspect, first, end)) edits.push_back(*edit);
    const Finding& race = *suspect.error(FindingKind::Race);
    suspect.propose_all_or_each(
        "missing_atomic",
        fmt::format("Up to {} updates read a cell of {} and write it back, and those that overlap are lost.",
                    grouped(suspect.outcome.record->arrays[*race.array].writes->totals.max_count),
                    suspect.plan.arrays[*race.array].name),
        "Update the cell atomically", edits);
}

} // namespace threadmap
