// An index that lacks a factor or a term, or has the wrong variable in one. The record tells what is lacking: an index
// that reaches a part of its array falls short by the rest.
#include "code/source/thread_terms.hpp"
#include "judge/diagnose/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace threadmap {
namespace {

using Span = std::pair<std::size_t, std::size_t>;

constexpr std::size_t most_factors = 5;

/// The code that computes where the faulty accesses go.
class FaultyIndex {
public:
    FaultyIndex(const Suspect& suspect, const Declaration& function) : terms(suspect.at, function), suspect_(suspect) {
        const Outline& at = suspect.at;
        for (std::size_t i = function.body; i < function.end; ++i)
            if (at[i + 1] == "[" && suspect.is_at_fault(i))
                subscripts.emplace_back(i + 2, closing_bracket(at.tokens, i + 1));
        std::vector<Span> users = subscripts;
        for (std::size_t i = function.end; i-- > function.body;) {
            const auto uses_it = [&](Span user) {
                return suspect.mentions(user.first, user.second, {std::string(at[i])});
            };
            if (at[i + 1] == "=" && at.is_identifier(i) && at[i - 1] != "." && std::ranges::any_of(users, uses_it))
                definitions.push_back(
                    users.emplace_back(i + 2, suspect.find_outermost(i + 2, function.end, {";", ",", ")"})));
        }
        std::erase_if(definitions, [&](Span span) { return terms.of(span.first, span.second) == 0; });
    }

    std::vector<Span> expressions() const {
        std::vector<Span> all = subscripts;
        all.insert(all.end(), definitions.begin(), definitions.end());
        return all;
    }

    std::vector<Span> summands_of(Span span) const {
        std::vector<Span> summands;
        for (std::size_t first = span.first; first < span.second; first = summands.back().second + 1)
            summands.emplace_back(first, suspect_.find_outermost(first, span.second, {"+", "-"}));
        return summands;
    }

    TextEdit multiplied(Span span, const std::string& factor) const {
        const std::string text = suspect_.between(span.first, span.second);
        const bool is_a_product = summands_of(span).size() == 1;
        return suspect_.replacing(span.first, span.second,
                                  fmt::format("{} * {}", is_a_product ? text : "(" + text + ")", factor));
    }

