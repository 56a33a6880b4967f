// Sums in a loop that forget their earlier terms, or keep those of the sum before.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/quantities.hpp"
#include "judge/diagnose/source_faults.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

/// The `for` that takes this step in every turn; Nothing if there is none.
const Node& loop_of(const Node& step) {
    const Node& statement = *step.parent;
    return step.around([&](const Node& loop) {
        return loop.is(For) && statement.is(Evaluation) &&
               loop.body() == (loop.body().is(Block) ? *statement.parent : statement);
    });
}

NodeTest changing_in(const Node& loop) {
    return [&loop](const Node& use) {
        return use.is(Name) && use.declaration != nullptr &&
               (loop.holds(*use.declaration) ||
                loop.has([&](const Node& node) { return variable_set_by(node) == use.declaration; }));
    };
}

std::size_t mentions_in(const Node& stretch, const Node& name) {
    return stretch.find(named(name.name)).size();
}

/// As in `a[row * n + k] * b[k * n + col]`, with both moving as the loop turns.
bool is_a_term_of_a_dot_product(const Node& value, const Node& loop) {
    const Node& term = value.plain().is(Unary, "+") ? value.plain()[0].plain() : value.plain();
    return term.is(Binary, "*") && std::ranges::count_if(operands_of(term, {"*"}), [&](const Node* factor) {
                                       const Node& read = resolved(*factor);
                                       return is_an_access(read) && read.has(changing_in(loop));
                                   }) >= 2;
}

bool is_named_a_sum(const Node& target) {
    const std::string name = lower_case(target.name);
    return target.is(Name) && std::ranges::any_of(std::array{"sum", "total", "acc"},
                                                  [&](const char* word) { return name.contains(word); });
}

/// A loop from the thread's own place may be meant for larger sizes, and take one turn at these.
bool turns_more_than_once(const Node& loop, const Suspect& suspect) {
    const Node& first = loop[0].is_statement() ? loop[0][0] : loop[0];
    const Node& start = first[1];
    const std::optional<s64> bound = value_of(suspect, loop.test()[1]);
    if (!start || !loop.test().is_any(Binary, {"<", "<="})) return false;
    if (loop[2].is(Unary, "++") && start.has_a_value) return !bound || *bound > start.value + 1;
    const u64 blocks = (start.terms & block_terms) != 0 ? suspect.launch.grid.volume() : 1;
    return comes_from(loop[2], is_built_in) &&
           std::cmp_greater(bound.value_or(0), blocks * suspect.launch.block.volume());
}

/// Whether it is given 0 before each run of the loop.
bool starts_from_zero(const Node& target, const Node& loop, const Syntax& syntax) {
    const auto is_zero = [&](const Node& value) {
        return value.plain().is(Literal) &&
               syntax.text_of(value.plain()).find_first_not_of("0.fF") == std::string::npos;
    };
    if (target.is(Name)) {
        const Node& last = last_change_of(*target.declaration, loop);
        return is_zero(last[1]) && last.around(&Node::is_loop) == loop.around(&Node::is_loop);
    }
    const Node& earlier = loop.beside(-1)[0];
    return earlier.is(Assignment, "=") && syntax.line_of(earlier[0]) == syntax.line_of(target) && is_zero(earlier[1]);
}

/// As a sum over a tile does, through the loop that loads the tiles.
bool goes_on_through(const Node& loop, const Node& target) {
    const Node& name = target.root();
    const auto moves = [&](const Node& part) { return part != name && changing_in(loop)(part); };
    return loop.has(calling({"__syncthreads"})) && !loop.holds(*name.declaration) && mentions_in(loop, name) == 1 &&
           !target.has(moves);
}

