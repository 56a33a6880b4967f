#include "code/syntax/shown_index.hpp"

#include "code/source/probe.hpp"
#include "code/syntax/indices.hpp"

#include <algorithm>
#include <bit>

namespace threadmap {
namespace {

using enum Node::Kind;

/// An expression that could be drawn.
struct Term {
    std::string text;
    const Node* value = nullptr;
    Terms terms = 0;
};

/// Those with the most terms, and the earliest among equals, such that no two share one.
std::vector<Term> widest_apart(std::vector<Term> candidates) {
    std::ranges::stable_sort(candidates, std::greater(), [](const Term& each) { return std::popcount(each.terms); });
    std::vector<Term> chosen;
    Terms taken = 0;
    for (const Term& candidate : candidates) {
        if ((candidate.terms & taken) != 0 || candidate.text.empty()) continue;
        chosen.push_back(candidate);
        taken |= candidate.terms;
    }
    // Blocks come before threads, and z before y before x.
    std::ranges::sort(chosen, std::greater(), &Term::terms);
    return chosen;
}

Terms terms_of(const std::vector<Term>& chosen) {
    Terms terms = 0;
    for (const Term& term : chosen) terms |= term.terms;
    return terms;
}

bool stores(const Node& node) {
    const Node& target = node[0].plain();
    const bool is_in_memory = target.is(Subscript) || target.is(Unary, "*") ||
                              (target.is(Member) && (target[0].indirections > 0 || target[0].is(Subscript)));
    return (node.is(Assignment) && is_in_memory) || (node.is(Call) && node.name.starts_with("atomic"));
}

class IndexFinder {
public:
    IndexFinder(const Syntax& syntax, const Node& kernel) : syntax_(syntax), kernel_(kernel) {}

    std::optional<ShownIndex> find() const {
        std::vector<Term> best;
        const Nodes prints = kernel_.find(calling({"printf"}));
        for (const Node* const print : prints) {
            std::vector<Term> printed;
            for (const Node* const argument : print->arguments()) add_if_an_index(*argument, printed);
            printed = widest_apart(printed);
            if (std::popcount(terms_of(printed)) > std::popcount(terms_of(best))) best = std::move(printed);
        }
        if (!best.empty()) return described(best, best.front().value->statement(), true);

        // Where it prints something else, the index is taken there, behind the same guards.
        if (!prints.empty()) best = widest_apart(variables_at(prints.front()));
        if (!best.empty()) return described(best, prints.front()->statement(), false);

        best = bare_expressions();
        std::ranges::copy(variables_at(nullptr), std::back_inserter(best));
        best = widest_apart(best);
        if (best.empty()) return std::nullopt;
        const Node& last = std::ranges::max(best, {}, &Term::value).value->statement();
        std::erase_if(best, [&](const Term& term) {
            const Node& own = term.value->statement();
            return !(own.is(For) ? own : *own.parent).holds(last);
        });
        const Node& first_in_loop = last.body().is(Block) ? last.body()[0] : last.body();
        return described(best, last.is(For) && first_in_loop ? first_in_loop : last, false);
    }

private:
    void add_if_an_index(const Node& value, std::vector<Term>& terms) const {
        if (value.is_index()) terms.push_back({syntax_.line_of(value), &value, value.terms});
    }

    /// As in `threadIdx.x + 1;` and `a[i];`
    std::vector<Term> bare_expressions() const {
        std::vector<Term> found;
        for (const Node* const statement : kernel_.find(of_kind(Evaluation)))
            if (const Node& value = (*statement)[0]; !value.is(Call))
                add_if_an_index(value.is(Subscript) ? value[1] : value, found);
        return found;
    }

    /// With no site, all of them.
    std::vector<Term> variables_at(const Node* site) const {
        std::vector<Term> found;
        for (const IndexVariable& index : indices_of(kernel_))
            if (site == nullptr || index.reaches(*site))
                found.push_back({index.name(), index.value, index.variable->terms});
        return found;
    }

    /// A literal bound is more often a limit on the printing than a size.
    std::vector<std::string> bounds_of(const Term& index, const Node& site) const {
        std::vector<std::string> of_parts;
        Terms guarded = 0;
        for (const IndexGuard& guard : guards_of(kernel_)) {
            const std::string bound = syntax_.line_of(*guard.bound);
            if (guard.variable > &site || bound.empty() || is_digit(bound[bound.starts_with('(') ? 1 : 0])) continue;
            if (syntax_.line_of(*guard.variable) == index.text) return {bound};
            const Terms part = guard.variable->terms;
            if ((part & guarded) != 0 || (part & ~index.terms) != 0 || part == index.terms) continue;
            of_parts.push_back(bound);
            guarded |= part;
        }
        return guarded == index.terms ? of_parts : std::vector<std::string>();
    }

    ShownIndex described(const std::vector<Term>& chosen, const Node& site, bool is_printed) const {
        ShownIndex index{.place = place_of_statement(syntax_.text(), site.line, site.span.begin),
                         .line = is_printed ? site.line : chosen.back().value->line,
                         .is_printed = is_printed,
                         .tries_to_write =
                             std::ranges::any_of(functions_reached_from(kernel_),
                                                 [](const Node* function) { return function->has(stores); })};
        for (const Term& each : chosen) index.coordinates.push_back({each.text, bounds_of(each, site)});
        return index;
    }

    const Syntax& syntax_;
    const Node& kernel_;
};

} // namespace

std::optional<ShownIndex> shown_index(const Syntax& syntax, std::string_view kernel) {
    const Node* const function = syntax.function_named(kernel);
    return function == nullptr ? std::nullopt : IndexFinder(syntax, *function).find();
}

} // namespace threadmap
