// Barriers that are missing.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

constexpr std::size_t most_places = 14;
constexpr std::size_t most_paired_places = 7;

struct BarrierPlace {
    /// Outside every branch is best, as all threads must reach it.
    int branches = 0;
    int line = 0;
    std::vector<TextEdit> edits;
};

bool has_a_barrier(const Node& block, const Node& statement) {
    return block.holds(statement) &&
           std::ranges::any_of(block.children, [](const Node* step) { return (*step)[0].is(Call, "__syncthreads"); });
}

/// A barrier there would divide the block, if not with this run's contents then with others. Threads that a plain guard
/// turns away only leave, and a branch that has a barrier of its own is already meant for the whole block.
bool is_in_a_dividing_branch(const Node& statement) {
    const auto divides = [](const Node& node) { return node.is(Subscript) || node.is_any(Binary, {"==", "%"}); };
    return static_cast<bool>(statement.around([&](const Node& outer) {
        const bool has_another_side =
            outer[2] || (outer.parent != nullptr && outer.parent->is(If) && (*outer.parent)[2] == outer);
        return outer.is(If) && (outer.test().terms & ~block_terms) != 0 &&
               (outer.test().has(divides) || (has_another_side && !has_a_barrier(outer.body(), statement)));
    }));
}

/// After each statement that holds one of the racing lines, or calls a function that does.
std::vector<BarrierPlace> barrier_places(const Suspect& suspect, const std::set<int>& lines) {
    const auto leads_there = [&](const Node& node) {
        return node.is(Call) && node.declaration != nullptr && node.declaration->spans_any(lines);
    };
    std::vector<BarrierPlace> places;
    for (const Node* const function : suspect.functions)
        for (const Node* const statement : function->find(&Node::is_statement)) {
            const bool is_last =
                function->role == Node::Role::Kernel && statement->parent->parent == function && !statement->beside(1);
            if (statement->is(Block) || statement->statement() != *statement || is_last ||
                suspect.text_of(*statement) == ";" || (!statement->spans_any(lines) && !statement->has(leads_there)) ||
                is_in_a_dividing_branch(*statement))
                continue;
            BarrierPlace place{.line = statement->last_line,
                               .edits = suspect.insertion(*statement, "", "__syncthreads();")};
            for (const Node* outer = statement->parent; outer != function; outer = outer->parent)
                place.branches += outer->is(If) ? 1 : 0;
            places.push_back(std::move(place));
        }
    std::ranges::stable_sort(places, {}, &BarrierPlace::branches);
    places.resize(std::min(places.size(), most_places));
    return places;
}

/// Of a statement that reads a neighbour's cell and writes its own, or of an `if` that holds only that.
std::string in_two_steps(const Suspect& suspect, const Node& whole, std::string_view barrier, std::string_view space) {
    const Node& step = *(whole.is(If) ? whole.body() : whole).find(of_kind(Assignment)).front();
    std::string value = suspect.text_of(step[1]), write = suspect.text_of(step[0]) + " " + step.name;
    if (whole.is(If)) {
        value = fmt::format("({}) ? {} : 0", suspect.text_of(whole.test()), value);
        write = suspect.syntax->text_of(whole.mark) + " " + write;
    }
    return fmt::format("auto next = {2};{0}{1}{0}{3} next;{0}{1}", space, barrier, value, write);
}

std::vector<TextEdit> split_at_a_barrier(const Suspect& suspect, const Node& statement) {
    const Node& step = statement[0];
    if (!statement.is(Evaluation) || !step.is_any(Assignment, {"=", "+="}) || !step[1].has(of_kind(Subscript)))
        return {};
    const Node& whole = statement.lone_test() ? statement.lone_test() : statement;
    if (is_in_a_dividing_branch(whole)) return {};
    const std::string steps = in_two_steps(suspect, whole, "__syncthreads();", suspect.new_line(whole));
    return {replacing(whole.span, whole.is_lone_body() ? "{ " + steps + " }" : steps)};
}