std::optional<SourceFault> overwritten_sum(const Node& store, const Launch& launch, const Outcome& outcome) {
    const Node &loop = loop_of(store), &target = store[0].plain(), &name = target.root();
    const auto may_leave_or_look = [&](const Node& node) {
        return node.is(Return) || node.is(OtherStatement) || (node.is(Call) && node.declaration != nullptr);
    };
    const auto moves = [&](const Node& part) { return part.is(Call) || (part != name && changing_in(loop)(part)); };
    if (!loop || name.declaration == nullptr || loop.holds(*name.declaration) || mentions_in(loop, name) != 1 ||
        name.declaration->is_a_reference || target.indirections > 0 || target.has(moves) || loop.has(may_leave_or_look))
        return std::nullopt;
    const auto is_a_moving_read = [&](const Node& read) { return is_an_access(read) && read.has(changing_in(loop)); };
    const bool is_a_product = is_a_term_of_a_dot_product(store[1], loop);
    if (!is_a_product && !(is_named_a_sum(target) && store[1].has(is_a_moving_read))) return std::nullopt;
    const Suspect suspect(outcome, launch);
    const Node& outer = loop.around(&Node::is_loop);
    const Node& whole = goes_on_through(outer, target) ? outer : loop;
    const bool is_cleared = starts_from_zero(target, whole, *suspect.syntax);
    if (!(is_cleared || is_a_product) || !turns_more_than_once(loop, suspect)) return std::nullopt;
    const std::string sum = suspect.syntax->line_of(target);
    const bool is_turned_round = store[1].span.begin == store.mark.end && suspect.text_of(store[1]).starts_with('+');
    Fix fix{is_turned_round ? "Use += in place of =+" : "Use += in place of =",
            {replacing({store.mark.begin, store.mark.end + (is_turned_round ? 1U : 0U)}, "+=")}};
    if (!is_cleared) {
        fix.description += fmt::format(", and start {} from 0", sum);
        std::ranges::copy(suspect.insertion(whole, sum + " = 0;", ""), std::back_inserter(fix.edits));
    }
    return SourceFault{{.kind = FindingKind::NoEffect,
                        .line = store.line,
                        .message = fmt::format("Each turn of the loop on line {} overwrites {}, and nothing reads it "
                                               "meanwhile. So only the last turn counts.",
                                               loop.line, sum),
                        .count = 1,
                        .headline = "only a loop's last turn counts"},
                       Candidate{Cause::WrongOperator, "A sum must add each term to what it has.", fix}};
}

std::optional<SourceFault> uncleared_sum(const Node& add, const Launch& launch, const Outcome& outcome) {
    const Node &inner = loop_of(add), &sum = add[0];
    if (!inner || !sum.is(Name) || sum.declaration == nullptr) return std::nullopt;
    const Node &outer = inner.around(&Node::is_loop), &store = inner.beside(1)[0];
    // A scan keeps its sum too, but not from one of a thread's scattered items to the next, nor of dot products.
    const bool skips_others_items = outer[2].is(Assignment, "+=") && comes_from(outer[2][1], is_built_in);
    if (!outer.is(For) || outer.holds(*sum.declaration) || mentions_in(outer, sum) != 2 || !store.is(Assignment, "=") ||
        !is_an_access(store[0]) || !store[1].has(named(sum.name)) || !store[0].has(changing_in(outer)) ||
        !(skips_others_items || is_a_term_of_a_dot_product(add[1], inner)))
        return std::nullopt;
    const Suspect suspect(outcome, launch);
    if (!starts_from_zero(sum, outer, *suspect.syntax) || !turns_more_than_once(outer, suspect)) return std::nullopt;
    return SourceFault{
        {.kind = FindingKind::RepeatedWork,
         .line = add.line,
         .message = fmt::format("Nothing clears {} between the turns of the loop on line {}, so each "
                                "result on line {} takes in the terms of those before it.",
                                sum.name, outer.line, store.line),
         .count = 1,
         .headline = "a sum is not cleared"},
        Candidate{Cause::MissingMemset,
                  "Each sum must start from 0.",
                  {fmt::format("Clear {} in each turn", sum.name), suspect.insertion(inner, sum.name + " = 0;", "")}}};
}

} // namespace

std::optional<SourceFault> broken_sum_in(const Node& node, const Launch& launch, const Outcome& outcome) {
    if (node.is(Assignment, "=")) return overwritten_sum(node, launch, outcome);
    return node.is(Assignment, "+=") ? uncleared_sum(node, launch, outcome) : std::nullopt;
}

} // namespace threadmap
