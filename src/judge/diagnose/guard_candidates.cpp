#include "judge/diagnose/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

constexpr std::size_t most_guards = 16;

/// A variable that is set from the built-in indices.
struct NamedIndex {
    std::string name;
    std::size_t first = 0; ///< of its statement
    std::size_t end = 0;
};

/// Those set from the built-ins themselves, and those derived from them.
std::pair<std::vector<NamedIndex>, std::vector<NamedIndex>> index_variables(const Suspect& suspect, int last_line) {
    const Outline& at = suspect.at;
    std::vector<NamedIndex> direct, derived;
    Names known;
    for (const auto& [first, end] : suspect.statements())
        for (std::size_t i = first + 1;
             i < end && at[end - 1] == ";" && at.tokens[first].line <= last_line && !at.is_lone_body(first); ++i) {
            if (at[i + 1] != "=" || !at.is_identifier(i) || (!at.is_identifier(i - 1) && at[i - 1] != ",")) continue;
            const std::size_t value_end = suspect.find_outermost(i, end, {",", ";"});
            const bool is_direct = suspect.mentions(i, value_end, {"threadIdx", "blockIdx"});
            if (suspect.mentions(i, value_end, {"["}) || (!is_direct && !suspect.mentions(i, value_end, known)))
                continue;
            (is_direct ? direct : derived).push_back({*known.emplace(at[i]).first, first, end});
        }
    return {direct, derived};
}

/// The ways to give each of `count` variables a bound that is one of the array's extents, in the parameters' order
/// first.
std::vector<std::vector<std::string>> bounds_for(const Suspect& suspect, std::size_t count) {
    const Array& array = *suspect.array;
    std::vector<std::string> names;
    for (const auto& [name, value] : suspect.sizes)
        if (value > 0 && (array.axes.size() == 1 ? array.elements() % value == 0
                                                 : std::cmp_equal(value, array.used_row_length) ||
                                                       std::ranges::contains(array.axes, value, &Axis::extent)))
            names.push_back(name);
    if (names.empty())
        for (const Axis& axis : array.axes) names.insert(names.begin(), std::to_string(axis.extent));
    std::vector<std::vector<std::string>> ways{{}};
    for (std::size_t i = 0; i < count; ++i)
        for (const std::vector<std::string>& way : std::exchange(ways, {}))
            for (std::size_t k = 0; k < std::min<std::size_t>(names.size(), 5); ++k)
                ways.emplace_back(way).push_back(names[k]);
    std::ranges::stable_partition(
        ways, [](const std::vector<std::string>& way) { return Names(way.begin(), way.end()).size() == way.size(); });
    if (count == 1) {
        ways.insert(ways.begin(), {suspect.name_for(array.elements())});
        for (const auto& [name, value] : suspect.sizes)
            if (value > 1) ways.push_back({name});
    }
    ways.resize(std::min(ways.size(), most_guards));
    return ways;
}

class GuardMaker {
public:
    explicit GuardMaker(Suspect& suspect)
        : suspect_(suspect),
          has_barriers_(!suspect.tokens_where([&](std::size_t i) { return suspect.at[i].contains("sync"); }).empty()) {
        for (const auto& [first, end] : suspect.statements())
            for (const Finding& finding : suspect.outcome.analysis.findings)
                if (finding.is_error() && suspect.at[end - 1] == ";" && suspect.at.tokens[first].line <= finding.line &&
                    finding.line <= suspect.at.tokens[end - 1].line &&
                    !std::ranges::contains(faulty, std::pair(first, end)))
                    faulty.emplace_back(first, end);
    }

    void guard(const std::vector<NamedIndex>& variables) {
        for (const std::vector<std::string>& bounds : bounds_for(suspect_, variables.size())) {
            std::vector<std::string> outside, inside;
            for (std::size_t i = 0; i < variables.size(); ++i) {
                outside.push_back(variables[i].name + " >= " + bounds[i]);
                inside.push_back(variables[i].name + " < " + bounds[i]);
            }
            const NamedIndex& last = variables.back();
            if (has_barriers_ || last.end == 0)
                wrap(join(inside, " && "));
            else
                suspect_.propose(
                    "missing_guard", explanation("with " + join(outside, " or ")), "Leave if " + join(outside, " or "),
                    {suspect_.after(last.end - 1, fmt::format("{}if ({}) return;", suspect_.new_line(last.first),
                                                              join(outside, " || ")))},
                    true);
        }
    }

