#include "run/gpu/engine.hpp"

#include "run/cpu/engine.hpp"

#include "run/cpu/contents.hpp"
#include "run/gpu/instrument.hpp"
#include "run/gpu/recording.hpp"
#include "run/gpu/rehearsal.hpp"
#include "run/record/cpu_plane.hpp"
#include "run/record/loop_budget.hpp"

#include <fmt/format.h>

#include <chrono>
#include <list>
#include <mutex>

namespace threadmap::gpu {
namespace {

constexpr std::size_t remembered_modules = 16;
/// A thread that loops longer is first tried on the CPU.
constexpr u64 first_loop_budget = 1 << 16;
constexpr u64 stack_bytes_for_recursion = 32 << 10;

/// For a run that is not started, or not finished, as it would never end.
Record record_of_faults(const Plan& plan, std::vector<Fault> faults) {
    Record record{.faults = std::move(faults), .ended_early = true, .why_not_on_gpu = "it would never end on the GPU"};
    for (const Array& array : plan.arrays)
        record.arrays.push_back({std::make_shared<CpuPlane>(array.cells()), std::make_shared<CpuPlane>(array.cells()),
                                 array.space == Space::Shared ? nullptr : std::make_shared<cpu::CpuContents>(array)});
    return record;
}

bool is_a_plain_array(const Array& array) {
    return array.segments == 1 && (array.is_internal || array.even_cell_size() != 0);
}

std::string why_a_warp_left(const Fault& deadlock) {
    return deadlock.address == outside_own_mask ? "a lane is missing from its own mask"
                                                : "lanes of one warp wait at different barriers";
}

/// Only the CPU can tell what a warp that had to leave would have done.
Record record_on_the_cpu(const std::shared_ptr<const Plan>& plan, const Fault& deadlock, const RunLimits& limits,
                         Progress& progress) {
    Record record = cpu::run(plan, limits, progress);
    record.why_not_on_gpu = why_a_warp_left(deadlock);
    if (record.faults.empty() && deadlock.address != outside_own_mask)
        throw Refusal(record.why_not_on_gpu + ", which only the CPU engine can record");
    return record;
}

Record judged_by_the_cpu(const std::shared_ptr<const Plan>& plan, const RunLimits& limits, Progress& progress) {
    Record record = cpu::run(plan, limits, progress);
    record.why_not_on_gpu = "only the CPU can tell whether so long a loop ends";
    return record;
}

} // namespace

struct Engine::State {
    /// Sizes are not in the code, so one module serves while the kernel and its variables' addresses stay.
    struct Loaded {
        std::shared_ptr<const Compiled> code;
        int kernel = 0;
        std::vector<u64> addresses;
        std::shared_ptr<const LoadedKernel> instrumented;
        double spare_slots_a_thread = 0; ///< in its last run
    };

    RecorderCompiler compiler;
    std::shared_ptr<Device> device;
    std::mutex mutex;
    std::map<std::pair<bool, recorder::Variant>, RecorderCode> recorders; ///< by whether all arrays are plain
    std::optional<Module> totals;
    std::list<Loaded> loaded;

    Loaded& load(const Plan& plan, int kernel, recorder::Variant variant, const RunLimits& limits, Progress& progress) {
        std::vector<u64> addresses = plan.variable_addresses;
        const bool is_plain = variant == recorder::LiveOnly || std::ranges::all_of(plan.arrays, is_a_plain_array);
        addresses.insert(addresses.end(), {plan.grid_workspace, limits.call_depth, is_plain ? 1U : 0U, variant,
                                           is_worth_pasting(plan) ? 1U : 0U});
        const auto found = std::ranges::find_if(loaded, [&](const Loaded& l) {
            return l.code == plan.code && l.kernel == kernel && l.addresses == addresses;
        });
        if (found != loaded.end()) return *found;
        cpu::require_supported(plan); // every analysis replays on the CPU
        const RecorderCode& recorder =
            recorders.try_emplace({is_plain, variant}, compiler, variant, is_plain, progress).first->second;
        if (!totals) totals.emplace(compile_totals(compiler, progress));
        const int function = plan.code->kernels[kernel].function;
        if (CallGraph(*plan.code, function).recurses())
            CUDA_CALL(cuCtxSetLimit, CU_LIMIT_STACK_SIZE,
                      stack_bytes_for_recursion + CallGraph(*plan.code, function).stack_bytes(limits.call_depth));
        if (loaded.size() == remembered_modules) loaded.pop_back();
        const bool loops = can_loop(*plan.code, function);
        // A full block allows 64. Without loops a kernel mostly waits for memory, so more threads at once gain more.
        Module module(instrument(plan, function, recorder, limits), recorder.library(), loops ? 64 : 40);
        return loaded.emplace_front(
            plan.code, kernel, addresses,
            std::make_shared<LoadedKernel>(std::move(module), loops, may_wait_for_a_block(*plan.code, function)));
    }

