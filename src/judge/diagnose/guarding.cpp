#include "judge/diagnose/guarding.hpp"

#include "code/syntax/addresses.hpp"
#include "code/syntax/indices.hpp"

#include <algorithm>

namespace threadmap {

using enum Node::Kind;

bool is_a_fill(const Suspect& suspect, const Node& statement) {
    if (statement.is(Declarations)) return true;
    if (!statement.is(Evaluation) || !statement[0].is(Assignment, "=") || !is_an_access(statement[0][0])) return false;
    const std::set<u32> arrays = arrays_behind(suspect.plan, statement[0][0]);
    return !arrays.empty() && suspect.plan.arrays[*arrays.begin()].space == Space::Shared &&
           suspect.outcome.record->arrays[*arrays.begin()].writes->totals.strays == 0;
}

bool is_zero(const Suspect& suspect, const Node& value) {
    return value.plain().is(Literal) && suspect.text_of(value.plain()).find_first_of("123456789") == std::string::npos;
}

std::string neutral_value(const Suspect& suspect, const Node& filled) {
    if (filled.sort == Node::Sort::Other && filled.indirections == 0) return filled.type + "{}";
    const auto takes = [&](std::string_view extreme) {
        return suspect.has([&](const Node& node) {
            const auto reads_a_tile = [](const Node& part) {
                return (part.declaration != nullptr && part.declaration->role == Node::Role::Shared) ||
                       (part.is(Call) && part.name.starts_with("__shfl"));
            };
            return node.is(Call) && !node.name.starts_with("atomic") && node.name.contains(extreme) &&
                   node.has(reads_a_tile);
        });
    };
    const bool is_real = filled.sort == Node::Sort::Real, is_signed = filled.sort == Node::Sort::Signed;
    if (takes("max") == takes("min") || filled.bits < 32) return "0";
    if (takes("max")) return is_real ? "-INFINITY" : (is_signed ? "INT_MIN" : "0");
    return is_real ? "INFINITY" : (is_signed ? "INT_MAX" : "UINT_MAX");
}

std::vector<TextEdit> guarding(const Suspect& suspect, const Node& statement, const std::string& condition) {
    const auto is_loose = [](const Node& test) { return test.is(Binary, "||") || test.is(Choice); };
    std::vector<TextEdit> edits;
    if (is_a_fill(suspect, statement)) {
        for (const Node* const fill : statement.children)
            if (const Node& value = (*fill)[1]; value.is_data && value.indirections == 0)
                edits.insert(edits.end(),
                             {before(value, condition + " ? "),
                              after(value, " : " + neutral_value(suspect, fill->is(Variable) ? *fill : (*fill)[0]))});
        return edits;
    }
    if (const Node& test = statement.test(); statement.is(If))
        return {replacing(test.span,
                          condition + " && " + (is_loose(test) ? suspect.as_a_factor(test) : suspect.text_of(test)))};
    if (const Node& branch = statement.lone_test(); branch && !is_loose(branch.test()))
        return {after(branch.test(), " && " + condition)};
    // An else after it must stay with its own if.
    if (statement.is_lone_body() && statement.parent->is(If))
        return {before(statement, "{ if (" + condition + ") "), after(statement, " }")};
    return {before(statement, "if (" + condition + ") ")};
}

bool waits_for_others(const Node& node) {
    const auto is_one = [](const Node& part) {
        return part.is(Call) && (part.name.contains("sync") || part.name.contains("shfl"));
    };
    return std::ranges::any_of(functions_reached_from(node), [&](const Node* code) { return code->has(is_one); });
}

} // namespace threadmap
