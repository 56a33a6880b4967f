#include "judge/analysis/screening.hpp"

#include "code/module/compiled.hpp"
#include "code/ptx/marks.hpp"
#include "judge/analysis/copies_in_flight.hpp"
#include "judge/analysis/races.hpp"
#include "judge/analysis/sample.hpp"
#include "judge/analysis/shadows.hpp"
#include "judge/analysis/skipped_barriers.hpp"
#include "judge/analysis/warp_calls.hpp"
#include "run/cpu/engine.hpp"
#include "run/cpu/survey.hpp"

#include <deque>

namespace threadmap {
namespace {

/// A survey may do this many times the accesses of a replay, which takes in a 1024 x 1024 matrix multiply.
constexpr double work_of_a_survey = 1024;
constexpr u64 most_threads = u64{1} << 27U;
/// A smaller launch can mostly be replayed whole, and then needs no screening.
constexpr u64 fewest_threads_screened_at_once = 1 << 16;

/// A survey that ends early would leave such a kernel waiting, and a screening cannot tell what it orders.
bool synchronises_in_other_ways(const Plan& plan) {
    for (const ptx::Function& function : plan.code->module.functions)
        for (const ptx::Instruction& instruction : function.body)
            if (instruction.opcode == ptx::Opcode::Membar || instruction.opcode == ptx::Opcode::Fence ||
                instruction.has("volatile") || instruction.has("acquire") || counts_its_threads(instruction) ||
                (class_of(instruction.opcode) == ptx::OpcodeClass::Memory && instruction.has("cta")))
                return true;
    return false;
}

bool copies_asynchronously(const Plan& plan) {
    return plan.code->module.text.contains(ptx::mark::in_flight);
}

/// Of the earliest launch that may still be running beside this one.
ThreadId first_running_thread(const Plan& plan, u32 index) {
    const Launch& launch = plan.launches[index];
    for (u32 earlier = 0; earlier < index && !launch.order.first_beside.empty(); ++earlier)
        if (launch.may_run_beside(plan.launches[earlier])) return plan.launches[earlier].first_thread;
    return launch.first_thread;
}

/// For one core.
class Screener final : public cpu::Observer {
public:
    Screener(const Plan& plan, std::span<const std::unique_ptr<ArrayShadow>> arrays)
        : plan_(plan), arrays_(arrays), tiles_(plan.arrays.size()), warp_calls_(plan) {
        if (copies_asynchronously(plan)) copies_.emplace();
    }

    std::set<ThreadId> suspects;

    bool has_seen_enough() const override { return !suspects.empty(); }

    void begin_launch(u32 launch) override {
        launch_ = &plan_.launches[launch];
        first_running_ = first_running_thread(plan_, launch);
    }

    void begin_block(u32 launch, u64 block) override {
        first_thread_ = plan_.thread_at(launch, block, 0);
        if (std::exchange(is_in_a_block_, true)) suspect(first_thread_); // the last one waits for this
        clock_ = {};
        working_ = {};
        tiles_in_use_.clear();
        if (copies_) copies_.emplace();
    }

    void end_block(u32 /*launch*/, u64 /*block*/) override {
        is_in_a_block_ = false;
        if (copies_ && copies_->unawaited_product(plan_)) suspect(first_thread_);
    }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        if (has_seen_enough()) return;
        working_[step.warp] |= access.lanes;
        if (const std::unique_ptr<ArrayShadow>& shadow = arrays_[access.array]) {
            if (const std::optional<ThreadId> other =
                    shadow->access(step, access, first_running_, first_running_ == launch_->first_thread))
                suspects = {*other, step.first_thread};
        } else if (plan_.arrays[access.array].space == Space::Shared &&
                   (!tile(access.array).access(clock_, step.warp, access) ||
                    (copies_ && copies_->access(plan_, step, access, 0)))) {
            suspect(step.first_thread);
        }
    }

    void copy_step(const cpu::WarpStep& step) override {
        if (has_seen_enough() || !copies_) return;
        copies_->step(step, [&](const cpu::Access& landed, u16 /*site*/) {
            if (!tile(landed.array).access(clock_, step.warp, landed)) suspect(step.first_thread);
        });
    }

    void barrier(u32 /*launch*/, u64 /*block*/, std::span<const cpu::LaneMask> arrived, int /*line*/) override {
        for (std::size_t warp = 0; warp < arrived.size(); ++warp)
            if ((std::exchange(working_[warp], 0) & ~arrived[warp]) != 0) suspect(first_thread_);
        for (const u32 array : tiles_in_use_) tiles_[array].pass_barrier();
        clock_.last_barrier = tick();
    }

    void warp_call(const cpu::WarpStep& step, const cpu::WarpCall& call) override {
        if (has_seen_enough()) return;
        warp_calls_.warp_call(step, call);
        if (warp_calls_.reads_absent_lanes() || !warp_calls_.findings().empty()) return suspect(step.first_thread);
        const u64 lanes = std::min<u64>(launch_->block.volume() - u64{step.warp} * warp_size, warp_size);
        if (step.instruction->opcode != ptx::Opcode::Bar || (call.present & call.masks[0]) != (u64{1} << lanes) - 1 ||
            step.lanes != call.present)
            return;
        for (const u32 array : tiles_in_use_) tiles_[array].settle_reads(clock_);
        clock_.last_warp_sync[step.warp] = tick();
    }

private:
    void suspect(ThreadId thread) {
        if (suspects.empty()) suspects = {thread};
    }

