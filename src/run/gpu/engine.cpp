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

} // namespace

struct Engine::State {
    /// Sizes are not in the code, so one module serves while the kernel and its variables' addresses stay.
    struct Loaded {
        std::shared_ptr<const Compiled> code;
        int kernel = 0;
        std::vector<u64> addresses;
        std::shared_ptr<const Module> module;
        double spare_slots_a_thread = 0; ///< in its last run
    };

    RecorderCompiler compiler;
    std::shared_ptr<Device> device;
    std::mutex mutex;
    std::map<std::pair<bool, recorder::Variant>, std::string> recorders; ///< by whether all arrays are plain
    std::optional<Module> totals;
    std::list<Loaded> loaded;

    Loaded& load(const Plan& plan, int kernel, recorder::Variant variant, const RunLimits& limits, Progress& progress) {
        std::vector<u64> addresses = plan.variable_addresses;
        const bool is_plain = variant == recorder::LiveOnly || std::ranges::all_of(plan.arrays, [](const Array& array) {
                                  return array.segments == 1 && (array.is_internal || array.even_cell_size() != 0);
                              });
        addresses.insert(addresses.end(), {plan.grid_workspace, limits.call_depth, is_plain ? 1U : 0U, variant});
        const auto found = std::ranges::find_if(loaded, [&](const Loaded& l) {
            return l.code == plan.code && l.kernel == kernel && l.addresses == addresses;
        });
        if (found != loaded.end()) return *found;
        cpu::require_supported(plan); // every analysis replays on the CPU
        std::string& recorder = recorders[{is_plain, variant}];
        if (recorder.empty()) recorder = compile_recorder(compiler, "recorder.cu", progress, is_plain, variant);
        if (!totals) totals.emplace(ptx_header(0) + compile_recorder(compiler, "totals.cu", progress));
        const int function = plan.code->kernels[kernel].function;
        if (CallGraph(*plan.code, function).recurses())
            CUDA_CALL(cuCtxSetLimit, CU_LIMIT_STACK_SIZE,
                      stack_bytes_for_recursion + CallGraph(*plan.code, function).stack_bytes(limits.call_depth));
        if (loaded.size() == remembered_modules) loaded.pop_back();
        return loaded.emplace_front(plan.code, kernel, addresses,
                                    std::make_shared<Module>(instrument(plan, function, recorder, limits)));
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
    const std::scoped_lock lock(state_->mutex);
    state_->device->enter();
    const recorder::Variant variant = variant_for(*plan);
    std::map<int, std::shared_ptr<const Module>> kernels;
    for (const Launch& launch : plan->launches)
        if (!kernels.contains(launch.kernel))
            kernels[launch.kernel] = state_->load(*plan, launch.kernel, variant, limits, progress).module;
    double& slots_a_thread =
        state_->load(*plan, plan->launches.front().kernel, variant, limits, progress).spare_slots_a_thread;
    if (std::vector<Fault> faults = rehearse_for_deadlock(*plan, progress); !faults.empty())
        return record_of_faults(*plan, std::move(faults));

    u64 most_slots = 0;
    for (const Array& array : plan->arrays) most_slots += 6 * ceil_div(array.cells(), page_cells);
    const auto threads = static_cast<double>(plan->threads() + 1);
    u64 spare_slots = std::max(Recording::likely_spare_slots(*plan),
                               std::min(most_slots, static_cast<u64>(slots_a_thread * threads * 1.1)));
    const u64 whole_budget = loop_budget_of(*plan, limits.loop_budget);
    for (u64 budget = std::min(whole_budget, first_loop_budget);;) {
        const auto start = std::chrono::steady_clock::now();
        Recording recording(state_->device, *plan, spare_slots);
        recording.run(kernels, *state_->totals, budget, progress);
        // Once the pool is full, pages share a slot and seem to repeat, so the wish is too high.
        if (recording.spare_slots_wanted() > spare_slots) {
            spare_slots = recording.spare_slots_wanted() + 64;
            continue;
        }
        slots_a_thread = static_cast<double>(recording.spare_slots_wanted()) / threads;
        Record record = recording.record(limits);
        record.milliseconds =
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
        if (const auto left = std::ranges::find(record.faults, Fault::Kind::Deadlock, &Fault::kind);
            left != record.faults.end())
            return record_on_the_cpu(plan, *left, limits, progress);
        if (would_have_died(*plan, record.faults))
            std::erase_if(record.faults, [](const Fault& fault) { return fault.kind == Fault::Kind::LoopBudget; });
        const auto long_loop = std::ranges::find(record.faults, Fault::Kind::LoopBudget, &Fault::kind);
        if (long_loop == record.faults.end() || budget == whole_budget) return record;
        if (std::vector<Fault> faults = rehearse_long_loop(*plan, long_loop->thread, limits, progress);
            !faults.empty()) {
            record.faults = std::move(faults);
            return record;
        }
        budget = whole_budget;
    }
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
    std::shared_ptr<const Module>& module = kernels_[kernel];
    if (!module) module = engine_->load(plan_, kernel, recorder::LiveOnly, limits_, progress_).module;
    Effects effects = Recording(engine_->device, plan_, contents_)
                          .run_live(*module, loop_budget_of(plan_, limits_.loop_budget), progress_);
    // The rehearsal saw only two blocks, and the arrays have changed by now.
    for (const Fault& fault : effects.faults)
        if (fault.kind == Fault::Kind::Deadlock)
            throw Refusal(
                fmt::format("at line {}, {}, which only --backend cpu can run", fault.line, why_a_warp_left(fault)));
    return effects;
}

} // namespace threadmap::gpu
