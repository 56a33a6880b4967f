// Tests that are one off, or that guard nothing.
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/quantities.hpp"
#include "judge/diagnose/stray_threads.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

bool is_one_less(const Node& node) {
    return node.plain().is(Binary, "-") && node.plain()[1].equals(1);
}

/// Each `wrong` between whole numbers that passes the test, made a `right`.
std::vector<TextEdit> changed_signs(const Suspect& suspect, std::string_view wrong, const std::string& right,
                                    const NodeTest& test = &Node::is_expression) {
    std::vector<TextEdit> edits;
    for (const Node* const sign : suspect.where([&](const Node& node) {
             return node.is(Binary, wrong) && node[0].sort != Node::Sort::Real && test(node);
         }))
        edits.push_back(replacing(sign->mark, right));
    return edits;
}

/// `i > 0 && i <= n`, of which only the upper end strays.
void propose_ranges_from_zero(Suspect& suspect) {
    std::vector<TextEdit> edits;
    for (const Statement& statement : suspect.statements)
        for (const Node* const start : statement.where([](const Node& node) { return node.is(Binary, ">"); }))
            for (const Node* const end : statement.where([](const Node& node) { return node.is(Binary, "<="); }))
                if ((*start)[1].equals(0) && (*start)[0].is_index() && !is_one_less((*end)[1]) &&
                    suspect.text_of((*start)[0]) == suspect.text_of((*end)[0]))
                    edits.insert(edits.end(), {replacing(start->mark, ">="), replacing(end->mark, "<")});
    suspect.propose(Cause::GuardOffByOne, "The test counts from 1 to the size, but an index runs from 0 to one less.",
                    "Use >= 0 and <, in place of > 0 and <=", edits, true);
}

void propose_stricter_tests(Suspect& suspect, const std::string& size) {
    if (suspect.error(FindingKind::OutOfBounds) != nullptr) propose_ranges_from_zero(suspect);
    const std::string why =
        fmt::format("The test lets an index equal its bound, but {0} elements end one before index {0}.", size);
    suspect.propose_all_or_each(Cause::GuardOffByOne, why, "Use < in place of <=", changed_signs(suspect, "<=", "<"),
                                true);
    // A test of the data is about an index only if one strays.
    const auto may_bound_an_index = [&](const Node& test) {
        return !test.is_data || suspect.error(FindingKind::OutOfBounds) != nullptr;
    };
    suspect.propose_all_or_each(Cause::GuardOffByOne, why, "Use >= in place of >",
                                changed_signs(suspect, ">", ">=", may_bound_an_index));
    suspect.propose_all_or_each(Cause::GuardOffByOne,
                                suspect.error(FindingKind::NoProgress) != nullptr
                                    ? "The loop goes on at 0, which it never leaves."
                                    : "The test lets index 0 reach one before the start.",
                                "Use > in place of >=", changed_signs(suspect, ">=", ">"));
    suspect.propose(Cause::MissingGuard, "The test turns away only the last index, and not those beyond it.",
                    "Use < in place of !=", changed_signs(suspect, "!=", "<", [](const Node& test) {
                        return test[0].is_index() && test[1].terms == 0 && is_one_less(test[1]);
                    }));
    for (const Statement& statement : suspect.statements) {
        const Nodes joints = statement.where([](const Node& node) { return node.is_any(Binary, {"&&", "||"}); });
        const auto propose = [&](const Nodes& changed) {
            std::vector<TextEdit> edits;
            for (const Node* const joint : changed)
                edits.push_back(replacing(joint->mark, joint->name == "&&" ? "||" : "&&"));
            suspect.propose(Cause::MissingGuard,
                            fmt::format("The test on line {} stops a thread only if it is outside on every axis.",
                                        suspect.line_of(*changed.front())),
                            "Exchange && and ||", edits);
        };
        if (!joints.empty()) propose(joints);
        // One that is out of line with the others.
        for (const Node* const joint : joints)
            if (joints.size() > 1 && std::ranges::count(joints, joint->name, &Node::name) == 1) propose({joint});
    }
}

