#include "code/syntax/node.hpp"

#include <algorithm>
#include <bit>

namespace threadmap {
namespace {

using enum Node::Kind;

const Node nothing;

bool only_encloses(const Node& node) {
    return node.is(Parentheses) || node.is(Cast);
}

bool is_in_a_head(const Node& statement) {
    const Node& outer = *statement.parent;
    return (outer.is(For) && statement == outer[0]) || (outer.is(If) && statement != outer[1] && statement != outer[2]);
}

} // namespace

const Node& Node::operator[](std::size_t child) const {
    return child < children.size() ? *children[child] : nothing;
}

std::string_view Node::built_in() const {
    const bool is_one =
        is(Member) && name.size() == 1 && name[0] >= 'x' && name[0] <= 'z' && (*this)[0].is(Name) &&
        std::ranges::contains(std::array{"threadIdx", "blockIdx", "blockDim", "gridDim"}, (*this)[0].name);
    return is_one ? std::string_view((*this)[0].name) : "";
}

int Node::axis() const {
    if (is_built_in(*this)) return name[0] - 'x';
    return terms == 0 ? -1 : std::countr_zero(axes_in(terms));
}

Nodes Node::find(const NodeTest& test) const {
    Nodes found;
    for (const Node& node : all())
        if (test(node)) found.push_back(&node);
    return found;
}

bool Node::has(const NodeTest& test) const {
    return std::ranges::any_of(all(), test);
}

std::span<const Node* const> Node::arguments() const {
    return std::span(children).subspan(is(Call) || is(Construct) ? std::min<std::size_t>(children.size(), 1)
                                                                 : children.size());
}

Nodes Node::parameters() const {
    Nodes found = children;
    std::erase_if(found, [](const Node* child) { return child->role != Role::Parameter; });
    return found;
}

const Node& Node::body() const {
    return (*this)[is(If) ? 1 : children.size() - 1];
}

const Node& Node::plain() const {
    return only_encloses(*this) ? (*this)[0].plain() : *this;
}

const Node& Node::enclosed() const {
    return parent != nullptr && only_encloses(*parent) ? parent->enclosed() : *this;
}

const Node& Node::user() const {
    return enclosed().parent != nullptr ? *enclosed().parent : nothing;
}

const Node& Node::root() const {
    if (is(Name)) return *this;
    const bool leads_on =
        only_encloses(*this) || is(Subscript) || is(Member) || is_any(Unary, {"*", "&"}) || is_any(Binary, {"+", "-"});
    return leads_on ? (*this)[0].root() : nothing;
}

const Node& Node::around(const NodeTest& test) const {
    const Node* outer = parent;
    while (outer != nullptr && !test(*outer)) outer = outer->parent;
    return outer != nullptr ? *outer : nothing;
}

const Node& Node::function() const {
    return around(of_kind(Function));
}

const Node& Node::statement() const {
    const Node& innermost = is_statement() ? *this : around(&Node::is_statement);
    return innermost && is_in_a_head(innermost) ? *innermost.parent : innermost;
}

const Node& Node::beside(int distance) const {
    if (parent == nullptr || !parent->is(Block)) return nothing;
    return (*parent)[std::ranges::lower_bound(parent->children, this) - parent->children.begin() + distance];
}

bool Node::is_lone_body() const {
    return is_statement() && !is(Block) && !is_in_a_head(*this) && (parent->is(If) || parent->is_loop());
}

const Node& Node::lone_test() const {
    const Node& whole = parent->is(Block) && parent->children.size() == 1 ? *parent : *this;
    return whole.parent->is(If) && !(*whole.parent)[2] ? *whole.parent : nothing;
}

NodeTest of_kind(Node::Kind kind) {
    return [kind](const Node& node) { return node.is(kind); };
}

NodeTest named(std::string name) {
    return [name = std::move(name)](const Node& node) { return node.is(Name, name); };
}

NodeTest calling(Names functions) {
    return [functions = std::move(functions)](const Node& node) { return node.is_any(Call, functions); };
}

bool is_built_in(const Node& node) {
    return !node.built_in().empty();
}

Nodes operands_of(const Node& node, const Names& operators) {
    if (!node.is_any(Binary, operators)) return {&node};
    Nodes operands = operands_of(node[0], operators);
    std::ranges::copy(operands_of(node[1], operators), std::back_inserter(operands));
    return operands;
}

} // namespace threadmap