    ThreadTerms terms;
    std::vector<Span> subscripts;
    std::vector<Span> definitions; ///< of the variables in them that depend on the thread, the last first

private:
    const Suspect& suspect_;
};

u64 cells_reached(const Suspect& suspect) {
    const ArrayRecord& record = suspect.outcome.record->arrays[suspect.array - suspect.plan.arrays.data()];
    return record.writes->totals.touched > 0 ? record.writes->totals.touched : record.reads->totals.touched;
}

/// Those nearest to the shortfall first.
std::vector<std::string> likely_factors(const Suspect& suspect) {
    const double shortfall =
        static_cast<double>(suspect.array->cells()) / static_cast<double>(std::max<u64>(cells_reached(suspect), 1));
    std::vector<std::pair<std::string, s64>> sizes = suspect.sizes;
    std::erase_if(sizes, [&](const auto& size) {
        return size.second < 2 || std::cmp_greater_equal(size.second, suspect.array->cells());
    });
    std::ranges::stable_sort(
        sizes, {}, [&](const auto& size) { return std::abs(std::log(static_cast<double>(size.second) / shortfall)); });
    std::vector<std::string> factors;
    for (const auto& [name, value] : sizes)
        if (factors.size() < most_factors) factors.push_back(name);
    return factors;
}

void propose_missing_terms(Suspect& suspect, const FaultyIndex& index) {
    const Launch& launch = suspect.launch;
    for (const auto& [first, end] : index.subscripts) {
        std::map<std::string, Terms> coordinates;
        for (const IndexVariable& variable : index.terms.indices())
            if (variable.token < first)
                coordinates[std::string(suspect.at[variable.token])] =
                    index.terms.of(variable.token, variable.token + 1);
        for (int axis = 0; axis < 3; ++axis)
            if (launch.grid[axis] > 1 && !std::ranges::contains(std::views::values(coordinates), block_term(axis)))
                coordinates[fmt::format("blockIdx.{}", "xyz"[axis])] = block_term(axis);
        const std::string stride = suspect.name_for(cells_reached(suspect));
        for (const auto& [name, terms] : coordinates)
            if ((terms & index.terms.of(first, end)) == 0)
                suspect.propose(
                    "missing_index_term",
                    fmt::format("The index on line {} leaves out {}, so threads that differ only in that go to the "
                                "same {}.",
                                suspect.at.tokens[first].line, name, counted(cells_reached(suspect), "cell")),
                    fmt::format("Add {} * {} to the index", name, stride),
                    {suspect.before(first, fmt::format("{} * {} + ", name, stride))});
    }
}

void propose_missing_factors(Suspect& suspect, const FaultyIndex& index) {
    for (const std::string& factor : likely_factors(suspect)) {
        const auto propose = [&](std::vector<TextEdit> edits, Span span) {
            suspect.propose("wrong_stride",
                            fmt::format("The index reaches {} of {} of {}: {} on line {} lacks the factor {}.",
                                        grouped(cells_reached(suspect)), counted(suspect.array->cells(), "cell"),
                                        suspect.array->name, suspect.between(span.first, span.second),
                                        suspect.at.tokens[span.first].line, factor),
                            "Multiply by " + factor, std::move(edits));
        };
        std::vector<TextEdit> of_every_axis;
        for (const Span& span : index.definitions)
            if (suspect.mentions(span.first, span.second, built_ins))
                of_every_axis.push_back(index.multiplied(span, factor));
        if (of_every_axis.size() > 1) propose(of_every_axis, index.definitions.back());
        for (const Span& span : index.expressions()) {
            if (suspect.mentions(span.first, span.second, {factor})) continue;
            std::vector<Span> parts = index.summands_of(span);
            if (parts.size() > 1) parts.insert(parts.begin(), span);
            for (const Span& part : parts)
                if (index.terms.of(part.first, part.second) != 0 &&
                    (part == span || suspect.at[part.first] != "threadIdx"))
                    propose({index.multiplied(part, factor)}, part);
        }
    }
}

void propose_other_variables(Suspect& suspect, const FaultyIndex& index) {
    const Outline& at = suspect.at;
    const std::vector<IndexVariable>& variables = index.terms.indices();
    const auto is_a_variable = [&](std::size_t token) {
        return at[token - 1] != "." &&
               std::ranges::any_of(variables, [&](const IndexVariable& v) { return at[v.token] == at[token]; });
    };
    for (const auto& [first, end] : index.expressions())
        for (std::size_t i = first; i < end; ++i) {
            if (!is_a_variable(i)) continue;
            const std::string why =
                fmt::format("Line {} has {} where another coordinate belongs.", at.tokens[i].line, at[i]);
            for (std::size_t k = i + 1; k < end; ++k)
                if (is_a_variable(k) && at[k] != at[i])
                    suspect.propose(
                        "wrong_axis", why, fmt::format("Exchange {} and {}", at[i], at[k]),
                        {suspect.replacing(i, std::string(at[k])), suspect.replacing(k, std::string(at[i]))});
            for (const IndexVariable& other : variables)
                if (at.end_of_statement(other.statement) <= first && at[other.token] != at[i])
                    suspect.propose("wrong_axis", why, fmt::format("Use {} in place of {}", at[other.token], at[i]),
                                    {suspect.replacing(i, std::string(at[other.token]))});
        }
}

template <typename Propose> void for_each_faulty_index(Suspect& suspect, const Propose& propose) {
    if (suspect.array == nullptr) return;
    for (const Declaration* const function : suspect.functions) propose(suspect, FaultyIndex(suspect, *function));
}

} // namespace

void propose_missing_terms(Suspect& suspect) {
    for_each_faulty_index(suspect, [](Suspect& own, const FaultyIndex& index) { propose_missing_terms(own, index); });
}

void propose_missing_factors(Suspect& suspect) {
    for_each_faulty_index(suspect, [](Suspect& own, const FaultyIndex& index) { propose_missing_factors(own, index); });
}

void propose_other_variables(Suspect& suspect) {
    for_each_faulty_index(suspect, [](Suspect& own, const FaultyIndex& index) { propose_other_variables(own, index); });
}

} // namespace threadmap
