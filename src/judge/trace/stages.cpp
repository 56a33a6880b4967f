#include "judge/trace/stages.hpp"

#include "code/ptx/marks.hpp"

#include <map>

namespace threadmap {
namespace {

using Kind = StageStep::Kind;

constexpr std::size_t most_fills = 256;

class PipelineWatcher final : public cpu::Observer {
public:
    PipelineWatcher(const Plan& plan, const std::vector<u32>& arrays) : plan_(plan), arrays_(arrays) {}

    void barrier(u32 /*launch*/, u64 /*block*/, std::span<const cpu::LaneMask> arrived, int line) override {
        ++interval_;
        for (std::size_t warp = 0; warp < arrived.size(); ++warp)
            if (arrived[warp] != 0) warps_[warp].interval = interval_;
        if (!is_full()) events_.push_back({Kind::Barrier, line});
    }

    void copy_step(const cpu::WarpStep& step) override {
        Warp& warp = warps_[step.warp];
        const ptx::Instruction& instruction = *step.instruction;
        if (instruction.has("commit_group")) return void(++warp.group);
        if (instruction.has(ptx::mark::signalled)) {
            ++warp.group;
            warp.signals = true;
            return;
        }
        const s64 left = instruction.operands.empty() ? -1 : instruction.operands[0].value;
        std::erase_if(warp.pending, [&](const auto& fill) {
            if (fill.second + left >= warp.group) return false;
            note(Kind::Wait, step.line, fill.first);
            return true;
        });
    }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        if (plan_.arrays[access.array].space != Space::Shared || access.lanes == access.strays) return;
        Warp& warp = warps_[step.warp];
        const std::pair place(access.array, access.offsets[std::countr_zero(access.lanes)]);
        if (access.kind == cpu::AccessKind::Atomic) {
            if (!std::exchange(warp.signals, false)) return;
            for (const auto& [fill, group] : std::exchange(warp.pending, {})) signalled_[place].insert(fill);
        } else if (step.instruction->has(ptx::mark::awaits)) {
            for (const u32 fill : std::exchange(signalled_[place], {})) note(Kind::Wait, step.line, fill);
        } else if (std::ranges::contains(arrays_, access.array)) {
            access.kind == cpu::AccessKind::Write ? fill(step, access) : read(step, access);
        }
    }

    Pipeline pipeline() const {
        // Cells belong together if the same fills, and so the same history, have reached them.
        std::map<u32, Stage> by_history;
        for (const auto& [array, cells] : cells_)
            for (s64 cell = 0; cell < std::ssize(cells); ++cell)
                if (cells[cell] != 0) by_history.try_emplace(cells[cell], array, cell).first->second.last_cell = cell;
        std::vector<std::pair<u32, Stage>> ordered(by_history.begin(), by_history.end());
        std::erase_if(ordered, [&](const auto& entry) { return !is_ever_read(entry.first); });
        std::ranges::sort(ordered, {},
                          [](const auto& entry) { return std::pair(entry.second.array, entry.second.first_cell); });
        Pipeline whole{.is_cut_short = is_full()};
        std::vector<std::set<u32>> pasts;
        for (const auto& [history, stage] : ordered) {
            whole.stages.push_back(stage);
            pasts.emplace_back();
            for (u32 past = history; past != 0; past = histories_[past].earlier) pasts.back().insert(past);
        }
        for (const Event& event : events_) {
            StageStep step{event.kind, event.line};
            for (u32 i = 0; i < pasts.size(); ++i)
                if (std::ranges::any_of(pasts[i], [&](u32 past) {
                        return event.kind == Kind::Read ? past == event.subject
                                                        : histories_[past].fill == event.subject;
                    }))
                    step.stages.insert(i);
            if (step.kind == Kind::Barrier) step.stages.clear();
            if (step.kind == Kind::Barrier || !step.stages.empty()) add_step(whole, step);
        }
        return whole;
    }

private:
    struct Warp {
        u32 interval = 0; ///< as of the last barrier that it came to
        u32 group = 0;
        bool signals = false;       ///< its next atomic is on the mbarrier of its copies
        std::map<u32, s64> pending; ///< fills, with their groups
    };
    struct History {
        u32 earlier = 0;
        u32 fill = 0;
    };
    struct Event {
        Kind kind = Kind::Copy;
        int line = 0;
        u32 subject = 0; ///< a fill, or of a read, a history
    };