void propose_wider_tests(Suspect& suspect, const std::string& size) {
    // A stencil's borders are meant, so the end that is out of line is the one that has none.
    if (suspect.has([](const Node& node) { return node.is(Subscript) && is_one_less(node[1]); })) {
        const std::string why = "The test leaves a border at one end only.";
        const std::vector<TextEdit> ends =
            changed_signs(suspect, "<=", "<", [](const Node& test) { return is_one_less(test[1]); });
        const std::vector<TextEdit> starts =
            changed_signs(suspect, ">=", ">", [](const Node& test) { return test[1].equals(0); });
        suspect.propose_all_or_each(Cause::GuardOffByOne, why, "Use < in place of <=", ends);
        suspect.propose_all_or_each(Cause::GuardOffByOne, why, "Use > in place of >=", starts);
        if (!ends.empty() || !starts.empty()) return;
    }
    std::vector<TextEdit> edits;
    for (const Node* const test :
         suspect.where([](const Node& node) { return node.is_any(Binary, {"<", ">="}) && is_one_less(node[1]); }))
        edits.push_back(replacing((*test)[1].span, suspect.text_of((*test)[1].plain()[0])));
    // A test of the data is meant to leave some out.
    std::ranges::copy(
        changed_signs(suspect, ">", ">=", [](const Node& test) { return test[1].equals(0) && !test.is_data; }),
        std::back_inserter(edits));
    suspect.propose_all_or_each(Cause::GuardOffByOne,
                                fmt::format("The test leaves out one end of the {} elements.", size),
                                "Let the test take in both ends", edits);
}

} // namespace

void propose_comparisons(Suspect& suspect) {
    using enum FindingKind;
    const auto has = [&](FindingKind kind) { return suspect.error(kind) != nullptr; };
    const std::string size = suspect.array == nullptr ? "n" : grouped(suspect.array->axes.back().extent);
    if (std::ranges::any_of(std::array{OutOfBounds, Race, UninitializedRead, NoProgress}, has))
        propose_stricter_tests(suspect, size);
    if (std::ranges::any_of(std::array{Gap, UnreadInput, ProgramFailed}, has)) propose_wider_tests(suspect, size);
}

void propose_tests_that_stop_the_stray(Suspect& suspect) {
    const Finding& stray = *suspect.error(FindingKind::OutOfBounds);
    if (suspect.outcome.analysis.has_error(FindingKind::Gap, stray.array)) return; // the strays belong there
    const std::vector<Setting> variables = variables_of_the_first_stray(suspect);
    const auto compares = [](const Node& node) { return node.is_any(Binary, {"<", "<=", ">", ">=", "==", "!="}); };
    for (const Node* const test : suspect.where(compares)) {
        const std::string index = suspect.text_of((*test)[0].plain());
        const Node& bound = (*test)[1];
        const std::string* const known = find_setting(variables, index);
        const std::optional<s64> value = known == nullptr ? std::nullopt : number_from<s64>(*known);
        const std::optional<s64> actual = value_of(suspect, bound);
        const Node& head = test->statement();
        if (!value || !actual || (!head.spans_line(stray.line) && !head.has(of_kind(Return)))) continue;
        std::vector<Rewrite> rewrites = rewrites_of(suspect, bound, {*actual, *value});
        if (bound.is(Literal) && bound.macro.empty() && std::abs(*value - *actual) == 1)
            rewrites = {{fmt::format("Use {} in place of {}", *value, *actual), replacing(bound.span, *known)}};
        for (const Rewrite& rewrite : rewrites)
            if (rewrite.distance <= 2 && rewrite.is_within(test->function()))
                suspect.propose(Cause::WrongBound,
                                fmt::format("The first thread that strays has {} = {}, and line {} tests for {}.",
                                            index, grouped(*value), suspect.line_of(*test), grouped(*actual)),
                                rewrite.description, {rewrite.edit});
    }
}

void propose_bypassed_tests(Suspect& suspect) {
    for (const Node* const access : suspect.faulty_accesses())
        for (const Node* inner = access; !inner->is(Function); inner = inner->parent) {
            const Node& outer = *inner->parent;
            const Node& test = outer.test().plain();
            if ((!outer.is(If) && !outer.is(Choice)) || outer[1] != *inner || !test.is(Binary, "||")) continue;
            for (const std::size_t side : {0, 1})
                if (test[side].terms == 0 && test[1 - side].terms != 0)
                    suspect.propose(Cause::MissingGuard,
                                    fmt::format("On line {}, {} lets every thread past the test.", test.line,
                                                suspect.syntax->line_of(test[side])),
                                    "Always make the test", {replacing(test.span, suspect.text_of(test[1 - side]))});
        }
}

