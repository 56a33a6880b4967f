#include "judge/diagnose/symptom.hpp"

#include "judge/analysis/inspect.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

constexpr u32 most_accesses = 4096;

class Explainer {
public:
    Explainer(const Outcome& outcome, u32 array, Progress& progress)
        : plan_(*outcome.plan), record_(*outcome.record), array_(array), progress_(progress) {}

    std::vector<std::string> lines;

    /// Returns whether the thread touches the cell at its line. A line of 0 is any.
    bool add(const Witness& witness, s64 cell) {
        const CellHistory history = inspect_cell(
            plan_, record_, {array_, cell, plan_.place_of(witness.thread).block, most_accesses, witness.thread},
            progress_);
        const std::vector<CellAccess>& accesses = witness.writes ? history.writes : history.reads;
        const auto access = std::ranges::find_if(accesses, [&](const CellAccess& each) {
            return each.thread == witness.thread && (witness.line == 0 || each.line == witness.line);
        });
        if (access == accesses.end() || access->arithmetic.empty()) return false;
        std::vector<std::string> steps;
        for (const Arithmetic& step : access->arithmetic) steps.push_back(to_string(step));
        lines.push_back(fmt::format("{} {} {}:\n  {}", capitalised(thread_text(plan_, witness.thread)),
                                    witness.writes ? "writes" : "reads", cell_text(plan_.arrays[array_], cell),
                                    join(steps, "\n  ")));
        return true;
    }

    /// What the thread before it does at the same line.
    void add_neighbour_of(Witness witness) {
        if (witness.thread == plan_.launches[plan_.place_of(witness.thread).launch].first_thread) return;
        --witness.thread;
        const ThreadStory story = thread_story(plan_, record_, witness.thread, progress_, most_accesses);
        const auto last = std::ranges::find_last_if(story.accesses, [&](const CellAccess& each) {
            return each.array == array_ && each.line == witness.line && !each.is_stray &&
                   (each.kind != cpu::AccessKind::Read) == witness.writes;
        });
        if (!last.empty()) add(witness, last.front().cell);
    }

    void add_writer_of(s64 cell) {
        if (const Cell writes = record_.arrays[array_].writes->at(cell); writes.count > 0)
            add({writes.lowest, 0, true}, cell);
    }

private:
    const Plan& plan_;
    const Record& record_;
    u32 array_;
    Progress& progress_;
};

} // namespace

std::string arithmetic_behind(const Outcome& outcome, const Finding& finding, Progress& progress) {
    if (!finding.array || !finding.cell || outcome.record->ended_early) return {};
    Explainer explainer(outcome, *finding.array, progress);
    if (finding.kind == FindingKind::Gap && *finding.cell > 0) {
        explainer.add_writer_of(*finding.cell - 1);
        if (!explainer.lines.empty())
            explainer.lines.push_back(fmt::format("No thread arrives at the next cell, {}.",
                                                  cell_text(outcome.plan->arrays[*finding.array], *finding.cell)));
    }
    for (const Witness& witness : finding.witnesses)
        if (explainer.add(witness, *finding.cell) && finding.witnesses.size() == 1) explainer.add_neighbour_of(witness);
    return join(explainer.lines, "\n");
}

} // namespace threadmap
