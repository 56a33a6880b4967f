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

bool is_only_in_counted_loops(const Node& site, std::set<const Node*>& functions) {
    if (site.around([](const Node& node) { return node.is_loop() && !is_counted(node); })) return false;
    return !functions.insert(&site.function()).second ||
           std::ranges::all_of(calls_of(site.function()),
                               [&](const Node* call) { return is_only_in_counted_loops(*call, functions); });
}

} // namespace

int direction_of(const Node& step) {
    if (step.is_any(Unary, {"++", "--"})) return step.name == "++" ? 1 : -1;
    if (!step.is(Assignment) || !step[1].has_a_value || step[1].value < 1) return 0;
    return Names{"+=", "*=", "<<="}.contains(step.name) ? 1 : (Names{"-=", "/=", ">>="}.contains(step.name) ? -1 : 0);
}

bool runs_only_in_counted_loops(const Node& file, int line) {
    const Nodes there = file.find([&](const Node& node) { return line > 0 && node.line == line && node.function(); });
    std::set<const Node*> functions;
    return !there.empty() && std::ranges::all_of(there, [&](const Node* node) {
        return (!node->is_loop() || is_counted(*node)) && is_only_in_counted_loops(*node, functions);
    });
}

} // namespace threadmap