    Kernels load_all(const Plan& plan, recorder::Variant variant, const RunLimits& limits, Progress& progress) {
        Kernels kernels;
        for (const Launch& launch : plan.launches)
            if (!kernels.contains(launch.kernel))
                kernels[launch.kernel] = load(plan, launch.kernel, variant, limits, progress).instrumented;
        return kernels;
    }

    /// Gives `run` a Recording and its kernels. What the GPU refuses, for want of room as a rule, is left to the CPU.
    template <typename Result, typename Run>
    Result survey(const Plan& plan, recorder::Variant variant, const RunLimits& limits, Progress& progress,
                  const Run& run) {
        const std::scoped_lock lock(mutex);
        try {
            device->enter();
            const Kernels kernels = load_all(plan, variant, limits, progress);
            Recording recording(device, plan, variant, limits, starting_contents(device, plan));
            return run(recording, kernels);
        } catch (const Refusal&) {
            return {};
        }
    }
};

Engine::Engine(RecorderCompiler compiler, SharedGlContext gl)
    : state_(std::make_shared<State>(std::move(compiler), std::make_shared<Device>(std::move(gl)))) {}

Engine::~Engine() {
    try {
        state_->device->enter();
    } catch (const Refusal&) {
        static const auto* const leaked =
            new (std::nothrow) std::shared_ptr(state_); // unloading would wait for the stuck kernel
        static_cast<void>(leaked);
    }
}

const DeviceInfo& Engine::info() const {
    return state_->device->info;
}

Record Engine::run(const std::shared_ptr<const Plan>& plan, const RunLimits& limits, Progress& progress) {
    if (plan->launches.empty()) {
        Record record = cpu::run(plan, limits, progress);
        record.backend = Backend::Cuda; // what ran unrecorded ran there
        return record;
    }
    if (std::ranges::any_of(plan->arrays, &Array::is_a_view)) {
        Record record = cpu::run(plan, limits, progress);
        record.why_not_on_gpu = "only the CPU records an array with strides";
        return record;
    }
    const std::scoped_lock lock(state_->mutex);
    state_->device->enter();
    const recorder::Variant variant = variant_for(*plan);
    const Kernels kernels = state_->load_all(*plan, variant, limits, progress);
    double& slots_a_thread =
        state_->load(*plan, plan->launches.front().kernel, variant, limits, progress).spare_slots_a_thread;
    if (std::vector<Fault> faults = rehearse_for_deadlock(*plan, progress); !faults.empty())
        return record_of_faults(*plan, std::move(faults));
    // Very many threads that wait on one cell would take hours to use up their budget.
    const bool may_wait_for_ever = first_blocks_wait_in_vain(*plan, progress);
    if (const Launch& first = plan->launches.front();
        may_wait_for_ever && (first.threads() <= cpu::most_resident_threads ||
                              first.grid.volume() > state_->device->resident_blocks(first.block.volume())))
        if (Record record = judged_by_the_cpu(plan, limits, progress); record.ended_early) return record;

    u64 most_slots = 0;
    for (const Array& array : plan->arrays) most_slots += 6 * ceil_div(array.cells(), page_cells);
    const auto threads = static_cast<double>(plan->threads() + 1);
    u64 spare_slots = std::max(Recording::likely_spare_slots(*plan),
                               std::min(most_slots, static_cast<u64>(slots_a_thread * threads * 1.1)));
    const u64 whole_budget = loop_budget_of(*plan, limits);
    for (u64 budget = std::min(whole_budget, first_loop_budget);;) {
        const auto start = std::chrono::steady_clock::now();
        Recording::require_room(*state_->device, *plan, spare_slots);
        RunLimits of_this_try = limits;
        of_this_try.loop_budget = budget;
        Recording recording(state_->device, *plan, variant, of_this_try, starting_contents(state_->device, *plan));
        recording.run(kernels, *state_->totals, spare_slots, progress);
        // Once the pool is full, pages share a slot and seem to repeat, so the wish is too high.
        if (recording.spare_slots_wanted() > spare_slots) {
            spare_slots = recording.spare_slots_wanted() + 64;
            continue;
        }
        slots_a_thread = static_cast<double>(recording.spare_slots_wanted()) / threads;
        Record record = recording.record();
        record.milliseconds =
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
        if (const auto left = std::ranges::find(record.faults, Fault::Kind::Deadlock, &Fault::kind);
            left != record.faults.end())
            return record_on_the_cpu(plan, *left, limits, progress);
        if (would_have_died(*plan, record.faults))
            std::erase_if(record.faults, [](const Fault& fault) { return fault.kind == Fault::Kind::LoopBudget; });
        const auto long_loop = std::ranges::find(record.faults, Fault::Kind::LoopBudget, &Fault::kind);
        if (long_loop == record.faults.end() || (budget == whole_budget && limits.loop_budget)) return record;
        if (budget == whole_budget || may_wait_for_ever) return judged_by_the_cpu(plan, limits, progress);
        if (std::vector<Fault> faults = rehearse_long_loop(*plan, long_loop->thread, limits, progress);
            !faults.empty()) {
            record.faults = std::move(faults);
            return record;
        }
        budget = whole_budget;
    }
}

Screening Engine::screen(const Plan& plan, const std::vector<bool>& watched, const RunLimits& limits,
                         Progress& progress) {
    u64 blocks = 1;
    for (const Launch& launch : plan.launches) {
        if (!launch.order.first_beside.empty()) return {}; // a stamp remembers one launch
        blocks += launch.threads() / std::max<u64>(launch.block.volume(), 1);
    }
    if (blocks >> recorder::block_bits != 0) return {};
    return state_->survey<Screening>(
        plan, recorder::Screen, limits, progress,
        [&](Recording& recording, const Kernels& kernels) { return recording.screen(kernels, watched, progress); });
}

std::optional<CostCounts> Engine::count_costs(const Plan& optimized, const RunLimits& limits, Progress& progress) {
    if (std::ranges::any_of(optimized.arrays, [](const Array& array) { return array.segments > 1; })) return {};
    return state_->survey<std::optional<CostCounts>>(
        optimized, recorder::Count, limits, progress,
        [&](Recording& recording, const Kernels& kernels) { return recording.count_costs(kernels, progress); });
}

LiveEngine::LiveEngine(const Engine& engine, const Plan& plan, const RunLimits& limits, Progress& progress)
    : engine_(engine.state_), plan_(plan), limits_(limits), progress_(progress) {}

void LiveEngine::take_new_arrays() {
    engine_->device->enter();
    while (contents_.size() < plan_.arrays.size()) {
        const Array& array = plan_.arrays[contents_.size()];
        contents_.push_back(array.space == Space::Shared ? nullptr
                                                         : std::make_shared<DeviceContents>(engine_->device, array));
    }
}

void LiveEngine::write(u32 array, u64 byte_offset, std::span<const u8> bytes) {
    const std::scoped_lock lock(engine_->mutex);
    take_new_arrays();
    if (contents_[array]) contents_[array]->write(byte_offset, bytes);
}

void LiveEngine::read(u32 array, u64 byte_offset, std::span<u8> out) {
    const std::scoped_lock lock(engine_->mutex);
    take_new_arrays();
    CUDA_CALL(cuStreamSynchronize, engine_->device->stream);
    if (contents_[array]) contents_[array]->read(byte_offset, out);
}

void LiveEngine::release(u32 array) {
    const std::scoped_lock lock(engine_->mutex);
    take_new_arrays();
    contents_[array].reset();
}

bool LiveEngine::needs_the_cpu() {
    const Launch& launch = plan_.launches.front();
    const auto [entry, is_new] = needs_the_cpu_.try_emplace({launch.kernel, launch.block.volume()});
    if (is_new) entry->second = would_stop_a_gpu(plan_, progress_);
    return entry->second;
}

Effects LiveEngine::run() {
    const std::scoped_lock lock(engine_->mutex);
    take_new_arrays();
    const int kernel = plan_.launches.front().kernel;
    std::shared_ptr<const LoadedKernel>& loaded = kernels_[kernel];
    if (!loaded) loaded = engine_->load(plan_, kernel, recorder::LiveOnly, limits_, progress_).instrumented;
    Effects effects =
        Recording(engine_->device, plan_, recorder::LiveOnly, limits_, contents_).run_live(*loaded, progress_);
    // The rehearsal saw only two blocks, and the arrays have changed by now.
    for (const Fault& fault : effects.faults)
        if (fault.kind == Fault::Kind::Deadlock)
            throw Refusal(
                fmt::format("at line {}, {}, which only --backend cpu can run", fault.line, why_a_warp_left(fault)));
    return effects;
}

} // namespace threadmap::gpu
