#include "run/cpu/engine.hpp"

#include "run/cpu/block.hpp"
#include "run/cpu/survey.hpp"
#include "run/record/loop_budget.hpp"

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <chrono>

namespace threadmap::cpu {
namespace {

using NextBlock = std::optional<std::pair<u64, bool>>;

/// Workers take this many threads at a time, so that they seldom meet on a page of the record.
constexpr u64 threads_a_batch = 1 << 15;

class Programs {
public:
    Programs(const Plan& plan, DecodeOptions options) {
        for (const Launch& launch : plan.launches)
            if (!decoded_.contains(launch.kernel))
                decoded_.emplace(launch.kernel, decode(plan, plan.code->kernels[launch.kernel].function, options));
    }
    const Program& of(const Launch& launch) const { return decoded_.at(launch.kernel); }

private:
    std::map<int, Program> decoded_;
};

/// If every thread writes a cell of its own, as most do.
void require_room(const Plan& plan) {
    u64 needed = 0;
    for (const Array& array : plan.arrays)
        if (!array.is_read_only)
            needed = std::max(needed, std::min(array.cells(), plan.threads()) *
                                          (sizeof(u64) + array.bytes() / std::max<u64>(array.cells(), 1)));
    if (needed > usable_memory())
        throw Refusal("this run needs about " + byte_size(needed) + " of memory, and there is " +
                          byte_size(usable_memory()),
                      "Try smaller sizes.");
}

/// A program mostly fills what it allocates, unless that is more than this machine has.
Storage live_storage(const Array& array) {
    return {array, false, array.bytes() <= usable_memory() / 8 ? array.cells() : 0};
}

/// A core for each of `notes`, and as many observers or none. Only a run that records goes on when they have seen
/// enough.
void run_launch(Machine& machine, const Program& program, u32 index, std::vector<Notes>& notes,
                std::span<Observer* const> observers = {}) {
    const Launch& launch = machine.plan.launches[index];
    const u64 blocks = launch.grid.volume();
    const u64 batch = std::clamp<u64>(blocks / (8 * notes.size()), 1, ceil_div(threads_a_batch, launch.block.volume()));
    std::atomic<u64> next_batch = 0;
    const auto work = [&](u64 core) {
        Notes& own = notes[core];
        Interpreter interpreter{machine, program, index,
                                launch,  own,     observers.empty() ? observers : observers.subspan(core, 1)};
        u64 block = 0;
        u64 end = 0;
        try {
            run_blocks(interpreter, [&]() -> NextBlock {
                const bool is_observed = !observers.empty() && !observers[core]->has_seen_enough();
                if (block == end) {
                    if (!observers.empty() && !is_observed && !machine.records) next_batch = blocks;
                    block = std::min(next_batch.fetch_add(batch), blocks);
                    end = std::min(block + batch, blocks);
                    machine.progress.report(static_cast<double>(launch.first_thread + block * launch.block.volume()) /
                                            static_cast<double>(machine.plan.threads()));
                }
                return block == end ? std::nullopt : NextBlock({block++, is_observed});
            });
            own.reads.flush();
        } catch (...) {
            machine.has_ended = true;
            throw;
        }
    };
    // A small launch runs on one core, so that even a racy one gives the same picture every time.
    tbb::task_group helpers;
    for (u64 i = 1; i < std::min<u64>(notes.size(), blocks) && launch.threads() > machine.limits.threads_on_one_core;
         ++i)
        helpers.run([&, i] { work(i); });
    helpers.run_and_wait([&] { work(0); });
}

ArrayRecord record_of(const Storage& storage, u32 index, const std::vector<Notes>& notes) {
    if (!storage.writes)
        return {.writes = std::make_shared<CpuPlane>(0),
                .reads = std::make_shared<CpuPlane>(0),
                .contents = storage.contents};
    ArrayRecord record{storage.writes, storage.reads, storage.contents};
    const auto keep_first = [](std::optional<Clash>& kept, const std::optional<Clash>& other) {
        if (other && (!kept || other->second < kept->second)) kept = other;
    };
    for (const Notes& own : notes) {
        if (index >= own.tallies.size()) continue;
        const Tally& tally = own.tallies[index];
        add_strays(storage.writes->totals, tally.stray_writes);
        add_strays(storage.reads->totals, tally.stray_reads);
        record.has_plain_writes |= tally.record.has_plain_writes;
        record.has_atomic_writes |= tally.record.has_atomic_writes;
        keep_first(record.clash_across_blocks, tally.record.clash_across_blocks);
        keep_first(record.clash_within_block, tally.record.clash_within_block);
    }
    storage.writes->add_up();
    storage.reads->add_up();
    return record;
}

} // namespace

Record run(const std::shared_ptr<const Plan>& plan, const RunLimits& limits, Progress& progress) {
    return run_and_survey(plan, {}, limits, progress);
}

Record run_and_survey(const std::shared_ptr<const Plan>& plan, std::span<Observer* const> observers,
                      const RunLimits& limits, Progress& progress) {
    const Programs programs(*plan, {.keeps_branches = false});
    require_room(*plan);
    const auto start = std::chrono::steady_clock::now();
    Machine machine(*plan, true, limits, progress);
    machine.shows_values = false;
    std::vector<Notes> notes(survey_cores());
    for (u32 i = 0; i < plan->launches.size() && !machine.has_ended; ++i) {
        progress.throw_if_cancelled();
        machine.apply(plan->launches[i].before);
        if (plan->launches[i].threads() == 0) continue;
        for (Observer* const observer : observers) observer->begin_launch(i);
        run_launch(machine, programs.of(plan->launches[i]), i, notes, observers);
    }
    machine.apply(plan->after);

    Record record{.ended_early = machine.has_ended};
    for (u32 i = 0; i < plan->arrays.size(); ++i) record.arrays.push_back(record_of(machine.arrays[i], i, notes));
    for (Notes& own : notes) {
        for (Fault& fault : own.faults) add_fault(record.faults, std::move(fault));
        std::ranges::move(own.printed, std::back_inserter(record.printed));
        record.prints_left_out += own.prints_left_out;
    }
    settle_prints(record, limits);
    record.milliseconds = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return record;
}

std::vector<Fault> replay(const Plan& plan, std::span<Observer* const> observers, const ReplayOptions& options,
                          Progress& progress) {
    const Programs programs(plan,
                            {options.every_instruction, std::ranges::any_of(observers, &Observer::reads_variables),
                             options.follower != nullptr});
    Machine machine(plan, false, options.limits, progress);
    machine.follower = options.follower;
    machine.is_reversed = options.is_reversed;
    machine.limits.printed_bytes = 0;
    Notes notes;
    const auto has_seen_enough = [&] {
        return !observers.empty() && std::ranges::all_of(observers, &Observer::has_seen_enough);
    };
    for (u32 i = 0; i < plan.launches.size() && !machine.has_ended && !has_seen_enough(); ++i) {
        const Launch& launch = plan.launches[i];
        machine.apply(launch.before);
        if (launch.threads() == 0) continue;
        std::vector<BlockRun> runs =
            options.blocks ? options.blocks(i) : std::vector<BlockRun>{{0, launch.grid.volume()}};
        for (Observer* const observer : observers) observer->begin_launch(i);
        Interpreter interpreter{machine, programs.of(launch), i, launch, notes, observers};
        if (options.is_reversed) std::ranges::reverse(runs);
        auto run = runs.begin();
        run_blocks(interpreter, [&]() -> NextBlock {
            while (run != runs.end() && (run->begin >= run->end || run->role == BlockRole::Skip)) ++run;
            if (run == runs.end() || has_seen_enough()) return std::nullopt;
            return NextBlock({options.is_reversed ? --run->end : run->begin++, run->role == BlockRole::Observe});
        });
    }
    return notes.faults;
}

std::size_t survey_cores() {
    return tbb::this_task_arena::max_concurrency();
}

std::optional<std::vector<Fault>> survey(const Plan& plan, std::span<Observer* const> observers,
                                         const RunLimits& limits, Progress& progress) {
    const Programs programs(plan, {});
    Machine machine(plan, false, limits, progress);
    machine.shows_values = false;
    machine.limits.printed_bytes = 0;
    std::vector<Notes> notes(observers.size());
    for (u32 i = 0; i < plan.launches.size(); ++i) {
        progress.throw_if_cancelled();
        machine.apply(plan.launches[i].before);
        if (plan.launches[i].threads() == 0) continue;
        for (Observer* const observer : observers) observer->begin_launch(i);
        run_launch(machine, programs.of(plan.launches[i]), i, notes, observers);
        if (machine.has_ended || std::ranges::any_of(observers, &Observer::has_seen_enough)) return std::nullopt;
    }
    std::vector<Fault> faults;
    for (Notes& own : notes)
        for (Fault& fault : own.faults) add_fault(faults, std::move(fault));
    return faults;
}

void require_supported(const Plan& plan) {
    const Programs programs(plan, {});
}

struct LiveEngine::State {
    Machine machine;
    std::map<int, Program> programs;