    void wrap(const std::string& condition) {
        std::vector<TextEdit> edits;
        for (const auto& [first, end] : faulty) {
            const std::size_t equals = suspect_.find_outermost(first, end, {"="});
            const bool loads = equals != end && std::ranges::any_of(suspect_.plan.arrays, [&](const Array& a) {
                                   return a.space == Space::Shared && a.name == suspect_.at[first];
                               });
            if (loads || (equals != end && suspect_.at.is_identifier(first + 1)))
                edits.insert(edits.end(),
                             {suspect_.before(equals + 1, condition + " ? "), suspect_.before(end - 1, " : 0")});
            else
                edits.push_back(suspect_.before(first, "if (" + condition + ") "));
        }
        suspect_.propose("missing_guard", explanation("for which " + condition + " is false"),
                         "Guard the access with " + condition, edits);
    }

    std::vector<std::pair<std::size_t, std::size_t>> faulty;

private:
    std::string explanation(const std::string& condition) const {
        const Launch& launch = suspect_.launch;
        std::vector<std::string> spans, extents;
        for (int axis = 0; axis < 3; ++axis)
            if (axis == 0 || launch.grid[axis] * launch.block[axis] > 1)
                spans.push_back(grouped(launch.grid[axis] * launch.block[axis]));
        for (const Axis& axis : suspect_.array->axes) extents.insert(extents.begin(), grouped(axis.extent));
        return fmt::format("The launch has {} threads for {} elements, and nothing stops those {}.", join(spans, " x "),
                           join(extents, " x "), condition);
    }

    Suspect& suspect_;
    bool has_barriers_;
};

} // namespace

void propose_comparisons(Suspect& suspect) {
    const Outline& at = suspect.at;
    const auto change = [&](std::initializer_list<std::pair<std::string_view, std::string_view>> changes) {
        std::vector<TextEdit> edits;
        for (const auto& [wrong, right] : changes)
            for (const std::size_t i : suspect.tokens_where([&](std::size_t k) {
                     return at[k] == wrong && at[k + 1] != "(" && at[k - 1] != "*" && !at[k - 1].ends_with("_cast");
                 }))
                edits.push_back(suspect.replacing(i, std::string(right)));
        return edits;
    };
    const std::string size = suspect.array == nullptr ? "n" : grouped(suspect.array->axes.back().extent);
    if (suspect.error(FindingKind::OutOfBounds) != nullptr || suspect.error(FindingKind::Race) != nullptr ||
        suspect.error(FindingKind::UninitializedRead) != nullptr || suspect.error(FindingKind::NoProgress) != nullptr) {
        const std::string why =
            fmt::format("The test lets an index equal its bound, but {0} elements end one before index {0}.", size);
        suspect.propose_all_or_each("guard_off_by_one", why, "Use < in place of <=", change({{"<=", "<"}}), true);
        suspect.propose_all_or_each("guard_off_by_one", why, "Use >= in place of >", change({{">", ">="}}));
        suspect.propose_all_or_each("guard_off_by_one",
                                    suspect.error(FindingKind::NoProgress) != nullptr
                                        ? "The loop goes on at 0, which it never leaves."
                                        : "The test lets index 0 reach one before the start.",
                                    "Use > in place of >=", change({{">=", ">"}}));
        for (const auto& [first, end] : suspect.statements()) {
            std::vector<TextEdit> edits;
            for (std::size_t i = first; i < end && at[first] == "if"; ++i)
                if (at[i] == "&&" || at[i] == "||") edits.push_back(suspect.replacing(i, at[i] == "&&" ? "||" : "&&"));
            suspect.propose("missing_guard",
                            fmt::format("The test on line {} stops a thread only if it is outside on every axis.",
                                        at.tokens[first].line),
                            "Exchange && and ||", edits);
        }
    }
    if (suspect.error(FindingKind::Gap) == nullptr && suspect.error(FindingKind::UnreadInput) == nullptr &&
        suspect.error(FindingKind::ProgramFailed) == nullptr)
        return;
    std::vector<TextEdit> edits;
    // A stencil's borders are meant, so the end that is out of line is the one that has none.
    if (!suspect.tokens_where([&](std::size_t k) { return at[k] == "-" && at[k + 1] == "1" && at[k + 2] == "]"; })
             .empty()) {
        for (const std::size_t i :
             suspect.tokens_where([&](std::size_t k) { return at[k] == "<=" && at[k + 2] == "-" && at[k + 3] == "1"; }))
            edits.push_back(suspect.replacing(i, "<"));
        suspect.propose_all_or_each("guard_off_by_one", "The test leaves a border at one end only.",
                                    "Use < in place of <=", edits);
        if (!edits.empty()) return;
    }
    for (const std::size_t i : suspect.tokens_where(
             [&](std::size_t k) { return (at[k] == "<" || at[k] == ">=") && at[k + 2] == "-" && at[k + 3] == "1"; }))
        edits.push_back(suspect.replacing(i + 1, i + 4, std::string(at[i + 1])));
    for (const std::size_t i : suspect.tokens_where([&](std::size_t k) { return at[k] == ">" && at[k + 1] == "0"; }))
        edits.push_back(suspect.replacing(i, ">="));
    suspect.propose_all_or_each("guard_off_by_one",
                                fmt::format("The test leaves out one end of the {} elements.", size),
                                "Let the test take in both ends", edits);
}

