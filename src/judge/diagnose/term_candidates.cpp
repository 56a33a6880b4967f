// An index that lacks a factor or a term, or has the wrong variable in one. The record tells what is lacking: an index
// that reaches a part of its array falls short by the rest.
#include "code/syntax/addresses.hpp"
#include "code/syntax/indices.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/guarding.hpp"
#include "judge/diagnose/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;

constexpr std::size_t most_factors = 5;

/// The code that computes where the faulty accesses go.
struct FaultyIndex {
    explicit FaultyIndex(const Suspect& suspect) {
        if (suspect.array == nullptr) return;
        for (const Node* const access : suspect.faulty_accesses())
            std::ranges::copy(address_of(*access).amounts(), std::back_inserter(subscripts));
        std::set<const Node*, std::greater<>> found;
        for (const Node* const subscript : subscripts)
            for (const Node* const source : sources_of(*subscript))
                if (source != subscript && source->terms != 0 &&
                    !source->parent->is_any(Assignment, {"+=", "-=", "*="}))
                    found.insert(source);
        definitions.assign(found.begin(), found.end());
    }

    Nodes expressions() const {
        Nodes all = subscripts;
        all.insert(all.end(), definitions.begin(), definitions.end());
        return all;
    }

    Nodes subscripts;
    Nodes definitions; ///< of the variables and calls in them that depend on the thread, the last first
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

} // namespace

void propose_missing_terms(Suspect& suspect) {
    for (const Node* const subscript : FaultyIndex(suspect).subscripts) {
        std::map<std::string, Terms> coordinates;
        for (const IndexVariable& index : indices_of(subscript->function()))
            if (index.reaches(*subscript)) coordinates[index.name()] = index.variable->terms;
        for (int axis = 0; axis < 3; ++axis)
            if (suspect.launch.grid[axis] > 1 &&
                !std::ranges::contains(std::views::values(coordinates), block_term(axis)))
                coordinates[fmt::format("blockIdx.{}", "xyz"[axis])] = block_term(axis);
        const std::string stride = suspect.name_for(cells_reached(suspect));
        for (const auto& [name, terms] : coordinates)
            if ((terms & subscript->terms) == 0)
                suspect.propose(
                    Cause::MissingIndexTerm,
                    fmt::format("The index on line {} leaves out {}, so threads that differ only in that go to the "
                                "same {}.",
                                subscript->line, name, counted(cells_reached(suspect), "cell")),
                    fmt::format("Add {} * {} to the index", name, stride),
                    {before(*subscript, fmt::format("{} * {} + ", name, stride))});
    }
}

void propose_consecutive_fields(Suspect& suspect) {
    const std::optional<u32> array = suspect.error(FindingKind::OutOfBounds)->array;
    if (!array) return;
    std::map<s64, Nodes> numbers; // that are added, by their value
    Names starts;
    const Node* start = nullptr;
    for (const Node* const access : suspect.accesses_to(*array, 0)) {
        const Node& index = (*access)[1].plain();
        const bool has_a_number = index.is(Binary, "+") && index[1].is(Literal);
        start = has_a_number ? &index[0] : &index;
        starts.insert(suspect.text_of(*start));
        Nodes& same = numbers[has_a_number ? index[1].value : 0];
        if (has_a_number) same.push_back(&index[1]);
    }
    const s64 fields = std::ssize(numbers);
    if (start == nullptr || starts.size() != 1 || fields < 2) return;
    if (const Node& product = resolved(*start);
        !product.is(Binary, "*") || (!product[0].equals(fields) && !product[1].equals(fields)))
        return;
    std::vector<TextEdit> edits;
    for (s64 field = 0; const auto& [value, places] : numbers) {
        for (const Node* const number : value == field ? Nodes() : places)
            edits.push_back(replacing(number->span, std::to_string(field)));
        ++field;
    }
    suspect.propose(Cause::WrongOffset,
                    fmt::format("Each record of {} has {}, so adding {} reaches into the next.",
                                suspect.plan.arrays[*array].name, counted(fields, "cell"), numbers.rbegin()->first),
                    fmt::format("Count them from 0 to {}", fields - 1), edits, true);
}

