#include "code/syntax/values.hpp"

#include <algorithm>
#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;

/// The arguments that calls pass for a parameter.
Nodes passed_for(const Node& parameter) {
    if (parameter.role != Node::Role::Parameter || parameter.parent->role == Node::Role::Kernel) return {};
    const Nodes parameters = parameter.parent->parameters();
    const std::size_t position = std::ranges::find(parameters, &parameter) - parameters.begin();
    Nodes passed;
    for (const Node* const call : calls_of(*parameter.parent))
        if (position < call->arguments().size()) passed.push_back(call->arguments()[position]);
    return passed;
}

Nodes own_values_of(const Node& variable) {
    Nodes values;
    if (variable.is(Variable) && variable[1]) values.push_back(&variable[1]);
    for (const Node* const change : changes_of(variable))
        if (change->is(Assignment)) values.push_back(&(*change)[1]);
    return values;
}

class SourceFinder {
public:
    Nodes sources;

    /// Inside a function that a call led into, the parameters stand for that call's arguments, which are known already.
    void add(const Node& expression, bool follows_parameters) {
        if (!seen_.insert(&expression).second || sources.size() == most_sources) return;
        sources.push_back(&expression);
        for (const Node& node : expression.all()) {
            if (node.declaration == nullptr) continue;
            if (node.is(Call)) {
                for (const Node* const result : node.declaration->find(of_kind(Return))) add((*result)[0], false);
            } else if (node.declaration->is(Variable)) {
                for (const Node* const value :
                     follows_parameters ? values_of(*node.declaration) : own_values_of(*node.declaration))
                    add(*value, follows_parameters);
            }
        }
    }

private:
    static constexpr std::size_t most_sources = 256;
    std::set<const Node*> seen_;
};

bool is_data_itself(const Node& node) {
    const bool is_intrinsic = node.is(Call) && node.declaration == nullptr && !node.name.contains("mul24") &&
                              (node.name.starts_with("atomic") || node.name.starts_with("__"));
    return node.is(Subscript) || node.is(Assignment) || node.is_any(Unary, {"*", "&", "++", "--"}) || is_intrinsic ||
           (node.is_expression() && (node.sort == Node::Sort::Real || node.indirections > 0));
}

class TermFinder {
public:
    explicit TermFinder(std::span<Node> nodes) : nodes_(nodes) {}

    /// A function's result is settled before any argument reaches a parameter, so that one call does not colour
    /// another.
    void run() {
        constexpr int most_passes = 16;
        for (const bool passes_arguments : {false, true}) {
            passes_arguments_ = passes_arguments;
            for (int pass = 0; pass < most_passes && (pass == 0 || has_changed_); ++pass) {
                has_changed_ = false;
                visit(nodes_.front());
            }
        }
    }

private:
    void add(const Node& to, Terms terms, bool is_data) {
        Node& node = nodes_[&to - nodes_.data()];
        has_changed_ |= (terms & ~node.terms) != 0 || (is_data && !node.is_data);
        node.terms |= terms;
        node.is_data |= is_data;
    }

    /// What all threads share is as good as a size, wherever it was read from.
    void store(const Node& in, const Node& value) { add(in, value.terms, value.is_data && value.terms != 0); }

    void visit(const Node& node) {
        for (const Node* const child : node.children) visit(*child);
        if (node.is(Variable)) store(node, node[1]);
        if (node.is(Return) && node.function() && !passes_arguments_) store(node.function(), node[0]);
        if (!node.is_expression()) return;
        if (const Node* const variable = variable_set_by(node)) store(*variable, node[1]);
        if (node.built_in() == "threadIdx") add(node, thread_term(node.axis()), false);
        if (node.built_in() == "blockIdx") add(node, block_term(node.axis()), false);
        add(node, 0, is_data_itself(node));
        if (node.declaration != nullptr && (node.is(Call) || node.declaration->is(Variable)))
            add(node, node.declaration->terms, node.declaration->is_data);
        for (const Node* const child : node.children)
            if (child->is_expression())
                add(node, child->terms, child->is_data && !(node.is(Call) && *child == node[0]));
        if (node.is(Call) && node.declaration != nullptr && passes_arguments_)
            for (const auto [parameter, argument] : std::views::zip(node.declaration->parameters(), node.arguments()))
                store(*parameter, *argument);
    }

    std::span<Node> nodes_;
    bool passes_arguments_ = false;
    bool has_changed_ = false;
};

} // namespace

const Node* variable_set_by(const Node& node) {
    if (!node.is(Assignment) && !node.is_any(Unary, {"++", "--"})) return nullptr;
    const Node* target = &node[0].plain();
    while (target->is(Member) && (*target)[0].indirections == 0) target = &(*target)[0].plain();
    return target->is(Name) ? target->declaration : nullptr;
}

Nodes changes_of(const Node& variable) {
    Nodes changes;
    for (const Node* use : variable.uses) {
        while (use->user().is(Member)) use = &use->user();
        if (variable_set_by(use->user()) == &variable && use->user()[0].holds(*use)) changes.push_back(&use->user());
    }
    return changes;
}

Nodes calls_of(const Node& function) {
    Nodes calls;
    for (const Node* const use : function.uses)
        if (use->parent->is(Call) && (*use->parent)[0] == *use) calls.push_back(use->parent);
    return calls;
}

Nodes values_of(const Node& variable) {
    Nodes values = own_values_of(variable);
    std::ranges::copy(passed_for(variable), std::back_inserter(values));
    return values;
}

const Node& last_change_of(const Node& variable, const Node& before) {
    const Node* last = &variable;
    for (const Node* const change : changes_of(variable)) last = change < &before ? change : last;
    return *last;
}

const Node& value_at(const Node& use) {
    static const Node nothing;
    if (!use.is(Name) || use.declaration == nullptr || !use.declaration->is(Variable)) return nothing;
    const Node* value = &(*use.declaration)[1];
    for (const Node* const change : changes_of(*use.declaration))
        if (change->is(Assignment, "=") && (*change)[0].plain().is(Name) && change < &use && !change->holds(use))
            value = &(*change)[1];
    return *value;
}

const Node& resolved(const Node& expression) {
    const Node* node = &expression.plain();
    // A variable may be its own value.
    for (int steps = 0; steps < 8 && node->is(Name) && node->declaration != nullptr; ++steps) {
        const Nodes values = values_of(*node->declaration);
        if (values.size() != 1 || changes_of(*node->declaration).size() > ((*node->declaration)[1] ? 0 : 1)) break;
        node = &values.front()->plain();
    }
    return *node;
}

bool is_along_x(const Node& expression, std::string_view built_in) {
    return resolved(expression).built_in() == built_in && resolved(expression).axis() == 0;
}

Nodes sources_of(const Node& expression) {
    SourceFinder finder;
    finder.add(expression, true);
    return std::move(finder.sources);
}

bool comes_from(const Node& expression, const NodeTest& test) {
    return std::ranges::any_of(sources_of(expression), [&](const Node* source) { return source->has(test); });
}

void find_terms(std::span<Node> nodes) {
    TermFinder(nodes).run();
}

} // namespace threadmap
