#include "judge/analysis/harmless_marks.hpp"

#include "code/module/compiled.hpp"
#include "code/syntax/addresses.hpp"
#include "code/syntax/syntax.hpp"
#include "code/syntax/values.hpp"
#include "judge/analysis/array_in_code.hpp"

#include <algorithm>
#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;

/// Whether the access is given a value that is the same for the whole launch.
bool stores_a_mark(const Node& access) {
    const Node& store = access.user();
    return store.is(Assignment, "=") && store[1].terms == 0 && !comes_from(store[1], [](const Node& node) {
               return is_an_access(node) || (node.declaration != nullptr && !changes_of(*node.declaration).empty());
           });
}

/// Then it does no harm that several threads pass its test where one was meant to.
bool can_be_done_twice(const Node& branch) {
    // One that only leaves guards all that follows it.
    if (branch.has([](const Node& node) { return node.is(Return) || node.is(OtherStatement); }) &&
        !branch.has([](const Node& node) { return is_an_access(node) && is_stored_to(node); }))
        return false;
    return !branch.has([&](const Node& node) {
        if (const Node* const variable = variable_set_by(node)) return !branch.holds(*variable);
        return node.is(Call) || (is_an_access(node) && is_stored_to(node) && !stores_a_mark(node));
    });
}

bool is_only_marked(const Syntax& syntax, const Nodes& accesses) {
    Names marks, tested;
    for (const Node* const access : accesses) {
        const Node& user = access->user();
        if (is_stored_to(*access)) {
            if (!stores_a_mark(*access)) return false;
            marks.insert(syntax.text_of(user[1]));
        } else {
            const Node& other = user[user[0].holds(*access) ? 1 : 0];
            if (!user.is(Binary, "==") || other.terms != 0 || !access->statement().is(If) ||
                !can_be_done_twice(access->statement()))
                return false;
            tested.insert(syntax.text_of(other));
        }
    }
    // A test for the mark itself would spread it by chance.
    return marks.size() == 1 && !tested.contains(*marks.begin()) &&
           std::ranges::any_of(accesses, [](const Node* access) { return (*access)[1].is_data; });
}

/// Every thread stores one value in one place, and only then reads it.
bool is_one_threads_work(const Nodes& accesses) {
    const Node& store = accesses.front()->user();
    return store.is(Assignment, "=") && store[0] == *accesses.front() && store.terms == 0 &&
           *store.parent->parent == store.function().body() && !comes_from(store[1], of_kind(Call)) &&
           std::ranges::none_of(accesses | std::views::drop(1), [&](const Node* access) {
               return is_stored_to(*access) || store.holds(*access) || access->terms != 0;
           });
}

} // namespace

void excuse_marks(const Plan& plan, std::vector<Finding>& findings) {
    for (Finding& race : findings) {
        if (!plan.program || race.kind != FindingKind::Race || !race.is_error() || race.witnesses.size() != 2 ||
            plan.arrays[*race.array].space != Space::Global ||
            plan.place_of(race.witnesses[0].thread).launch != plan.place_of(race.witnesses[1].thread).launch)
            continue;
        const auto syntax = syntax_of(plan.code->request.source, plan.code->request.options);
        const Nodes accesses = syntax->file().find([&](const Node& node) {
            return is_an_access(node) && node.function().spans_line(race.line) &&
                   arrays_behind(plan, node).contains(*race.array);
        });
        const auto is_among_them = [&](const Witness& witness) {
            return std::ranges::any_of(accesses, [&](const Node* access) { return access->spans_line(witness.line); });
        };
        if (!std::ranges::all_of(race.witnesses, is_among_them)) continue;
        const bool is_marked = is_only_marked(*syntax, accesses);
        if (!is_marked && !is_one_threads_work(accesses)) continue;
        race.severity = Severity::Warning;
        race.message += is_marked ? " All store the same mark, and no test looks for it, so the order does not show."
                                  : " All store the same value, and read it only afterwards. One thread would do.";
    }
}

} // namespace threadmap
