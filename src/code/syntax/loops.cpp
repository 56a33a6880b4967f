#include "code/syntax/loops.hpp"

#include "code/syntax/values.hpp"

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

bool is_counted(const Node& loop) {
    if (loop.test().equals(0)) return true; // as in a macro's do ... while (0)
    const Node &test = loop.test(), &step = loop[2];
    const Node* const counter = variable_set_by(step);
    if (!loop.is(For) || counter == nullptr || test[0].plain().declaration != counter ||
        loop.body().has([&](const Node& node) { return variable_set_by(node) == counter; }))
        return false;
    if (step.is(Assignment, "+=") || direction_of(step) > 0) return test.is_any(Binary, {"<", "<="});
    return direction_of(step) < 0 &&
           (test.is(Binary, ">") || (test.is(Binary, ">=") && counter->sort == Node::Sort::Signed));
}

bool changes_in(const Node& loop, const Node& test) {
    const auto sets_it = [](const Node& use) {
        return [&use](const Node& node) {
            const bool sets = node.is(Assignment) || node.is_any(Unary, {"++", "--", "&"});
            return &node == use.declaration || (sets && node[0].root().declaration == use.declaration);
        };
    };
    // An unsigned number is never below 0.
    if (test.is(Binary, ">=") && test[1].equals(0) && test[0].sort != Node::Sort::Signed && test[0].is_integer())
        return false;
    return test.has([&](const Node& node) {
        return node.is(Call) || (node.is(Name) && node.declaration != nullptr &&
                                 (loop.body().has(sets_it(node)) || test.has(sets_it(node)) ||
                                  (loop.is(For) && loop[2].has(sets_it(node)))));
    });
}

bool may_end(const Node& loop) {
    const bool is_over_a_range = loop.is(For) && loop[0].is_expression() && !loop[1] && !loop[2];
    if (is_counted(loop) || is_over_a_range) return true;
    const auto is_a_way_out = [&](const Node& node) {
        const bool leaves = node.is(Return) || node.is(Call, "exit") ||
                            (node.is(OtherStatement, "break") && node.around(&Node::is_loop) == loop);
        return leaves && node.around([&](const Node& branch) {
            return branch.is(If) && loop.holds(branch) && changes_in(loop, branch.test());
        });
    };
    // It steps away from its bound, or over it.
    const Node &step = loop[2], &test = loop.test();
    const bool misses_its_bound = loop.is(For) && direction_of(step) != 0 && variable_set_by(step) != nullptr &&
                                  variable_set_by(step) == test[0].plain().declaration &&
                                  !(step.is(Unary) && test.is(Binary, "!="));
    return (!misses_its_bound && changes_in(loop, test)) || loop.body().has(is_a_way_out);
}

bool is_endless(const Node& node) {
    return node.is_loop() && !may_end(node);
}

bool is_in_an_endless_loop(const Node& site, std::set<const Node*>& functions) {
    return is_endless(site) || site.around(is_endless) ||
           (functions.insert(&site.function()).second &&
            std::ranges::any_of(calls_of(site.function()),
                                [&](const Node* call) { return is_in_an_endless_loop(*call, functions); }));
}

} // namespace

int direction_of(const Node& step) {
    if (step.is_any(Unary, {"++", "--"})) return step.name == "++" ? 1 : -1;
    if (!step.is(Assignment) || !step[1].has_a_value || step[1].value < 1) return 0;
    return Names{"+=", "*=", "<<="}.contains(step.name) ? 1 : (Names{"-=", "/=", ">>="}.contains(step.name) ? -1 : 0);
}

bool runs_only_in_loops_that_may_end(const Node& file, int line) {
    const Nodes there = file.find([&](const Node& node) { return line > 0 && node.line == line && node.function(); });
    if (there.empty()) return !file.children.empty() && !file.has(is_endless);
    std::set<const Node*> functions;
    return std::ranges::none_of(there, [&](const Node* node) { return is_in_an_endless_loop(*node, functions); });
}

} // namespace threadmap
