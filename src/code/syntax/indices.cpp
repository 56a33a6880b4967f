#include "code/syntax/indices.hpp"

#include "code/syntax/values.hpp"

#include <algorithm>

namespace threadmap {

using enum Node::Kind;

bool IndexVariable::reaches(const Node& site) const {
    const Node& scope = statement().is(For) || statement().is(If) ? statement() : *statement().parent;
    return &value->all().back() < &site && scope.holds(site);
}

std::vector<IndexVariable> indices_of(const Node& function) {
    std::vector<IndexVariable> indices;
    for (const Node& node : function.body().all()) {
        const bool assigns = node.is_any(Assignment, {"=", "+="}) && node[0].is(Name);
        const Node* const variable = node.is(Variable) ? &node : (assigns ? variable_set_by(node) : nullptr);
        if (variable != nullptr && variable->is_index() && node[1].terms != 0 &&
            !std::ranges::contains(indices, variable, &IndexVariable::variable))
            indices.push_back({variable, &node[1]});
    }
    return indices;
}

std::vector<IndexGuard> guards_of(const Node& function) {
    std::vector<IndexGuard> guards;
    for (const Node& node : function.all()) {
        if (!node.is_any(Binary, {"<", ">=", ">", "<="})) continue;
        if (const Node& head = node.statement(); (!head.is(If) && !head.is_loop()) || !head.test().holds(node))
            continue;
        const std::size_t side = node.name == "<" || node.name == ">=" ? 0 : 1;
        const Node& index = node[side].plain();
        if ((index.is(Name) || !index.macro.empty()) && index.is_index() && node[1 - side].terms == 0)
            guards.push_back({&index, &node[1 - side]});
    }
    return guards;
}

Nodes functions_reached_from(const Node& kernel) {
    Nodes functions{&kernel};
    for (std::size_t i = 0; i < functions.size(); ++i)
        for (const Node* const call : functions[i]->find(of_kind(Call)))
            if (call->declaration != nullptr && !std::ranges::contains(functions, call->declaration))
                functions.push_back(call->declaration);
    return functions;
}

} // namespace threadmap
