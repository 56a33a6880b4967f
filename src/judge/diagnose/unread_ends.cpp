// A kernel that is told an input's length, and stops far short of it.
#include "code/syntax/addresses.hpp"
#include "judge/analysis/severities.hpp"
#include "judge/analysis/verdict.hpp"
#include "judge/diagnose/unread_data.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum FindingKind;

/// As in a search, or a walk along a string.
bool is_read_as_the_data_say(const Suspect& suspect, u32 input) {
    using enum Node::Kind;
    const Nodes reads = suspect.accesses_to(input, 0);
    const auto is_data = [](const Node* amount) { return amount->is_data; };
    return reads.empty() ||
           std::ranges::any_of(
               reads, [&](const Node* read) { return std::ranges::any_of(address_of(*read).amounts(), is_data); }) ||
           std::ranges::any_of(suspect.statements, [&](const Statement& statement) {
               const Node& head = *statement.node;
               return (head.is_loop() || head.is(If)) && head.test().is_data &&
                      (head.is_loop() || head.has(of_kind(Return)) || head.has(of_kind(OtherStatement)) ||
                       std::ranges::any_of(
                           reads, [&](const Node* read) { return head.holds(*read) && !head.test().holds(*read); }));
           });
}

/// The parameter that gives the only kernel an input's whole length; null if there is none, or another may ask for
/// less.
const Slot* length_given_for(const Suspect& suspect, const Array& input) {
    const Slot* length = nullptr;
    for (const Launch& launch : suspect.plan.launches) {
        if (launch.kernel != suspect.launch.kernel) return nullptr;
        for (const Slot& slot : suspect.slots) {
            if (!slot.is_integer()) continue;
            if (slot.bits_in(launch.arguments) != input.elements()) return nullptr;
            length = &slot;
        }
    }
    return length;
}

/// By `n / 2`, `in[i / 2]` or the like.
bool means_to_read_less(const Suspect& suspect, u32 input, const Slot& length) {
    using enum Node::Kind;
    const auto narrows = [](const Node& node) { return node.is_any(Binary, {"/", "%", ">>", "&"}); };
    return suspect.has([&](const Node& use) {
        return use.is(Name, length.name) && !use.user().is_any(Binary, {"<", "<=", ">", ">="});
    }) || std::ranges::any_of(suspect.accesses_to(input, 0),
                              [&](const Node* read) { return address_of(*read).comes_from(narrows); });
}

} // namespace

void blame_unread_ends(Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    std::vector<Finding>& findings = outcome.analysis.findings;
    if (!plan.program || !std::ranges::contains(findings, UnreadInput, &Finding::kind) ||
        outcome.analysis.has_errors() || plan.program->devices > 1 ||
        global_writes(plan, *outcome.record).accesses == 0)
        return;
    const Suspect suspect(outcome);
    for (Finding& finding : findings) {
        if (finding.kind != UnreadInput || !finding.array || !finding.cell) continue;
        const Array& input = plan.arrays[*finding.array];
        const Slot* const length = length_given_for(suspect, input);
        if (length == nullptr || input.goes_unseen || *finding.cell + finding.count != input.cells() ||
            finding.count * 4 < input.cells() || is_read_as_the_data_say(suspect, *finding.array) ||
            means_to_read_less(suspect, *finding.array, *length))
            continue;
        finding.severity = Severity::Error;
        finding.message += fmt::format(" The kernel is given {} = {}, which asks for them all.", length->name,
                                       grouped(input.elements()));
    }
    set_severities(plan, outcome.job.allow, {}, findings);
    std::ranges::stable_partition(findings, &Finding::is_error);
    if (outcome.analysis.has_errors())
        outcome.analysis.verdict = verdict_of(plan, *outcome.record, {}, outcome.analysis);
}

} // namespace threadmap