void propose_places_in_a_loaded_tile(Suspect& suspect) {
    for (const Node* const load : suspect.faulty_accesses({FindingKind::UnreadInput})) {
        const Node &fill = load->statement(), &loop = fill.around(of_kind(For));
        const Node* const counter = variable_set_by(loop[2]);
        if (counter == nullptr || !fill.is(Evaluation) || !is_a_fill(suspect, fill)) continue;
        const Address address = address_of(*load);
        for (const Node* cell = &fill[0][0]; cell->is(Subscript); cell = &(*cell)[0]) {
            const Node& place = (*cell)[1];
            if (resolved(place).built_in() != "threadIdx" ||
                address.comes_from([&](const Node& part) { return (part.terms & place.terms) != 0; }))
                continue;
            for (const Node* const use : counter->uses) {
                // Where the counter numbers the tiles, it is multiplied by their size.
                const Node& start = loop[2].is(Unary) ? use->user() : *use;
                if ((start == *use || start.is(Binary, "*")) &&
                    address.comes_from([&](const Node& part) { return part == *use; }))
                    suspect.propose(
                        Cause::MissingIndexTerm,
                        fmt::format("Threads that differ only in {} load the same value into different cells of {}.",
                                    suspect.text_of(place), cell->root().name),
                        fmt::format("Add {} to {}", suspect.text_of(place), suspect.text_of(start)),
                        {replacing(start.span,
                                   fmt::format("({} + {})", suspect.text_of(start), suspect.text_of(place)))},
                        true);
            }
        }
    }
}

void propose_places_in_the_grid(Suspect& suspect) {
    const auto is_a_place_in_the_grid = [](const Node* variable) {
        const Node& sum = (*variable)[1].plain();
        return variable->terms == (thread_term(0) | block_term(0)) && changes_of(*variable).empty() &&
               sum.is(Binary, "+") && (is_along_x(sum[0], "threadIdx") || is_along_x(sum[1], "threadIdx"));
    };
    std::vector<TextEdit> edits;
    std::string description;
    for (const Node* const read : suspect.faulty_accesses({FindingKind::UnreadInput})) {
        const Nodes variables = variables_in_sight_of(*read);
        const auto place = std::ranges::find_if(variables, is_a_place_in_the_grid);
        if (!read->is(Subscript) || (*read)[0].terms != 0 || !is_along_x((*read)[1], "threadIdx") ||
            place == variables.end() || suspect.launch.grid.x == 1 ||
            suspect.array->elements() < suspect.launch.threads() / 2)
            continue;
        edits.push_back(replacing((*read)[1].span, (*place)->name));
        description = fmt::format("Use {} in place of {}", (*place)->name, suspect.text_of((*read)[1]));
    }
    suspect.propose(Cause::WrongAxis,
                    "The index is the thread's place in its block, so every block reads the same cells.", description,
                    edits, true);
}

void propose_counters_scaled_once(Suspect& suspect) {
    for (const Node* const step : suspect.where([](const Node& node) { return node.is(Assignment, "+="); })) {
        const Node* const counter = variable_set_by(*step);
        const std::string stride = suspect.text_of((*step)[1].plain());
        if (counter == nullptr || !step->parent->is(For) || (*step)[1].equals(1)) continue;
        std::vector<TextEdit> edits;
        for (const Node* const use : counter->uses)
            if (const Node& product = use->user();
                product.is(Binary, "*") && step->parent->body().holds(product) &&
                suspect.text_of(product[product[0].holds(*use) ? 1 : 0].plain()) == stride)
                edits.push_back(replacing(product.span, counter->name));
        suspect.propose(
            Cause::WrongStride,
            fmt::format("The loop on line {0} already steps {1} by {2}, and the index multiplies it by {2} again.",
                        step->line, counter->name, stride),
            "Leave out the factor " + stride, edits, true);
    }
}

