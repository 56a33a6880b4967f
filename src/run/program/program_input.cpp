#include "run/program/program_input.hpp"

#include "code/syntax/values.hpp"

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

bool takes_standard_input(const Node& node) {
    const bool names_the_stream =
        std::ranges::any_of(node.children, [](const Node* child) { return child->is_any(Name, {"stdin", "cin"}); });
    if (node.is_any(Call, {"scanf", "scanf_s", "gets", "gets_s"})) return true;
    if (node.is_any(Call, {"fscanf", "fgets", "getline"})) return names_the_stream;
    return node.is(Binary, ">>") && node.has(named("cin"));
}

/// An integer, an array of characters or a string, and not a cell of an array.
bool is_read_into(const Node& use) {
    const Node& variable = *use.declaration;
    const bool is_text = (variable.type == "char" && variable.indirections == 1) || variable.type.contains("string");
    if (use.user().is(Unary, "&")) return variable.is_integer() && takes_standard_input(use.user().user());
    return takes_standard_input(use.user()) && (is_text || (variable.is_integer() && !use.user().name.contains("get")));
}

bool has_no_value(const Node& variable) {
    return std::ranges::all_of(values_of(variable), [](const Node* value) {
        return value->equals(0) || (value->is(Construct) && value->arguments().empty()) ||
               (value->is(String) && value->span.end - value->span.begin == 2);
    });
}

/// A method may be called in ways that the model does not show.
bool is_never_called(const Node& function) {
    return function && function.name != "main" && function.scope.empty() && function.uses.empty() &&
           calls_of(function).empty();
}

} // namespace

bool reads_standard_input(const Syntax& syntax) {
    return syntax.file().has(takes_standard_input);
}

const Node* size_from_standard_input(const Syntax& syntax) {
    Nodes sizes;
    for (const Node& node : syntax.file().all()) {
        if ((!node.is(Chevrons) && !node.is(Call)) || is_never_called(node.function())) continue;
        if (node.is(Chevrons)) sizes.insert(sizes.end(), node.children.begin() + 1, node.children.end());
        if (node.is(Call) && node.name.starts_with("cudaMalloc")) sizes.push_back(&node[2]);
    }
    for (const Node& use : syntax.file().all()) {
        if (!use.is(Name) || use.declaration == nullptr || !use.declaration->is(Variable) || !is_read_into(use) ||
            !has_no_value(*use.declaration) || is_never_called(use.function()))
            continue;
        const auto is_the_same = [&](const Node& other) { return other.declaration == use.declaration; };
        if (std::ranges::any_of(sizes, [&](const Node* size) { return comes_from(*size, is_the_same); })) return &use;
    }
    return nullptr;
}

bool uses_arguments_on(const Syntax& syntax, int line) {
    const Node* const main = syntax.function_named("main");
    if (main == nullptr || main->parameters().size() < 2) return false;
    const Nodes parameters = main->parameters();
    const bool is_an_assertion = line_text(syntax.text(), line).contains("assert");
    const auto is_an_argument = [&](const Node& node) {
        // What is made of one, such as an array of that size, is no argument.
        return node.declaration == parameters[1] && (node.line == line || !node.around(of_kind(Call)));
    };
    return syntax.file().has([&](const Node& node) {
        return line > 0 && node.line == line && node.is(Name) &&
               ((is_an_assertion && node.declaration == parameters[0]) ||
                (node.indirections > 0 && comes_from(node, is_an_argument)));
    });
}

bool divides_by_an_argument_on(const Syntax& syntax, int line) {
    const Node* const main = syntax.function_named("main");
    if (main == nullptr || main->parameters().size() < 2) return false;
    const auto is_an_argument = [&](const Node& node) { return node.declaration == main->parameters()[1]; };
    return syntax.file().has([&](const Node& node) {
        return node.is_any(Binary, {"/", "%"}) && node.spans_line(line) && comes_from(node[1], is_an_argument);
    });
}

} // namespace threadmap
