// Threads with no data of their own, which their block or warp needs all the same.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/guarding.hpp"
#include "judge/diagnose/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;

/// What holds for a thread that has data.
struct Presence {
    const Node* index = nullptr;
    std::string test;
};

bool differs_in_a_block(const Node& node) {
    return (node.terms & ~block_terms) != 0;
}

/// Empty unless it is `i < n`, or several such with `&&`; or, for a test that turns threads away, the opposite.
std::vector<Presence> presences_in(const Suspect& suspect, const Node& test, bool turns_away) {
    std::vector<Presence> presences;
    const std::string strict = turns_away ? ">=" : "<", loose = turns_away ? ">" : "<=";
    for (const Node* const each : operands_of(test.plain(), {turns_away ? "||" : "&&"})) {
        const Node& part = each->plain();
        if (!part.is_any(Binary, {strict, loose}) || !part[0].is(Name) || !part[0].is_index()) return {};
        presences.push_back({part[0].declaration, fmt::format("{} {} {}", part[0].name, part.name == loose ? "<=" : "<",
                                                              suspect.text_of(part[1]))});
    }
    return presences;
}

/// Each statement gets only the tests of what it uses, as a thread outside the output may still load a part of a tile.
/// Unset if something would be done that nothing keeps these threads from.
std::optional<std::vector<TextEdit>> guards_for(const Suspect& suspect, const NodeTest& is_concerned,
                                                const std::vector<Presence>& presences) {
    std::vector<TextEdit> edits;
    for (const Statement& statement : suspect.statements) {
        const Node& node = *statement.node;
        const Node& work = node.is(If) ? node.test() : node;
        if (!is_concerned(node) || node.is_loop() || waits_for_others(work)) continue;
        std::vector<std::string> tests;
        for (const auto& [index, test] : presences) {
            const auto is_the_index = [&](const Node& part) { return part.is(Name) && part.declaration == index; };
            const auto reaches_by_it = [&](const Node& part) {
                return is_an_access(part) && address_of(part).comes_from(is_the_index);
            };
            if (work.has(reaches_by_it) || (is_a_fill(suspect, node) && comes_from(node[0][1], is_the_index)))
                tests.push_back(test);
        }
        if (!tests.empty())
            std::ranges::copy(guarding(suspect, node, join(tests, " && ")), std::back_inserter(edits));
        else if (statement.has([](const Node& part) { return part.is(Call) && part.name.starts_with("atomic"); }) &&
                 !node.around(of_kind(If)))
            return std::nullopt;
    }
    return edits;
}

void propose_staying(Suspect& suspect, const Node& exit) {
    const Node& way = exit.body().is(Block) && exit.body().children.size() == 1 ? exit.body()[0] : exit.body();
    const auto comes_later = [&](const Node& node) { return &node > &exit.all().back() && exit.parent->holds(node); };
    const std::vector<Presence> presences = presences_in(suspect, exit.test(), true);
    if (exit[2] || !Names{"return;", "break;", "continue;"}.contains(suspect.text_of(way)) || presences.empty() ||
        !differs_in_a_block(exit.test()) || std::ranges::none_of(exit.parent->children, [&](const Node* step) {
            return comes_later(*step) && waits_for_others(*step);
        }))
        return;
    std::optional<std::vector<TextEdit>> edits = guards_for(suspect, comes_later, presences);
    if (!edits) return;
    edits->push_back(suspect.removal(exit));
    suspect.propose(
        Cause::EarlyExit,
        fmt::format("Some threads leave on line {}, and the others still count on them after it.", exit.line),
        "Let every thread stay, and guard the accesses", *edits, true);
}

/// The first step of a guarded body that all threads must take: it waits for others, fills a tile, or declares what
/// such a step uses. Null if none waits.
const Node* first_common_step(const Suspect& suspect, const Node& body) {
    const Node* first = nullptr;
    for (const Node* const step : std::views::reverse(body.children)) {
        const auto is_used_later = [&](const Node* variable) {
            return !variable->uses.empty() && variable->uses.back() > first;
        };
        if (waits_for_others(*step) ||
            (first != nullptr &&
             (step->is(Declarations) ? std::ranges::any_of(step->children, is_used_later) : is_a_fill(suspect, *step))))
            first = step;
    }
    return first;
}

/// The threads that the branch turned away would otherwise bring an older value to a reduction of that variable.
std::string neutral_else(const Suspect& suspect, const Node& body, const Node& first_common) {
    std::string stores;
    for (const Node* const step : body.children) {
        const Node* const variable =
            step < &first_common && (*step)[0].is(Assignment, "=") ? variable_set_by((*step)[0]) : nullptr;
        if (variable != nullptr && !body.holds(*variable) &&
            std::ranges::any_of(changes_of(*variable),
                                [&](const Node* change) { return change > &first_common && body.holds(*change); }))
            stores += fmt::format(" {} = {};", variable->name, neutral_value(suspect, *variable));
    }
    return stores.empty() ? "" : " else {" + stores + " }";
}