    void take_new_arrays() {
        while (machine.arrays.size() < machine.plan.arrays.size())
            machine.arrays.push_back(live_storage(machine.plan.arrays[machine.arrays.size()]));
    }
};

LiveEngine::LiveEngine(const Plan& plan, const RunLimits& limits, Progress& progress)
    : state_(new State{Machine(plan, false, limits, progress)}) {}

LiveEngine::~LiveEngine() = default;

std::span<u8> LiveEngine::bytes_of(u32 array) {
    state_->take_new_arrays();
    const Storage& storage = state_->machine.arrays[array];
    return {storage.contents->at(0, storage.bytes), storage.bytes};
}

void LiveEngine::release(u32 array) {
    state_->take_new_arrays();
    state_->machine.arrays[array] = live_storage(state_->machine.plan.arrays[array]);
}

Effects LiveEngine::run() {
    state_->take_new_arrays();
    Machine& machine = state_->machine;
    const int kernel = machine.plan.launches.front().kernel;
    require_room(machine.plan);
    machine.has_ended = false;
    machine.loop_budget = loop_budget_of(machine.plan, machine.limits);
    if (!state_->programs.contains(kernel))
        state_->programs.emplace(
            kernel, decode(machine.plan, machine.plan.code->kernels[kernel].function, {.keeps_branches = false}));
    std::vector<Notes> notes(tbb::this_task_arena::max_concurrency());
    run_launch(machine, state_->programs.at(kernel), 0, notes);

    Effects effects{.ended_early = machine.has_ended};
    std::map<u32, Effects::Use> uses;
    for (Notes& own : notes) {
        for (Fault& fault : own.faults) add_fault(effects.faults, std::move(fault));
        for (const PrintedText& printed : own.printed) effects.printed += printed.text;
        for (u32 i = 0; i < own.tallies.size(); ++i) {
            const Tally& tally = own.tallies[i];
            const bool writes = tally.record.has_plain_writes || tally.record.has_atomic_writes;
            if (!tally.is_read && !writes) continue;
            Effects::Use& use = uses.try_emplace(i, i).first->second;
            use.reads |= tally.is_read;
            use.writes |= writes;
            add_strays(use.strays, tally.stray_reads);
            add_strays(use.strays, tally.stray_writes);
        }
    }
    for (const auto& [array, use] : uses) effects.uses.push_back(use);
    return effects;
}

} // namespace threadmap::cpu
