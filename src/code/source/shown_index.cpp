#include "code/source/shown_index.hpp"

#include "code/source/fragment.hpp"
#include "code/source/probe.hpp"

#include <algorithm>
#include <bit>

namespace threadmap {
namespace {

/// An expression that could be drawn, and the statement at which it has its value.
struct Term {
    std::size_t first = 0;
    std::size_t end = 0;
    std::size_t statement = 0;
    Terms terms = 0;
};

/// Those with the most terms, and the earliest among equals, such that no two share one.
std::vector<Term> widest_apart(std::vector<Term> candidates) {
    std::ranges::stable_sort(candidates, std::greater(), [](const Term& each) { return std::popcount(each.terms); });
    std::vector<Term> chosen;
    Terms taken = 0;
    for (const Term& candidate : candidates) {
        if ((candidate.terms & taken) != 0) continue;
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

class IndexFinder {
public:
    IndexFinder(const Outline& outline, const Declaration& kernel)
        : at_(outline), kernel_(kernel), terms_(outline, kernel) {}

    std::optional<ShownIndex> find() const {
        std::vector<Term> best;
        std::size_t first_print = 0;
        for (const std::size_t statement : at_.statements(kernel_)) {
            const std::size_t name = statement + (at_[statement] == "std" ? 2 : 0);
            if (at_[name] != "printf") continue;
            if (first_print == 0) first_print = statement;
            std::vector<Term> printed = widest_apart(arguments_of(name + 1, statement));
            if (std::popcount(terms_of(printed)) > std::popcount(terms_of(best))) best = std::move(printed);
        }
        if (!best.empty()) return described(best, best.front().statement, true);

        // Where it prints something else, the index is taken there, behind the same guards.
        if (first_print != 0) best = widest_apart(computed_before(first_print));
        if (!best.empty()) return described(best, first_print, false);

        best = widest_apart(computed_before(0));
        if (best.empty()) return std::nullopt;
        const std::size_t last = std::ranges::max(best, {}, &Term::statement).statement;
        std::erase_if(best, [&](const Term& term) { return !reaches(term.statement, last); });
        return described(best, at_[last] == "for" ? body_of_loop(last) : last, false);
    }

private:
    Term term(std::size_t first, std::size_t end, std::size_t statement) const {
        return {first, end, statement, terms_.of(first, end)};
    }

    std::vector<Term> arguments_of(std::size_t open, std::size_t statement) const {
        std::vector<Term> found;
        for (const auto& [first, end] : at_.split_at_commas(open + 1, closing_bracket(at_.tokens, open)))
            if (terms_.is_index(first, end)) found.push_back(term(first, end, statement));
        return found;
    }

    /// The bare expressions, and the variables that are in scope at `site`; with 0, all of them.
    std::vector<Term> computed_before(std::size_t site) const {
        std::vector<Term> found;
        for (const std::size_t statement : site == 0 ? at_.statements(kernel_) : std::vector<std::size_t>()) {
            const std::size_t end = at_.end_of_statement(statement) - 1;
            const bool is_subscript =
                at_[statement + 1] == "[" && closing_bracket(at_.tokens, statement + 1) == end - 1;
            const bool is_call_or_head = at_.is_identifier(statement) && at_[statement + 1] == "(";
            const Term bare = is_subscript ? term(statement + 2, end - 1, statement) : term(statement, end, statement);
            const bool is_declaration = at_.is_identifier(statement) && at_.is_identifier(statement + 1);
            if (!is_call_or_head && !is_declaration && terms_.is_index(bare.first, bare.end)) found.push_back(bare);
        }
        for (const IndexVariable& index : terms_.indices())
            if (site == 0 || (index.statement < site && reaches(index.statement, site)))
                found.push_back(term(index.token, index.token + 1, index.statement));
        return found;
    }

    /// Whether what one statement declares is still in scope at a later one.
    bool reaches(std::size_t statement, std::size_t site) const {
        if (at_[statement] == "for") return site < at_.end_of_statement(statement);
        int depth = 0;
        for (std::size_t i = statement; i < site && depth >= 0; ++i)
            depth += (at_[i] == "{" ? 1 : 0) - (at_[i] == "}" ? 1 : 0);
        return depth >= 0;
    }

    std::size_t body_of_loop(std::size_t loop) const {
        const std::vector<std::size_t> all = at_.statements(kernel_);
        const auto next = std::ranges::upper_bound(all, loop);
        return next == all.end() ? loop : *next;
    }

    /// A literal bound is more often a limit on the printing than a size.
    std::vector<std::string> bounds_of(const Term& index, std::size_t site) const {
        std::vector<std::string> of_parts;
        Terms guarded = 0;
        for (const IndexGuard& guard : terms_.guards()) {
            if (guard.variable > site || !at_.is_identifier(guard.bound + (at_[guard.bound] == "(" ? 1 : 0))) continue;
            const std::string bound = at_.text_of(guard.bound, guard.end);
            if (at_[guard.variable] == at_.text_of(index.first, index.end)) return {bound};
            const Terms part = terms_.of(guard.variable, guard.variable + 1);
            if ((part & guarded) != 0 || (part & ~index.terms) != 0 || part == index.terms) continue;
            of_parts.push_back(bound);
            guarded |= part;
        }
        return guarded == index.terms ? of_parts : std::vector<std::string>();
    }

    bool tries_to_write() const {
        for (std::size_t i = kernel_.body; i < kernel_.end; ++i) {
            const bool assigns = at_[i + 1].ends_with('=') && !Names{"==", "!=", "<=", ">="}.contains(at_[i + 1]);
            const bool is_target =
                at_[i] == "]" || at_[i - 1] == "->" || (at_[i - 1] == "*" && !at_.is_identifier(i - 2));
            if ((assigns && is_target) || at_[i].starts_with("atomic")) return true;
        }
        return false;
    }

    ShownIndex described(const std::vector<Term>& chosen, std::size_t site, bool is_printed) const {
        ShownIndex index{.place = place_of_statement(at_, site),
                         .line = at_.tokens[is_printed ? site : chosen.back().first].line,
                         .is_printed = is_printed,
                         .tries_to_write = tries_to_write()};
        for (const Term& each : chosen)
            index.coordinates.push_back({at_.text_of(each.first, each.end), bounds_of(each, site)});
        return index;
    }

    const Outline& at_;
    const Declaration& kernel_;
    ThreadTerms terms_;
};

} // namespace

std::optional<ShownIndex> shown_index(const std::string& text, std::string_view kernel) {
    const PastedCode code(text);
    const Declaration* const function = definition_of(code.outline, kernel);
    return function == nullptr ? std::nullopt : IndexFinder(code.outline, *function).find();
}

} // namespace threadmap