/// A barrier between two stores only settles which value is lost, unless one clears the cell or the other updates it.
bool only_overwrites(const Suspect& suspect) {
    const auto has_a_read = [](const Finding& finding) {
        return finding.kind == FindingKind::Race && !std::ranges::all_of(finding.witnesses, &Witness::writes);
    };
    const std::set<int> lines = suspect.racing_lines();
    const Nodes stores = suspect.where([&](const Node& node) {
        return node.is(Assignment, "=") && variable_set_by(node) == nullptr && node[1].terms != 0 &&
               !node[1].has(named(node[0].root().name));
    });
    const auto stores_a_result = [&](int line) {
        return std::ranges::any_of(stores, [&](const Node* store) { return store->spans_line(line); });
    };
    const auto is_read_there = [&](const Node* access) { return !is_stored_to(*access) && access->spans_any(lines); };
    return std::ranges::none_of(suspect.outcome.analysis.findings, has_a_read) &&
           std::ranges::none_of(suspect.faulty_accesses({FindingKind::Race}), is_read_there) &&
           std::ranges::all_of(lines, stores_a_result);
}

/// All threads read one cell, and store there what they make of it. A barrier between would leave one update of them
/// all.
bool loses_updates(const Suspect& suspect, const Finding& race) {
    return std::ranges::any_of(suspect.accesses_to(*race.array, 0), [&](const Node* cell) {
        const auto is_the_cell = [&](const Node& node) { return suspect.text_of(node) == suspect.text_of(*cell); };
        const Node& store = cell->user();
        return cell->terms == 0 && cell->spans_any(suspect.racing_lines()) && store.is(Assignment, "=") &&
               store[0] == *cell && !store.around(of_kind(If)) && comes_from(store[1], is_the_cell);
    });
}

/// As in a tree of sums, where a cell that one thread updates is another's in the next turn.
bool updates_other_cells_each_turn(const Suspect& suspect, const Finding& race) {
    return std::ranges::any_of(suspect.accesses_to(*race.array, race.line), [](const Node* access) {
        const Node &store = access->user(), &index = (*access)[1], &loop = access->around(&Node::is_loop);
        const auto is_stepped = [&](const Node& use) {
            return use.is(Name) && use.terms == 0 && loop.has([&](const Node& node) {
                return use.declaration != nullptr && variable_set_by(node) == use.declaration;
            });
        };
        return access->is(Subscript) && store.is(Assignment) && store[0] == *access && index.is_index() &&
               store[1].has(named(access->root().name)) && comes_from(index, is_stepped);
    });
}

} // namespace

void propose_barriers(Suspect& suspect) {
    const Finding& race = *suspect.error(FindingKind::Race);
    const Witness& first = race.witnesses[0];
    const Witness& second = race.witnesses[1];
    const bool is_one_store = first.writes && second.writes && first.line == second.line;
    if (!suspect.racers_share_a_block() || (is_one_store && !updates_other_cells_each_turn(suspect, race)) ||
        only_overwrites(suspect) || loses_updates(suspect, race))
        return;
    const std::string why = fmt::format(
        "No barrier stands between the {} on line {} and another thread's {} on line {}, so either may come first.",
        first.writes ? "write" : "read", first.line, second.writes ? "write" : "read", second.line);
    const std::vector<BarrierPlace> places = barrier_places(suspect, suspect.racing_lines());
    const auto propose = [&](const std::vector<const BarrierPlace*>& chosen) {
        std::vector<TextEdit> edits;
        std::vector<std::string> lines;
        for (const BarrierPlace* const place : chosen) {
            edits.insert(edits.end(), place->edits.begin(), place->edits.end());
            lines.push_back(std::to_string(place->line));
        }
        suspect.propose(
            Cause::MissingBarrier, why,
            fmt::format("Add __syncthreads() after line{} {}", lines.size() > 1 ? "s" : "", join(lines, " and ")),
            edits);
    };
    std::vector<const BarrierPlace*> unbranched;
    for (const BarrierPlace& place : places)
        if (place.branches == places.front().branches) propose({unbranched.emplace_back(&place)});
    for (std::size_t a = 0; a < std::min(unbranched.size(), most_paired_places); ++a)
        for (std::size_t b = 0; b < a; ++b) propose({unbranched[b], unbranched[a]});
    propose(unbranched);
    // Only an array's first few races are findings.
    std::set<int> lines;
    for (const Node* const access : suspect.faulty_accesses({FindingKind::Race})) lines.insert(access->line);
    std::vector<TextEdit> everywhere;
    for (const BarrierPlace& place : barrier_places(suspect, lines))
        if (place.branches == 0 && place.edits.size() == 1) everywhere.push_back(place.edits.front());
    const std::size_t count = suspect.candidates.size();
    suspect.propose(Cause::MissingBarrier, why, "Add __syncthreads() between the steps", everywhere);
    if (suspect.candidates.size() > count) suspect.candidates.back().is_a_sum = true;
    for (const BarrierPlace& place : places) propose({&place});
    // No statement stands between a loop's test and its first step.
    for (const Statement& statement : suspect.statements)
        if (const Node& loop = *statement.node; loop.is(While) && loop.body().is(Block) && loop.body()[0] &&
                                                loop.test().spans_any({first.line, second.line}))
            suspect.propose(Cause::MissingBarrier, why, fmt::format("Add __syncthreads() after line {}", loop.line),
                            suspect.insertion(loop.body()[0], "__syncthreads();", ""));
    for (const Statement& statement : suspect.statements)
        if (statement.node->line == second.line)
            suspect.propose(Cause::MissingBarrier, why, "Read first, and write after __syncthreads()",
                            split_at_a_barrier(suspect, *statement.node));
}