void propose_missing_factors(Suspect& suspect) {
    const FaultyIndex index(suspect);
    if (index.subscripts.empty()) return;
    for (const std::string& factor : likely_factors(suspect)) {
        const auto propose = [&](const Nodes& parts) {
            std::vector<TextEdit> edits;
            for (const Node* const part : parts)
                edits.push_back(replacing(part->span, suspect.as_a_factor(*part) + " * " + factor));
            suspect.propose(Cause::WrongStride,
                            fmt::format("The index reaches {} of {} of {}: {} on line {} lacks the factor {}.",
                                        grouped(cells_reached(suspect)), counted(suspect.array->cells(), "cell"),
                                        suspect.array->name, suspect.text_of(*parts.back()),
                                        suspect.line_of(*parts.back()), factor),
                            "Multiply by " + factor, std::move(edits));
        };
        Nodes of_every_axis = index.definitions;
        std::erase_if(of_every_axis, [](const Node* definition) { return !definition->has(is_built_in); });
        if (of_every_axis.size() > 1) propose(of_every_axis);
        for (const Node* const whole : index.expressions()) {
            if (whole->has([&](const Node& node) { return node.is(Name, factor) || node.macro == factor; })) continue;
            if (whole->terms != 0) propose({whole});
            for (const Node* const summand : operands_of(whole->plain(), {"+", "-"}))
                if (summand->terms != 0 && operands_of(*summand, {"*"}).front()->built_in() != "threadIdx")
                    propose({summand});
        }
    }
}

void propose_factors_for_summands(Suspect& suspect) {
    const FaultyIndex index(suspect);
    for (const Node* const whole : index.expressions())
        for (const Node* const sum : whole->find([](const Node& node) { return node.is(Binary, "+"); })) {
            const std::string size = suspect.text_of((*sum)[1]);
            if ((*sum)[0].terms != 0 && std::ranges::contains(likely_factors(suspect), size))
                suspect.propose(
                    Cause::WrongOperator,
                    fmt::format("Line {} adds {}, where it should multiply by it.", suspect.line_of(*sum), size),
                    "Use * in place of +", {replacing(sum->mark, "*")});
        }
}

void propose_pointers_that_stay(Suspect& suspect) {
    for (const Node* const move : suspect.where([](const Node& node) { return node.is(Assignment, "+="); })) {
        const Node &pointer = (*move)[0], &step = move->statement(), &loop = *step.parent->parent;
        // A pointer that walks takes equal steps. This one is given a place, which comes from the loop's own index.
        const auto is_the_loops_index = [&](const Node& node) {
            return node.is(Name) && node.declaration == &loop[0][0];
        };
        if (!pointer.is(Name) || pointer.indirections != 1 || pointer.declaration == nullptr || !loop.is(For) ||
            loop.holds(*pointer.declaration) || step[0] != *move || (*move)[1].is_data ||
            !comes_from((*move)[1], is_the_loops_index))
            continue;
        const std::string own = pointer.name + "_here";
        std::vector<TextEdit> edits{replacing(
            move->span, fmt::format("auto* {} = {} + {}", own, pointer.name, suspect.as_a_factor((*move)[1])))};
        for (const Node* const use : pointer.declaration->uses)
            if (loop.holds(*use) && use > move && !move->holds(*use)) edits.push_back(replacing(use->span, own));
        suspect.propose(
            Cause::WrongOffset,
            fmt::format("Line {} moves {} in every turn of the loop, so the offsets add up.", move->line, pointer.name),
            "Give each turn a pointer of its own", edits, true);
    }
}

void propose_offsets_of_other_pointers(Suspect& suspect) {
    for (const Node* const access : suspect.faulty_accesses()) {
        const Node& pointer = access->root();
        if (pointer.declaration == nullptr || !changes_of(*pointer.declaration).empty()) continue;
        for (const Node* const step : access->function().body().children)
            if (const Node& move = (*step)[0];
                step < access && move.is(Assignment, "+=") && move[0].indirections == 1 && move[1].terms != 0)
                suspect.propose(
                    Cause::MissingIndexTerm,
                    fmt::format("Line {} moves {} on to this thread's part, and nothing does so for {}.", move.line,
                                move[0].name, pointer.name),
                    fmt::format("Move {} on as {} is", pointer.name, move[0].name),
                    suspect.insertion(*step, "", fmt::format("{} += {};", pointer.name, suspect.text_of(move[1]))));
    }
}

} // namespace threadmap
