#include "judge/trace/block_course.hpp"

#include "judge/analysis/arithmetic.hpp"

#include <list>
#include <map>

namespace threadmap {
namespace {

constexpr std::size_t most_visits_a_warp = 2048;

class CourseWatcher final : public cpu::Observer {
public:
    CourseWatcher(const Plan& plan, ThreadId thread)
        : plan_(plan), chosen_(plan.place_of(thread)),
          warps_(ceil_div<u64>(plan.launches[chosen_.launch].block.volume(), warp_size)) {}

    bool reads_variables() const override { return true; }

    void instruction(const cpu::WarpStep& step) override {
        WarpState& warp = warps_[step.warp];
        // The jump that follows a test still has the test's line.
        const bool only_jumps = step.instruction->opcode == ptx::Opcode::Bra && !step.instruction->guard;
        // Nor is it of interest where lanes part inside a library's function.
        if (warp.is_full || only_jumps || !has_a_statement(step.instruction->line)) return;
        const LineVisit visit{step.line, step.lanes, static_cast<u32>(course_.barrier_lines.size())};
        const bool has_chosen = step.warp == chosen_.warp() && (step.lanes >> chosen_.lane() & 1U) != 0;
        // Lanes that meet again at the end of a line have nothing more to do there.
        if (!warp.visits.empty() && warp.visits.back().line == visit.line &&
            (warp.visits.back().lanes & ~visit.lanes) == 0 && warp.visits.back().interval == visit.interval)
            return;
        if (has_chosen) note_variables(step);
        warp.is_full = warp.visits.size() == most_visits_a_warp;
        if (warp.is_full) return;
        warp.visits.push_back(visit);
        warp.steps.push_back(step_for(warp, visit));
        if (has_chosen) awaiting_variables_ = &warp.steps.back()->step;
    }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        if (const WarpState& warp = warps_[step.warp]; !warp.is_full && !warp.steps.empty())
            add_touches(warp.steps.back()->step.touches, plan_, step, access);
    }

    void exit(const cpu::WarpStep& step) override {
        if (step.warp == chosen_.warp() && (step.lanes >> chosen_.lane() & 1U) != 0) note_variables(step);
    }

    void barrier(u32 /*launch*/, u64 /*block*/, std::span<const cpu::LaneMask> /*arrived*/, int line) override {
        course_.barrier_lines.push_back(line);
        known_.clear();
        for (WarpState& warp : warps_) warp.turns.clear();
    }

    BlockCourse finish() {
        u32 whole_steps = steps_.size();
        for (Entry& entry : steps_) {
            entry.number = course_.steps.size();
            course_.steps.push_back(std::move(entry.step));
        }
        for (WarpState& warp : warps_) {
            for (std::size_t i = 0; i < warp.visits.size(); ++i) warp.visits[i].step = warp.steps[i]->number;
            if (warp.is_full) whole_steps = std::min(whole_steps, warp.visits.back().step + 1);
            course_.is_cut_short |= warp.is_full;
            course_.warps.push_back(std::move(warp.visits));
        }
        course_.steps.resize(whole_steps);
        return std::move(course_);
    }

private:
    struct Entry {
        LineStep step;
        u32 number = 0;
    };
    using Place = std::list<Entry>::iterator;
    struct WarpState {
        std::vector<LineVisit> visits;
        std::vector<Place> steps; ///< one for each visit
        std::map<int, u32> turns; ///< how often it has come to each line in this interval
        bool is_full = false;
    };

    /// A kernel's heading and its closing braces have instructions too.
    bool has_a_statement(int line) {
        const auto [entry, is_new] = statements_.try_emplace(line);
        if (!is_new || line == 0) return entry->second;
        const std::string_view text = trim(line_text(plan_.source_of(line).text, line_within(line)));
        const bool is_a_heading = (text.contains("__global__") || text.contains("__device__")) && !text.contains(';');
        return entry->second = text.find_first_not_of("{}; \t") != std::string_view::npos && !is_a_heading;
    }

    /// The warps' n-th visits to a line are one step. One that only this warp makes follows its last.
    Place step_for(WarpState& warp, const LineVisit& visit) {
        const auto [known, is_new] = known_.try_emplace({visit.line, warp.turns[visit.line]++});
        if (!is_new) return known->second;
        const bool follows_own = !warp.steps.empty() && warp.steps.back()->step.interval == visit.interval;
        return known->second = steps_.insert(follows_own ? std::next(warp.steps.back()) : steps_.end(),
                                             {{visit.line, visit.interval}});
    }

    void note_variables(const cpu::WarpStep& step) {
        if (awaiting_variables_ != nullptr)
            std::exchange(awaiting_variables_, nullptr)->variables = variables_of(plan_, step, chosen_.lane());
    }

    const Plan& plan_;
    ThreadPlace chosen_;
    std::vector<WarpState> warps_;
    std::list<Entry> steps_;
    std::map<std::pair<int, u32>, Place> known_; ///< this interval's steps, by line and turn
    std::map<int, bool> statements_;
    LineStep* awaiting_variables_ = nullptr;
    BlockCourse course_;
};

} // namespace

std::optional<u32> BlockCourse::divergent_warp() const {
    for (u32 warp = 0; warp < warps.size(); ++warp)
        if (std::ranges::any_of(warps[warp],
                                [&](const LineVisit& visit) { return visit.lanes != warps[warp][0].lanes; }))
            return warp;
    return std::nullopt;
}

BlockCourse course_of(const Plan& plan, const Record& record, ThreadId thread, Progress& progress) {
    CourseWatcher watcher(plan, thread);
    const Sample sample = blocks_in_their_setting(plan, record, {thread});
    const std::array<cpu::Observer*, 1> observers{&watcher};
    cpu::replay(plan, observers, {.blocks = [&](u32 launch) { return sample.runs[launch]; }, .every_instruction = true},
                progress);
    return watcher.finish();
}

} // namespace threadmap
