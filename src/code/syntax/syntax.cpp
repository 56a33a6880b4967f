#include "code/syntax/syntax.hpp"

#include "code/syntax/values.hpp"

#include <algorithm>

namespace threadmap {

using enum Node::Kind;

Syntax::Syntax(std::string text, std::vector<ParsedNode> parsed) : text_(std::move(text)) {
    nodes_.reserve(parsed.size());
    for (ParsedNode& node : parsed) nodes_.push_back({std::move(node)});
    if (!link()) {
        nodes_.assign(1, {});
        nodes_.front().kind = File;
    }
    find_terms(nodes_);
}

bool Syntax::link() {
    constexpr std::size_t deepest = 512;
    if (nodes_.empty() || !nodes_[0].is(File) || nodes_[0].descendants != nodes_.size() - 1) return false;
    std::vector<Node*> open{nodes_.data()};
    for (Node& node : std::span(nodes_).subspan(1)) {
        while (!open.back()->holds(node)) open.pop_back();
        const auto room = static_cast<std::size_t>(&open.back()->all().back() - &node);
        if (node.descendants > room || node.declaration_index >= nodes_.size() || open.size() > deepest) return false;
        node.parent = open.back();
        open.back()->children.push_back(&node);
        open.push_back(&node);
        // A fragment is closed by a semicolon that is not in the text.
        for (Span* const span : {&node.span, &node.mark}) span->end = std::min<std::size_t>(span->end, text_.size());
        if (node.declaration_index == 0) continue;
        node.declaration = &nodes_[node.declaration_index];
        nodes_[node.declaration_index].uses.push_back(&node);
    }
    for (Node& node : nodes_)
        if (const Node* const callee = node.is(Chevrons) ? node[0][0].declaration : node[0].declaration;
            node.is(Call) || node.is(Chevrons))
            node.declaration = callee != nullptr && callee->is(Function) ? callee : nullptr;
    return true;
}

std::string Syntax::line_of(const Node& node) const {
    return on_one_line(text_of(node));
}

const Node* Syntax::function_named(std::string_view name) const {
    name = name.substr(0, name.find('<'));
    const auto find = [&](const NodeTest& test) {
        const auto found =
            std::ranges::find_if(nodes_, [&](const Node& node) { return node.is(Function) && test(node); });
        return found == nodes_.end() ? nullptr : &*found;
    };
    const Node* const exact = find([&](const Node& function) { return function.scope + function.name == name; });
    return exact != nullptr
               ? exact
               : find([&](const Node& function) { return function.name == name.substr(name.rfind(':') + 1); });
}

} // namespace threadmap