void propose_tests_turned_round(Suspect& suspect) {
    std::vector<TextEdit> edits;
    for (const Statement& statement : suspect.statements) {
        const Node& branch = *statement.node;
        const Node& first = branch.body().is(Block) ? branch.body()[0] : branch.body();
        for (const Node* const test :
             statement.where([](const Node& node) { return node.is_any(Binary, {"<", "<=", ">", ">="}); })) {
            const std::size_t side = (*test)[0].is_index() ? 0 : 1;
            const Node &index = (*test)[side], &size = (*test)[1 - side];
            const bool holds_inside = test->name.starts_with('<') == (side == 0);
            if (branch.is(If) && index.is_index() && size.terms == 0 && value_of(suspect, size) > 1 &&
                holds_inside == first.is(Return))
                edits.push_back(replacing(test->span, fmt::format("{} {} {}", suspect.text_of(index),
                                                                  holds_inside ? ">=" : "<", suspect.text_of(size))));
        }
    }
    suspect.propose(Cause::WrongOperator, "The guard faces the wrong way, and stops the threads that have work.",
                    "Turn the test round", edits, true);
}

void propose_fewer_tiles(Suspect& suspect) {
    // A last tile that overhangs has few strays.
    const auto mostly_strays = [](const ArrayRecord& array) {
        return array.reads->totals.strays * 2 > array.reads->totals.accesses;
    };
    if (std::ranges::none_of(suspect.outcome.record->arrays, mostly_strays)) return;
    for (const Statement& statement : suspect.statements) {
        const Node &loop = *statement.node, &bound = loop.test()[1];
        const Node* const counter = variable_set_by(loop[2]);
        if (!loop.is(For) || !loop[2].is(Unary, "++") || counter == nullptr || !loop.test().is(Binary, "<") ||
            loop.test()[0].declaration != counter || !loop.has(calling({"__syncthreads"})) ||
            comes_from(bound, [](const Node& part) { return part.is(Binary, "/"); }))
            continue;
        Names factors;
        for (const Node* const use : counter->uses)
            if (const Node& product = use->user(); loop.body().holds(*use)) {
                const Node& factor = product[product[0].holds(*use) ? 1 : 0];
                const std::optional<s64> size = product.is(Binary, "*") ? value_of(suspect, factor) : std::nullopt;
                const bool is_a_tiles = size > 1 && size <= value_of(suspect, bound) &&
                                        std::cmp_less_equal(*size, suspect.launch.block.volume());
                factors.insert(is_a_tiles ? suspect.as_a_factor(factor) : "");
            }
        if (factors.size() != 1 || factors.contains("")) continue;
        const std::string& tile = *factors.begin();
        suspect.propose(
            Cause::WrongBound,
            fmt::format("The loop on line {} takes a turn for each of the {} elements, but each turn moves on by {}.",
                        loop.line, suspect.text_of(bound), tile),
            "Take a turn for each tile",
            {replacing(bound.span, fmt::format("({0} + {1} - 1) / {1}", suspect.text_of(bound), tile))}, true);
    }
}

void propose_longer_loops(Suspect& suspect) {
    std::vector<TextEdit> edits;
    std::string why;
    for (const Statement& statement : suspect.statements) {
        const Node& test = statement.node->test();
        const Node& turns = resolved(test[1]);
        if (!statement.node->is(For) || !test.is(Binary, "<") || !turns.is(Binary, "/")) continue;
        const std::optional<s64> count = value_of(suspect, turns[0]), each = value_of(suspect, turns[1]);
        if (!count || each <= 1 || *count % *each == 0 || turns[0].plain().is_any(Binary, {"+", "-"})) continue;
        why =
            fmt::format("The loop on line {} takes {} of {}, which leaves out the last {} of {}.", statement.node->line,
                        counted(*count / *each, "turn"), *each, *count % *each, grouped(*count));
        edits.push_back(replacing(turns[0].span,
                                  fmt::format("({} + {} - 1)", suspect.text_of(turns[0]), suspect.text_of(turns[1]))));
    }
    suspect.propose(Cause::LoopTooShort, why, "Round the number of turns up", edits, true);
}

} // namespace threadmap
