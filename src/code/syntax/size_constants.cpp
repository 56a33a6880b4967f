#include "code/syntax/size_constants.hpp"

#include "base/diagnostic.hpp"
#include "base/expression.hpp"
#include "code/syntax/values.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

/// Of `int n; n = 64;`, if nothing else can set it. In `n = m = 64`, only m has a constant of its own.
const Node& constant_assigned_to(const Node& variable) {
    const Nodes changes = changes_of(variable);
    const auto may_set_it = [](const Node* use) { return use->user().is(Unary, "&") || use->user().is(Binary, ">>"); };
    if (changes.size() != 1 || std::ranges::any_of(variable.uses, may_set_it)) return variable[1];
    const Node &assignment = *changes.front(), &value = assignment[1];
    const bool is_sure = assignment.statement().parent == &assignment.function().body();
    return assignment.is(Assignment, "=") && is_sure && value.has_a_value && !value.is(Assignment) ? value
                                                                                                   : variable[1];
}

/// The value of a macro, or of an integer variable outside device code; Nothing for any other node.
const Node& first_value_of(const Node& node) {
    const bool is_the_hosts = node.is(Variable) && node.role == Node::Role::None && node.is_integer() &&
                              node.function().role == Node::Role::None && !node.statement().is(For);
    if (is_the_hosts && !node[1]) return constant_assigned_to(node);
    const Node& value = node.is(Macro) ? node : node[is_the_hosts ? 1 : node.children.size()];
    return value.is(Construct) ? value[1] : value;
}

TextEdit place_of(const Node& value) {
    return {value.span.begin, value.span.end - value.span.begin};
}

/// If it is an integer expression of literals alone.
std::optional<s64> constant_in(const Syntax& syntax, const Node& value) {
    if (!value.is(Macro)) {
        const bool has_a_name = value.has([](const Node& part) { return part.is(Name) || !part.macro.empty(); });
        const bool is_a_letter = syntax.text_of(value).starts_with('\'');
        return value.has_a_value && !has_a_name && !is_a_letter && !value.has(of_kind(SizeOf))
                   ? std::optional(value.value)
                   : std::nullopt;
    }
    // No node need stand for just a macro, as in `2 * N` with `#define N 1 << 10`.
    try {
        const std::string text = syntax.text_of(value);
        const Number number = Expression(text.starts_with('\'') ? text : replace_all(text, "'", "")).evaluate();
        const s64* const whole = std::get_if<s64>(&number);
        return whole == nullptr ? std::nullopt : std::optional(*whole);
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

/// Every part of what the sizes of allocations are computed from; with `launches`, those of launches too.
Nodes parts_of_sizes(const Syntax& syntax, bool launches) {
    Nodes parts;
    for (const Node& node : syntax.file().all()) {
        const bool allocates = node.is(Call) && (node.name.starts_with("cudaMalloc") || node.name == "make_cudaExtent");
        if (!allocates && !(launches && node.is(Chevrons))) continue;
        for (const Node* const argument : std::span(node.children).subspan(node.children.empty() ? 0 : 1))
            for (const Node* const source : argument->indirections == 0 ? sources_of(*argument) : Nodes())
                for (const Node& part : source->all()) parts.push_back(&part);
    }
    return parts;
}

} // namespace

bool names_a_block_size(std::string_view name) {
    const std::string lower = lower_case(name);
    return lower.contains("block") || lower.contains("thread") || lower.contains("tile") || lower == "tpb";
}

std::vector<SizeConstant> size_constants(const Syntax& syntax) {
    const Nodes allocating = parts_of_sizes(syntax, false);
    std::vector<SizeConstant> found;
    for (const Node& node : syntax.file().all()) {
        const Node& value = first_value_of(node);
        if (value.span.empty() || std::ranges::contains(found, node.name, &SizeConstant::name)) continue;
        if (const std::optional<s64> number = constant_in(syntax, value); number > 1)
            found.push_back(
                {node.name, *number, value.line, place_of(value), node.function().name,
                 std::ranges::any_of(allocating, [&](const Node* part) { return value.span.holds(part->mark); })});
    }
    return found;
}

std::string way_to_shrink(const Syntax& syntax) {
    std::vector<SizeConstant> sizes = size_constants(syntax);
    std::erase_if(sizes, std::not_fn(&SizeConstant::is_worth_shrinking));
    const auto largest = std::ranges::max_element(sizes, {}, &SizeConstant::value);
    return largest == sizes.end() ? ""
                                  : fmt::format("A smaller size shows the same indexing: line {} sets {} to {}. ",
                                                largest->line, largest->name, grouped(largest->value));
}

std::optional<TextEdit> initialiser_of(const Syntax& syntax, std::string_view name) {
    for (const Node& node : syntax.file().all())
        if (node.name == name && !first_value_of(node).span.empty()) return place_of(first_value_of(node));
    return std::nullopt;
}

std::optional<std::pair<std::string, TextEdit>> initialiser_passed_for(const Syntax& syntax,
                                                                       std::string_view parameter) {
    for (const Node* const launch : syntax.file().find(of_kind(Chevrons))) {
        const Nodes parameters = launch->declaration != nullptr ? launch->declaration->parameters() : Nodes();
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (parameters[i]->name != parameter && fmt::format("#{}", i + 1) != parameter) continue;
            const Node* passed = &(*launch)[0][i + 1];
            // Through the functions that hand it on.
            for (int steps = 0;
                 steps < 8 && passed->declaration != nullptr && passed->declaration->role == Node::Role::Parameter &&
                 !values_of(*passed->declaration).empty();
                 ++steps)
                passed = values_of(*passed->declaration).back();
            if (!passed->macro.empty())
                return initialiser_of(syntax, passed->macro).transform([&](const TextEdit& place) {
                    return std::pair(passed->macro, place);
                });
            if (!passed->is(Name) || passed->declaration == nullptr ||
                first_value_of(*passed->declaration).span.empty())
                return std::nullopt;
            return std::pair(passed->name, place_of(first_value_of(*passed->declaration)));
        }
    }
    return std::nullopt;
}

bool sizes_anything(const Syntax& syntax, const std::string& name) {
    return std::ranges::any_of(parts_of_sizes(syntax, true), [&](const Node* part) { return part->is(Name, name); });
}

} // namespace threadmap
