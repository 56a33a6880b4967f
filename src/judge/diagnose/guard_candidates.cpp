// Guards that are missing.
#include "code/syntax/indices.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/guarding.hpp"
#include "judge/diagnose/stray_threads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;

constexpr std::size_t most_guards = 16;

/// What a guard tests, and the statement that it may follow.
struct Guarded {
    std::string name;
    const Node* statement = nullptr;
    Terms terms = 0;
};

/// The variables that are set from the built-ins themselves, and those derived from them.
std::pair<std::vector<Guarded>, std::vector<Guarded>> indices_before(const Suspect& suspect, const Node& fault) {
    const auto is_a_coordinate = [](const Node& node) {
        const bool is_from_a_helper = node.is(Call) && node.declaration != nullptr && node.declaration->terms != 0;
        return is_from_a_helper || (is_built_in(node) && node.terms != 0);
    };
    std::vector<Guarded> direct, derived;
    for (const Node* const function : suspect.functions) {
        // The parser cannot follow a call of a template's functor.
        const bool leads_there = std::ranges::contains(functions_reached_from(*function), &fault.function()) ||
                                 (fault.function().role != Node::Role::Kernel && *function == suspect.kernel());
        for (const IndexVariable& index : leads_there ? indices_of(*function) : std::vector<IndexVariable>()) {
            const Node& statement = index.statement();
            if (statement.is_loop() || statement.is(If) || statement.is_lone_body() ||
                (function->holds(fault) && &statement > &fault))
                continue;
            (index.value->has(is_a_coordinate) ? direct : derived)
                .push_back({index.name(), &statement, index.value->terms});
        }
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
          has_barriers_(suspect.has([](const Node& node) { return node.is(Call) && node.name.contains("sync"); })) {
        // A thread may skip what reads an unset cell only if it stores no result, which would then lack a part.
        const bool stops_results = std::ranges::any_of(suspect.arrays_at_fault(), [&](u32 array) {
            return suspect.plan.arrays[array].space == Space::Global &&
                   (suspect.outcome.record->arrays[array].writes->totals.strays > 0 ||
                    suspect.outcome.analysis.has_error(FindingKind::Race, array));
        });
        for (const Statement& statement : suspect.statements) {
            const Node& node = *statement.node;
            const auto is_here = [&](const Finding& finding) {
                return finding.is_error() && node.spans_line(finding.line) &&
                       (stops_results || finding.kind != FindingKind::UninitializedRead);
            };
            if ((node.is(Evaluation) || node.is(Declarations) || node.is(Return)) &&
                std::ranges::any_of(suspect.outcome.analysis.findings, is_here))
                faulty.push_back(&node);
        }
    }

    void guard(const std::vector<Guarded>& variables) {
        for (const std::vector<std::string>& bounds : bounds_for(suspect_, variables.size())) guard(variables, bounds);
    }

    /// It is telling if the record gave the bounds.
    void guard(const std::vector<Guarded>& variables, const std::vector<std::string>& bounds, bool is_telling = false) {
        if (std::ranges::any_of(bounds, [&](const std::string& each) { return suspect_.cuts_the_problem_short(each); }))
            return;
        std::vector<std::string> outside;
        std::vector<Setting> inside;
        for (std::size_t i = 0; i < variables.size(); ++i) {
            outside.push_back(variables[i].name + " >= " + bounds[i]);
            inside.push_back({variables[i].name, variables[i].name + " < " + bounds[i]});
        }
        const Node& last = *variables.back().statement;
        if (has_barriers_) return wrap(inside, last.function(), is_telling);
        const char* const way = last.around(&Node::is_loop) ? "continue" : "return";
        suspect_.propose(
            Cause::MissingGuard, explanation("with " + join(outside, " or ")),
            (last.around(&Node::is_loop) ? "Skip the turn if " : "Leave if ") + join(outside, " or "),
            {after(last, fmt::format("{}if ({}) {};", suspect_.new_line(last), join(outside, " || "), way))}, true);
    }

    /// The tests are by variable, in the names of this function. A statement gets those of the variables that it uses.
    void wrap(const std::vector<Setting>& tests, const Node& function, bool is_telling) {
        const auto condition_of = [&](const Node* statement) {
            std::vector<std::string> own;
            for (const auto& [index, test] : tests)
                if (statement == nullptr || !function.has(named(index)) || comes_from(*statement, named(index)))
                    own.push_back(test);
            return join(own, " && ");
        };
        std::vector<TextEdit> edits;
        for (const Node* const statement : faulty_within(function))
            if (const std::string condition = condition_of(statement); !condition.empty())
                std::ranges::copy(guarding(suspect_, *statement, condition), std::back_inserter(edits));
        suspect_.propose(Cause::MissingGuard, explanation("for which " + condition_of(nullptr) + " is false"),
                         "Guard the access with " + condition_of(nullptr), edits, is_telling);
    }

    Nodes faulty;

private:
    /// Those that are in a helper count as its calls.
    std::set<const Node*> faulty_within(const Node& function) const {
        std::set<const Node*> statements;
        for (const Node* const statement : faulty) {
            const auto leads_there = [&](const Node& call) {
                return call.is(Call) && call.declaration != nullptr &&
                       std::ranges::contains(functions_reached_from(*call.declaration), &statement->function());
            };
            if (function.holds(*statement)) statements.insert(statement);
            for (const Node* const call : function.find(leads_there)) statements.insert(&call->statement());
        }
        return statements;
    }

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

/// The nearest bound of each coordinate at once, and then single ones.
void propose_passed_bounds(const Suspect& suspect, GuardMaker& maker, const std::vector<Guarded>& direct,
                           const std::vector<Guarded>& derived) {
    constexpr std::size_t most_alone = 3;
    const std::vector<PassedBound> passed = passed_bounds(suspect);
    std::vector<Guarded> all;
    std::vector<std::string> bounds;
    for (const Guarded& variable : direct)
        if (const auto nearest = std::ranges::find(passed, variable.name, &PassedBound::index);
            nearest != passed.end()) {
            all.push_back(variable);
            bounds.push_back(nearest->bound);
        }
    if (!all.empty() && all.size() == direct.size()) maker.guard(all, bounds, true);
    for (const PassedBound& each : passed | std::views::take(most_alone))
        for (const auto* const list : {&direct, &derived})
            if (const auto variable = std::ranges::find(*list, each.index, &Guarded::name); variable != list->end())
                maker.guard({*variable}, {each.bound}, true);
}

} // namespace

void propose_guards(Suspect& suspect) {
    GuardMaker maker(suspect);
    if (suspect.array == nullptr) return;
    const auto [direct, derived] =
        indices_before(suspect, maker.faulty.empty() ? suspect.kernel() : *maker.faulty.back());
    propose_shorter_last_tiles(suspect);
    if (!maker.faulty.empty()) propose_passed_bounds(suspect, maker, direct, derived);
    propose_guards_by_coordinates(suspect);
    propose_guards_from_elsewhere(suspect);
    if (maker.faulty.empty()) return;
    // In a flat launch one bound is enough, on the index that the faulty statement uses.
    const Node& fault = *maker.faulty.front();
    for (const Guarded& variable : direct)
        if (suspect.launch.threads() == suspect.launch.grid.x * suspect.launch.block.x && direct.size() > 1 &&
            fault.has(named(variable.name)) && (variable.terms & block_terms) != 0)
            maker.guard({variable});
    if (direct.size() > 1 && direct.size() <= 4) maker.guard(direct);
    for (const auto* const list : {&direct, &derived})
        for (std::size_t i = 0; i + 1 < list->size() && list->size() > 1; ++i)
            maker.guard({(*list)[i], (*list)[i + 1]});
    for (const auto* const list : {&direct, &derived})
        for (auto variable = list->rbegin(); variable != list->rend() && variable - list->rbegin() < 3; ++variable)
            maker.guard({*variable});
    // Coordinates that are folded straight into an offset have no names.
    std::vector<Guarded> unnamed;
    for (int axis = 0; axis < 3 && !direct.empty(); ++axis)
        if (suspect.launch.grid[axis] * suspect.launch.block[axis] > 1)
            unnamed.push_back(
                {fmt::format("blockIdx.{0} * blockDim.{0} + threadIdx.{0}", "xyz"[axis]), direct.back().statement});
    if (unnamed.size() > direct.size()) maker.guard(unnamed);
}

} // namespace threadmap