    bool is_full() const { return fills_.size() >= most_fills; }

    /// The words of an mbarrier are stored, and then only awaited.
    bool is_ever_read(u32 history) const {
        for (; history != 0; history = histories_[history].earlier)
            if (read_.contains(history) || copies_.contains(histories_[history].fill)) return true;
        return false;
    }

    /// Steps of one kind share a column, unless they concern different stages of one array at different times.
    static void add_step(Pipeline& whole, const StageStep& step) {
        if (whole.steps.empty() || whole.steps.back().kind != step.kind) return whole.steps.push_back(step);
        std::set<u32>& known = whole.steps.back().stages;
        const bool is_another_turn = step.kind == Kind::Copy && std::ranges::any_of(known, [&](u32 stage) {
                                         return whole.stages[stage].array == whole.stages[*step.stages.begin()].array;
                                     });
        if (is_another_turn) return whole.steps.push_back(step);
        known.insert(step.stages.begin(), step.stages.end());
    }

    void note(Kind kind, int line, u32 subject) {
        if (!is_full() && noted_.emplace(kind, subject, kind == Kind::Read ? interval_ : 0).second)
            events_.push_back({kind, line, subject});
    }

    template <typename Visit> void each_history(const cpu::Access& access, Visit visit) {
        const Array& array = plan_.arrays[access.array];
        std::vector<u32>& cells = cells_[access.array];
        cells.resize(array.cells());
        for (const u32 lane : cpu::each_lane(access.lanes & ~access.strays))
            each_cell(array, access.offsets[lane], access.bytes, [&](s64 cell, u8 /*bytes*/) { visit(cells[cell]); });
    }

    void fill(const cpu::WarpStep& step, const cpu::Access& access) {
        const bool is_a_copy = step.instruction->has(ptx::mark::in_flight);
        Warp& warp = warps_[step.warp];
        const std::tuple key(access.array, warp.interval, is_a_copy ? s64{warp.group} : -1);
        if (is_full() && !fills_.contains(key)) return;
        const u32 fill = fills_.try_emplace(key, fills_.size() + 1).first->second;
        if (is_a_copy) warp.pending[*copies_.insert(fill).first] = warp.group;
        note(is_a_copy ? Kind::Copy : Kind::Store, step.line, fill);
        each_history(access, [&](u32& history) {
            if (histories_[history].fill == fill) return;
            const auto [entry, is_new] = next_histories_.try_emplace({history, fill}, histories_.size());
            if (is_new) histories_.push_back({history, fill});
            history = entry->second;
        });
    }

    void read(const cpu::WarpStep& step, const cpu::Access& access) {
        each_history(access, [&, last = 0U](u32 history) mutable {
            if (history == 0 || std::exchange(last, history) == history) return;
            read_.insert(history);
            note(Kind::Read, step.line, history);
        });
    }

    const Plan& plan_;
    const std::vector<u32>& arrays_;
    u32 interval_ = 0;
    std::array<Warp, warp_size> warps_;
    std::map<std::tuple<u32, u32, s64>, u32> fills_; ///< by array, interval and group
    std::set<u32> copies_;
    std::map<std::pair<u32, s64>, std::set<u32>> signalled_; ///< the fills that each mbarrier stands for
    std::map<u32, std::vector<u32>> cells_;                  ///< the history of each
    std::vector<History> histories_{1};
    std::map<std::pair<u32, u32>, u32> next_histories_;
    std::set<u32> read_;
    std::set<std::tuple<Kind, u32, u32>> noted_;
    std::vector<Event> events_;
};

} // namespace

Pipeline pipeline_of(const Plan& plan, const Record& record, ThreadId thread, const std::vector<u32>& arrays,
                     Progress& progress) {
    PipelineWatcher watcher(plan, arrays);
    blocks_in_their_setting(plan, record, {thread}).replay(plan, {&watcher}, {}, progress);
    return watcher.pipeline();
}

} // namespace threadmap