void propose_guards(Suspect& suspect) {
    GuardMaker maker(suspect);
    if (suspect.array == nullptr || maker.faulty.empty()) return;
    const auto [direct, derived] = index_variables(suspect, suspect.at.tokens[maker.faulty.back().first].line);
    // In a flat launch one bound is enough, on the index that the faulty statement uses.
    const auto [first, end] = maker.faulty.front();
    for (const NamedIndex& variable : direct)
        if (suspect.launch.threads() == suspect.launch.grid.x * suspect.launch.block.x && direct.size() > 1 &&
            suspect.mentions(first, end, {variable.name}) &&
            suspect.mentions(variable.first, variable.end, {"blockIdx"}))
            maker.guard({variable});
    if (direct.size() > 1 && direct.size() <= 4) maker.guard(direct);
    for (const auto* const list : {&direct, &derived})
        for (std::size_t i = 0; i + 1 < list->size() && list->size() > 1; ++i)
            maker.guard({(*list)[i], (*list)[i + 1]});
    for (const auto* const list : {&direct, &derived})
        for (auto variable = list->rbegin(); variable != list->rend() && variable - list->rbegin() < 3; ++variable)
            maker.guard({*variable});
    // Coordinates that are folded straight into an offset have no names.
    std::vector<NamedIndex> unnamed;
    for (int axis = 0; axis < 3 && !direct.empty(); ++axis)
        if (suspect.launch.grid[axis] * suspect.launch.block[axis] > 1)
            unnamed.push_back({fmt::format("blockIdx.{0} * blockDim.{0} + threadIdx.{0}", "xyz"[axis]),
                               direct.back().first, direct.back().end});
    if (unnamed.size() > direct.size()) maker.guard(unnamed);
    // An access that has a guard of its own, and strays all the same, has the wrong index.
    if (suspect.error(FindingKind::Gap) != nullptr || suspect.mentions(first, end, {"?"})) return;
    for (std::size_t i = first; i < end; ++i)
        if (suspect.at[i] == suspect.array->name && suspect.at[i + 1] == "[" && suspect.array->axes.size() == 1) {
            const std::string index = suspect.between(i + 2, closing_bracket(suspect.at.tokens, i + 1));
            maker.wrap(index + " < " + suspect.name_for(suspect.array->elements()));
        }
}

} // namespace threadmap
