// Statements that compile, but say something that nobody means.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/source_faults.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

using enum Node::Kind;

SourceFault typo(const Node& node, std::string headline, const std::string& message, Candidate change) {
    return {{.kind = FindingKind::NoEffect,
             .line = node.line,
             .message = message,
             .count = 1,
             .headline = std::move(headline)},
            std::move(change)};
}

bool is_a_place_for_a_number(const Node& node) {
    return (is_an_access(node) || node.is(Name)) && node.sort != Node::Sort::Other &&
           node.sort != Node::Sort::Unknown && !node.is_const && !node.has_a_value;
}

std::optional<SourceFault> comparison_for_a_store(const Node& statement, const Syntax& syntax) {
    const Node& test = statement[0];
    // The last statement of ({ ... }) is its value, and a macro may throw a test away.
    if (!statement.is(Evaluation) || !test.is(Binary, "==") || !is_a_place_for_a_number(test[0]) ||
        statement.around(&Node::is_expression) || syntax.text_of(statement) != syntax.text_of(test) + ";")
        return std::nullopt;
    return typo(test, "a comparison stores nothing",
                fmt::format("This only compares {} with a value, and stores nothing.", syntax.line_of(test[0])),
                {Cause::WrongOperator,
                 fmt::format("Line {} has ==, which compares. A single = stores.", test.line),
                 {"Use = in place of ==", {replacing(test.mark, "=")}}});
}

std::optional<SourceFault> store_for_a_comparison(const Node& branch, const Syntax& syntax) {
    const Node& test = branch.test();
    // A variable may well take a value and be tested for it at once.
    if (!branch.is(If) || !test.is(Assignment, "=") || !is_a_place_for_a_number(test[0]) ||
        !(test[1].has_a_value || (is_an_access(test[0]) && test[1].is(Name))))
        return std::nullopt;
    return typo(test, "a test compares nothing",
                fmt::format("This test overwrites {}, and compares nothing.", syntax.line_of(test[0])),
                {Cause::WrongOperator,
                 fmt::format("The test on line {} has =, which stores. It takes == to compare.", test.line),
                 {"Use == in place of =", {replacing(test.mark, "==")}}});
}

bool ends_at_once(const Node& head, const Syntax& syntax) {
    return head.is(If) && !head[2] && head.beside(1) && head.span.holds(head.mark) &&
           trim(syntax.text_of({head.mark.end, head.span.end})) == ";";
}

std::optional<SourceFault> stray_semicolon(const Node& head, const Syntax& syntax) {
    if (!ends_at_once(head, syntax)) return std::nullopt;
    return typo(head, "a test guards nothing", "What follows this test is done whether it holds or not.",
                {Cause::MissingGuard,
                 fmt::format("A semicolon ends the if on line {}, so it guards nothing.", head.line),
                 {"Take out the semicolon", {replacing({head.mark.end, head.span.end}, "")}}});
}

std::optional<SourceFault> fraction_that_is_zero(const Node& quotient, const Syntax& syntax) {
    const Node& top = quotient[0];
    if (!quotient.is(Binary, "/") || !quotient.equals(0) || !top.is(Literal) || top.value <= 0 || !top.macro.empty() ||
        syntax.text_of(top) != std::to_string(top.value) || !quotient.user().is(Binary, "*") ||
        quotient.user().sort != Node::Sort::Real)
        return std::nullopt;
    const std::string real = fmt::format("{}.0{}", top.value, quotient.user().bits == 64 ? "" : "f");
    return typo(quotient, "a factor is always 0",
                fmt::format("{} is 0, so the product that it is in is always 0.", syntax.line_of(quotient)),
                {Cause::IntegerDivision,
                 "A division of whole numbers drops the fraction.",
                 {fmt::format("Use {} in place of {}", real, top.value), {replacing(top.span, real)}}});
}

std::optional<SourceFault> any_typo_in(const Node& node, const Syntax& syntax) {
    for (const auto find : {comparison_for_a_store, store_for_a_comparison, stray_semicolon, fraction_that_is_zero})
        if (std::optional<SourceFault> fault = find(node, syntax)) return fault;
    return std::nullopt;
}

} // namespace

std::optional<SourceFault> typo_in(const Node& node, const Syntax& syntax) {
    // A bound on an index may be needless at these sizes. Where it is not, a thread strays.
    const auto is_a_bound = [](const Node& test) { return !test.is_data && !test.plain().is(Binary, "=="); };
    const auto has_an_effect = [](const Node& part) {
        return part.is(Call) || part.is(Assignment) || part.is_any(Unary, {"++", "--"});
    };
    return ends_at_once(node, syntax) && (is_a_bound(node.test()) || node.test().has(has_an_effect))
               ? std::nullopt
               : any_typo_in(node, syntax);
}

void propose_mended_typos(Suspect& suspect) {
    for (const Node* const function : suspect.functions)
        for (const Node& node : function->all())
            if (const std::optional<SourceFault> fault = any_typo_in(node, *suspect.syntax); fault && fault->change)
                suspect.propose(fault->change->cause, fault->change->explanation, fault->change->fix.description,
                                fault->change->fix.edits, true);
}

} // namespace threadmap