void propose_barriers_for_one_warp(Suspect& suspect) {
    const auto is_for_the_first_warp = [](const Node* site) {
        return static_cast<bool>(site->around([&](const Node& outer) {
            const Node& test = outer.test();
            return outer.is(If) && outer.body().holds(*site) && test.is(Binary, "<") && test[0].is_index() &&
                   (test[0].terms & block_terms) == 0 && (test[1].equals(warp_size) || test[1].is(Name, "warpSize"));
        }));
    };
    std::vector<TextEdit> edits;
    for (const Node* const barrier : suspect.where(calling({"__syncthreads"}))) {
        const Nodes calls = barrier->function().role == Node::Role::Kernel ? Nodes() : calls_of(barrier->function());
        if (is_for_the_first_warp(barrier) || (!calls.empty() && std::ranges::all_of(calls, is_for_the_first_warp)))
            edits.push_back(replacing(barrier->span, "__syncwarp()"));
    }
    suspect.propose(Cause::BarrierInBranch,
                    "Only the first warp comes here, and __syncthreads() waits for the whole block.",
                    "Use __syncwarp()", edits, true);
}

void propose_warp_syncs(Suspect& suspect) {
    const Finding& race = *suspect.error(FindingKind::Race);
    const std::string& name = suspect.plan.arrays[*race.array].name;
    const auto warp_of = [&](const Witness& witness) {
        const ThreadPlace place = suspect.plan.place_of(witness.thread);
        return std::tuple(place.launch, place.block, place.warp());
    };
    if (warp_of(race.witnesses[0]) != warp_of(race.witnesses[1])) return;
    // Steps such as s[t] += s[t + 16], one after another with nothing between them.
    std::vector<TextEdit> edits;
    const Node* last = nullptr;
    for (const Statement& statement : suspect.statements) {
        const Node& node = *statement.node;
        const Node& step = node[0];
        if (!node.is(Evaluation) || !step.is_any(Assignment, {"=", "+="}) || !step[0].is(Subscript) ||
            !step[1].has(named(step[0].root().name)))
            continue;
        const Node& with_its_test = node.is_lone_body() && node.parent->is(If) ? *node.parent : node;
        const Node& earlier = with_its_test.beside(with_its_test.beside(-1)[0].is(Call, "__syncwarp") ? -2 : -1);
        if (&earlier != last && !std::ranges::contains(race.witnesses, node.line, &Witness::line)) continue;
        // All the lanes of a warp must reach its barrier.
        const Node& whole = node.lone_test().test().terms != 0 ? with_its_test : node;
        edits.push_back(replacing(whole.span, "{ " + in_two_steps(suspect, whole, "__syncwarp();", " ") + " }"));
        last = &with_its_test;
        if (const Node& wait = whole.beside(1); wait[0].is(Call, "__syncwarp")) edits.push_back(suspect.removal(wait));
    }
    if (edits.size() > 1)
        suspect.propose(
            Cause::MissingBarrier,
            fmt::format("The lanes of a warp need not run in step, so one may write {} before another has read it.",
                        name),
            "In each step, read first and write after __syncwarp()", edits);
}

} // namespace threadmap
