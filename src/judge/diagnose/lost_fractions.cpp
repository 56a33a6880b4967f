// `int sum` in a kernel of floats. It is reported only where the data of this run do have a fraction to lose.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/analysis/values.hpp"
#include "judge/diagnose/source_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace threadmap {
namespace {

using enum Node::Kind;

/// The parser does not know their types.
const Names functions_of_reals{"exp",   "expf",  "__expf", "log",  "logf",  "sqrt",  "sqrtf",
                               "fmaxf", "fminf", "fabsf",  "powf", "tanhf", "rsqrtf"};

bool is_real(const Node& node) {
    return node.sort == Node::Sort::Real;
}

/// A char or a short may well be a pixel or a quantised weight.
bool is_an_own_integer(const Node* variable) {
    return variable != nullptr && variable->is(Variable) && variable->function() && variable->bits >= 32 &&
           (variable->sort == Node::Sort::Signed || variable->sort == Node::Sort::Unsigned) &&
           (variable->role == Node::Role::Shared ||
            (variable->role == Node::Role::None && variable->indirections == 0));
}

const Node* target_of(const Node& store) {
    if (store.is(Variable)) return &store;
    return store.is_any(Assignment, {"=", "+="}) ? store[0].root().declaration : nullptr;
}

/// The reads that make up a value with no cast, call or division, which would show that a whole number is meant.
void add_reads(const Node& value, bool is_a_term, Nodes& reads) {
    if (is_an_access(value) && !value.is(Call) && is_real(value)) reads.push_back(&value);
    if (value.is(Name) && is_real(value) && is_an_access(resolved(value))) add_reads(resolved(value), false, reads);
    if (value.is(Parentheses)) add_reads(value[0], is_a_term, reads);
    for (const std::size_t side : {0, 1}) {
        if (value.is(Choice)) add_reads(value[side + 1], is_a_term, reads);
        if (is_a_term && value.is_any(Binary, {"+", "-", "*"})) add_reads(value[side], true, reads);
    }
}

/// Whether each use ends in floating point, at once or through other such variables, which are all added to `chain`.
bool serves_only_reals(const Node& variable, std::set<const Node*>& chain) {
    if (!chain.insert(&variable).second) return true;
    return std::ranges::all_of(variable.uses, [&](const Node* use) {
        const Node* value = use;
        while (!is_real(*value) && (value->parent->is(Parentheses) || value->parent->is_any(Binary, {"+", "-", "*"}) ||
                                    (value->parent->is(Subscript) && (*value->parent)[0] == *value)))
            value = value->parent;
        const Node& user = *value->parent;
        if (is_real(*value) || (user.is(Assignment) && user[0] == *value)) return true;
        if (user.is_any(Binary, {"<", ">", "<=", ">="})) return is_real(user[0]) || is_real(user[1]);
        if ((is_real(user) && !user.is(Subscript)) || user.is_any(Call, functions_of_reals)) return true;
        return is_an_own_integer(target_of(user)) && serves_only_reals(*target_of(user), chain);
    });
}

/// `x - whole` is meant to give the fraction.
bool is_taken_from_its_source(const Node& variable, const Node& value, const Syntax& syntax) {
    return std::ranges::any_of(variable.uses, [&](const Node* use) {
        return use->user().is(Binary, "-") && std::ranges::any_of(use->user().children, [&](const Node* side) {
                   return side->plain() != *use && syntax.text_of(resolved(*side)) == syntax.text_of(resolved(value));
               });
    });
}

/// A softmax comes out the same with a maximum that is a little low.
bool only_seeks_an_extreme(const Node& variable) {
    return std::ranges::all_of(variable.uses, [](const Node* use) {
        const Node& user = use->user();
        return user.is_any(Binary, {"<", ">", "<=", ">="}) || user.is(Choice) ||
               user.is_any(Call, {"fmaxf", "fminf"}) || (user.is(Assignment, "=") && user[0].is(Name));
    });
}

/// Such as "a[3] is 0.25"; empty if the array's first cells are all whole numbers.
std::string fraction_behind(const Node& read, const Outcome& outcome) {
    constexpr u64 most_cells = 4096;
    for (const u32 index : arrays_behind(*outcome.plan, read)) {
        const Array& array = outcome.plan->arrays[index];
        const ArrayRecord& seen = outcome.record->arrays[index];
        if (array.space != Space::Global || !seen.contents || seen.writes->totals.touched > 0) continue;
        for (s64 cell = 0; std::cmp_less(cell, std::min(array.cells(), most_cells)); ++cell) {
            const Scalar type = array.field_of(cell).type;
            const u64 bits = value_of(array, *seen.contents, cell);
            if (const double value = to_double(type, bits);
                std::isfinite(value) && value != std::trunc(value) && seen.reads->at(cell).count > 0)
                return fmt::format("{} is {}", cell_text(array, cell), to_string(type, bits));
        }
    }
    return {};
}

} // namespace

std::optional<SourceFault> lost_fraction_in(const Node& store, const Outcome& outcome, const Syntax& syntax) {
    const Node* const variable = target_of(store);
    if (!is_an_own_integer(variable) || only_seeks_an_extreme(*variable)) return std::nullopt;
    Nodes reads;
    add_reads(store[1], store.name == "+=" || store[1].has(named(variable->name)), reads);
    std::set<const Node*> chain;
    if (reads.empty() || is_taken_from_its_source(*variable, store[1], syntax) || !serves_only_reals(*variable, chain))
        return std::nullopt;
    std::string example;
    for (const Node* const read : reads) example = example.empty() ? fraction_behind(*read, outcome) : example;
    if (example.empty()) return std::nullopt;
    const std::string real = reads.front()->bits == 64 ? "double" : "float", whole = syntax.text_of((*variable)[0]);
    SourceFault fault{{.kind = FindingKind::NoEffect,
                       .line = store.line,
                       .message = fmt::format("{} holds only whole numbers, so this drops the fractions of the data, "
                                              "where {}.",
                                              variable->name, example),
                       .count = 1,
                       .headline = "fractions are lost"}};
    Fix fix{fmt::format("Use {} in place of {}", real, whole)};
    // Those that are declared with one of them change too.
    for (const Node* const each : std::set(chain))
        for (const Node* const other : each->parent->children)
            if (!is_an_own_integer(other) || !serves_only_reals(*other, chain)) return fault;
    for (const Node* const each : chain) {
        if (const TextEdit edit = replacing((*each)[0].span, real); !std::ranges::contains(fix.edits, edit))
            fix.edits.push_back(edit);
    }
    fault.change = {Cause::WrongType,
                    fmt::format("{} is declared {}, and the data are {}.", variable->name, whole, real), fix};
    return fault;
}

} // namespace threadmap