void propose_an_earlier_end(Suspect& suspect, const Node& branch) {
    const Node& body = branch.body();
    const std::vector<Presence> presences = presences_in(suspect, branch.test(), false);
    if (branch[2] || !body.is(Block) || branch.is_lone_body() || presences.empty() ||
        !differs_in_a_block(branch.test()))
        return;
    const Node* const first = first_common_step(suspect, body);
    if (first == nullptr || !body.span.holds(first->span)) return;
    const Span common{first->span.begin, body.children.back()->span.end};
    std::optional<std::vector<TextEdit>> guards =
        guards_for(suspect, [&](const Node& node) { return &node >= first && body.holds(node); }, presences);
    if (!guards) return;
    for (TextEdit& edit : *guards) {
        if (edit.offset < common.begin || edit.offset > common.end) return;
        edit.offset -= common.begin;
    }
    const std::string line = suspect.new_line(branch);
    const std::string text =
        replace_all(apply_edits(suspect.syntax->text_of(common), *guards), suspect.new_line(*first), line);
    const Node& kept = first->beside(-1);
    suspect.propose(
        Cause::BarrierInBranch,
        fmt::format("Only the threads that pass the test on line {} reach line {}, which counts on them all.",
                    branch.line, first->line),
        fmt::format("Let every thread go on from line {}, and guard the accesses", first->line),
        {kept
             ? replacing({kept.span.end, body.span.end}, line + "}" + neutral_else(suspect, body, *first) + line + text)
             : replacing(branch.span, text)},
        true);
}

void propose_equal_turns(Suspect& suspect, const Node& loop) {
    const Node& test = loop.test();
    if (!test.is(Binary, "<") || !test[0].is(Name) || !test[0].is_index() || test[1].terms != 0 ||
        (test[0].terms & ~block_terms) != thread_term(0) || !waits_for_others(loop.body()))
        return;
    std::optional<std::vector<TextEdit>> edits =
        guards_for(suspect, [&](const Node& node) { return loop.body().holds(node); },
                   {{test[0].declaration, suspect.text_of(test)}});
    if (!edits) return;
    edits->push_back(after(test[0], " - threadIdx.x"));
    suspect.propose(
        Cause::EarlyExit,
        fmt::format("Some threads go round the loop on line {} once less than the others, who wait for them in it.",
                    loop.line),
        "Let the whole block take every turn, and guard the accesses", *edits, true);
}

} // namespace

void propose_no_early_exits(Suspect& suspect) {
    for (const Statement& statement : suspect.statements) {
        if (statement.node->is(If)) propose_staying(suspect, *statement.node);
        if (statement.node->is(If)) propose_an_earlier_end(suspect, *statement.node);
        if (statement.node->is(For) || statement.node->is(While)) propose_equal_turns(suspect, *statement.node);
    }
}

void propose_neutral_cells(Suspect& suspect) {
    const auto loads = [&](const Node& node) {
        return node.is(Assignment, "=") && is_a_fill(suspect, *node.parent) && !node[1].has(named(node[0].root().name));
    };
    const Nodes fills = suspect.where(loads);
    std::vector<TextEdit> edits;
    for (const Node* const fill : fills) {
        const Node& cell = (*fill)[0];
        const Node& branch = fill->around(of_kind(If));
        const auto is_of_the_same_tile = [&](const Node* other) { return (*other)[0].root().name == cell.root().name; };
        const auto is_an_upper_bound = [](const Node* test) { return test->plain().is(Binary, "<"); };
        // A cell that is only passed on would bring the made-up value into the result.
        const Nodes reads = suspect.where([&](const Node& node) {
            return is_an_access(node) && !is_stored_to(node) && node.root().name == cell.root().name;
        });
        if (reads.size() == 1 && reads.front()->user().is(Assignment, "=")) continue;
        // A tile that is loaded in parts has a halo, and what that holds is for the author to say.
        const bool has_a_halo = std::ranges::count_if(fills, is_of_the_same_tile) > 1;
        const auto pads_with_zeros = [&](const Node* other) {
            const Node& value = (*other)[1].plain();
            return other == fill || !is_of_the_same_tile(other) || (value.is(Choice) && is_zero(suspect, value[2]));
        };
        if (branch && !branch[2] && differs_in_a_block(branch.test()) &&
            std::ranges::all_of(operands_of(branch.test(), {"&&"}), is_an_upper_bound) &&
            (!has_a_halo || (!(*fill)[1].plain().is(Choice) && std::ranges::all_of(fills, pads_with_zeros))))
            std::ranges::copy(
                suspect.insertion(branch, fmt::format("{} = {};", suspect.text_of(cell), neutral_value(suspect, cell)),
                                  ""),
                std::back_inserter(edits));
    }
    suspect.propose(Cause::UnsetTile,
                    "A thread with no data to load leaves its cell of the tile unset, and others use it.",
                    "Give those cells a value that changes nothing", edits, true);
}

} // namespace threadmap