    u32 tick() {
        if (clock_.now == BlockClock::latest) suspect(first_thread_);
        return ++clock_.now;
    }

    TileShadow& tile(u32 index) {
        if (!std::ranges::contains(tiles_in_use_, index)) {
            const Array& array = plan_.arrays[index];
            tiles_[index].start(array, array.is_dynamic ? launch_->dynamic_shared_bytes : array.bytes());
            tiles_in_use_.push_back(index);
        }
        return tiles_[index];
    }

    const Plan& plan_;
    std::span<const std::unique_ptr<ArrayShadow>> arrays_; ///< null for those that need no watching
    std::vector<TileShadow> tiles_;                        ///< by array
    WarpCallChecker warp_calls_;
    std::optional<CopiesInFlight> copies_;
    const Launch* launch_ = nullptr;
    ThreadId first_running_ = 0;

    bool is_in_a_block_ = false;
    ThreadId first_thread_ = 0;
    BlockClock clock_;
    std::array<cpu::LaneMask, warp_size> working_{}; ///< since the last barrier
    std::vector<u32> tiles_in_use_;
};

struct Screeners {
    Screeners(const Plan& plan, std::span<const std::unique_ptr<ArrayShadow>> arrays) : observers(cpu::survey_cores()) {
        for (cpu::Observer*& observer : observers) observer = &each.emplace_back(plan, arrays);
    }

    std::deque<Screener> each;
    std::vector<cpu::Observer*> observers;
};

bool needs_a_shadow(const Plan& plan, const Record& record, u32 array) {
    return plan.arrays[array].space != Space::Shared && !is_free_of_races(plan, record, array);
}

} // namespace

bool can_survey(const Plan& plan, const Record& record, u64 replay_budget) {
    u64 bytes = 0;
    for (u32 i = 0; i < plan.arrays.size(); ++i) {
        const ArrayRecord& seen = record.arrays[i];
        if (seen.writes->totals.touched + seen.reads->totals.touched > 0) bytes += plan.arrays[i].bytes();
        if (needs_a_shadow(plan, record, i)) bytes += ArrayShadow::bytes_for(plan.arrays[i]);
    }
    return !record.ended_early && plan.threads() <= most_threads && bytes <= usable_memory() / 3 &&
           work_of(plan, record) <= work_of_a_survey * static_cast<double>(replay_budget) &&
           !synchronises_in_other_ways(plan);
}

Surveyor* gpu_for_a_survey(const Plan& plan, const Record& record, const AnalysisOptions& options) {
    const bool is_large = work_of(plan, record) > static_cast<double>(options.replay_budget);
    return is_large && !record.ended_early && !synchronises_in_other_ways(plan) ? options.gpu : nullptr;
}

Screening screen(const Plan& plan, const Record& record, const AnalysisOptions& options, Progress& progress) {
    std::vector<bool> watched(plan.arrays.size());
    for (u32 i = 0; i < plan.arrays.size(); ++i) watched[i] = needs_a_shadow(plan, record, i);
    if (options.are_blocks_clear && !std::ranges::contains(watched, true)) return {.is_clear = true};
    Screening screening;
    // The GPU follows neither copies in flight, nor which lanes come to a matrix instruction.
    if (Surveyor* const gpu = gpu_for_a_survey(plan, record, options);
        gpu != nullptr && !plan.code->module.text.contains(ptx::mark::prefix))
        screening = gpu->screen(plan, watched, options.limits, progress);
    return screening.is_clear || !can_survey(plan, record, options.replay_budget)
               ? screening
               : screen_on_the_cpu(plan, record, options.limits, progress);
}

ScreenedRecord run_and_screen(const std::shared_ptr<const Plan>& plan, const RunLimits& limits, Progress& progress) {
    if (plan->threads() < fewest_threads_screened_at_once || synchronises_in_other_ways(*plan) ||
        !std::ranges::contains(plan->arrays, Space::Shared, &Array::space))
        return {cpu::run(plan, limits, progress)};
    const std::vector<std::unique_ptr<ArrayShadow>> none(plan->arrays.size());
    const Screeners screeners(*plan, none);
    Record record = cpu::run_and_survey(plan, screeners.observers, limits, progress);
    const bool is_whole = !record.ended_early && record.faults.empty();
    return {std::move(record), is_whole && std::ranges::none_of(screeners.each, &Screener::has_seen_enough)};
}

Screening screen_on_the_cpu(const Plan& plan, const Record& record, const RunLimits& limits, Progress& progress) {
    std::vector<std::unique_ptr<ArrayShadow>> arrays(plan.arrays.size());
    for (u32 i = 0; i < plan.arrays.size(); ++i)
        if (needs_a_shadow(plan, record, i)) arrays[i] = std::make_unique<ArrayShadow>(plan.arrays[i]);
    const Screeners screeners(plan, arrays);
    const std::optional<std::vector<Fault>> faults = cpu::survey(plan, screeners.observers, limits, progress);

    Screening screening;
    for (const Screener& screener : screeners.each)
        if (screener.has_seen_enough() &&
            (screening.suspects.empty() || *screener.suspects.rbegin() < *screening.suspects.rbegin()))
            screening.suspects = screener.suspects;
    for (const Fault& fault : faults.value_or(std::vector<Fault>()))
        if (fault.kind == Fault::Kind::BarrierDivergence) screening.suspects.insert(fault.thread);
    screening.is_clear = faults && screening.suspects.empty();
    return screening;
}

} // namespace threadmap
