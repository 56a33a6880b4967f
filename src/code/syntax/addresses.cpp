#include "code/syntax/addresses.hpp"

#include "code/syntax/values.hpp"

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

/// In a template only the declaration may tell.
bool is_a_pointer(const Node& expression) {
    const Node& node = expression.plain();
    if (expression.indirections > 0 || node.indirections > 0 || node.is(Unary, "&")) return true;
    if (node.is_any(Binary, {"+", "-"})) return is_a_pointer(node[0]) || is_a_pointer(node[1]);
    return node.declaration != nullptr && node.declaration->indirections > 0;
}

bool is_in_memory(const Node& node) {
    return node.is(Subscript) || node.is(Unary, "*") ||
           (node.is(Member) && (is_a_pointer(node[0]) || is_in_memory(node[0].plain())));
}

bool follows_its_pointer(const Node& call) {
    return call.is(Call) && (call.name.starts_with("atomic") || call.name.starts_with("__ld"));
}

class AddressFinder {
public:
    explicit AddressFinder(const std::set<int>& call_lines) : call_lines_(call_lines) {}

    Address address;

    void add(const Node& expression, bool is_certain) {
        const Node& node = expression.plain();
        if (!seen_.insert(&node).second) return;
        if (node.is(Subscript) || node.is_any(Binary, {"+", "-"})) {
            const std::size_t side = node.name == "+" && !is_a_pointer(node[0]) && is_a_pointer(node[1]) ? 1 : 0;
            if (is_certain) address.offsets.push_back({&node[1 - side], &node[side], node.name == "-"});
            return add(node[side], is_certain);
        }
        if (node.is(Name) || node.is(Member)) address.pointers.push_back(&node);
        if (node.is(Member) || node.is_any(Unary, {"*", "&"})) add(node[0], is_certain);
        if (node.is(Name) && node.declaration != nullptr) add_values_of(*node.declaration, node, is_certain);
    }

private:
    void add_values_of(const Node& variable, const Node& use, bool is_certain) {
        for (const Node* const change : changes_of(variable))
            if (is_certain && change->is_any(Assignment, {"+=", "-="}) && (*change)[0].is(Name) && change < &use)
                address.offsets.push_back({&(*change)[1], &(*change)[0], change->name == "-="});
        if (const Node& own = value_at(use)) {
            // A pointer that is read from memory leads into another array.
            if (!is_in_memory(own.plain()) || variable.indirections == 0) add(own, is_certain);
            return;
        }
        if (const Node& given = argument_for(variable, call_lines_)) return add(given, is_certain);
        for (const Node* const given : values_of(variable)) add(*given, false);
    }

    const std::set<int>& call_lines_;
    std::set<const Node*> seen_;
};

} // namespace

bool is_an_access(const Node& node) {
    if (follows_its_pointer(node)) return !node[1].plain().is(Unary, "&");
    const Node& user = node.user();
    return is_in_memory(node) && !((user.is(Subscript) || user.is(Member)) && user[0].holds(node));
}

bool is_in_shared_memory(const Node& access) {
    const Node* const array = access.root().declaration;
    return array != nullptr && array->role == Node::Role::Shared;
}

bool is_stored_to(const Node& access) {
    const Node& user = access.user();
    const Node& call = access.is(Call) ? access : user.user();
    return (user.is(Assignment) && user[0].holds(access)) || user.is_any(Unary, {"++", "--"}) ||
           ((access.is(Call) || user.is(Unary, "&")) && call.is(Call) && call.name.starts_with("atomic"));
}

Nodes Address::amounts() const {
    Nodes found;
    for (const Offset& offset : offsets) found.push_back(offset.amount);
    return found;
}

bool Address::comes_from(const NodeTest& test) const {
    return std::ranges::any_of(offsets, [&](const Offset& each) { return threadmap::comes_from(*each.amount, test); });
}

Address address_of(const Node& access, const std::set<int>& call_lines) {
    AddressFinder finder(call_lines);
    finder.add(access.is(Call) ? access[1] : access, true);
    return std::move(finder.address);
}

const Node& argument_for(const Node& parameter, const std::set<int>& call_lines) {
    static const Node nothing;
    if (parameter.role != Node::Role::Parameter || parameter.parent->role == Node::Role::Kernel) return nothing;
    Nodes calls = calls_of(*parameter.parent);
    if (calls.size() > 1) std::erase_if(calls, [&](const Node* call) { return !call->spans_any(call_lines); });
    const Nodes parameters = parameter.parent->parameters();
    const std::size_t position = std::ranges::find(parameters, &parameter) - parameters.begin();
    return calls.size() == 1 ? (*calls.front())[position + 1] : nothing;
}

} // namespace threadmap
