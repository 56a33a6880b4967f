// A Device's launches: which of them the plan gets, and what the program sees of each.
#include "run/launch/limits.hpp"
#include "run/launch/variables.hpp"
#include "run/program/device.hpp"
#include "run/program/overrides.hpp"
#include "run/record/loop_budget.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace threadmap {
namespace {

/// In threads. Repeats are recorded while the whole run is this small.
constexpr u64 work_of_a_small_run = 1 << 20;
constexpr u64 cost_of_a_loop = 64;
/// The driver takes longer to compile a kernel than the CPU takes to run this many threads of it.
constexpr u64 threads_of_a_small_launch = 4096;
/// A GPU maps memory in large pages, so it lets a near miss pass.
constexpr s64 bytes_to_an_unmapped_page = s64{1} << 26U;

bool has_a_loop(const Compiled& code, int kernel) {
    for (const int function : ptx::reach_of(code.module, code.kernels[kernel].function).functions)
        for (int i = 0; const ptx::Instruction& instruction : code.module.functions[function].body)
            if (jumps_back(instruction, i++)) return true;
    return false;
}

u64 hash_of_shape(const Launch& launch) {
    return hash_of({static_cast<u64>(launch.kernel), launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x,
                    launch.block.y, launch.block.z, launch.dynamic_shared_bytes,
                    launch.most_dynamic_shared_bytes.value_or(0), launch.device});
}

u64 call_of(const Launch& launch) {
    u64 hash = hash_of_shape(launch);
    for (const std::vector<u8>& argument : launch.arguments) hash = hash_of(argument, hash);
    return hash;
}

} // namespace

/// An address counts as the place that allocated its array, its size and the offset, so that a loop which allocates
/// anew in each round is seen to repeat itself. Two pointers into one array are told from two into different ones.
LaunchKey Device::key_of(const Launch& launch) const {
    u64 hash = hash_of_shape(launch);
    std::vector<u32> arrays;
    for (std::vector<u8> argument : launch.arguments) {
        for (std::size_t at = 0; at + sizeof(u64) <= argument.size(); at += sizeof(u64)) {
            const u64 address = load_bits(Scalar::Pointer, &argument[at]);
            const u32 array = plan_.array_at(address);
            const Allocation* const allocation = memory_.allocation_of(array);
            if (allocation == nullptr || address - plan_.arrays[array].base > plan_.arrays[array].bytes()) continue;
            arrays.push_back(array);
            const u64 first_use = std::ranges::find(arrays, array) - arrays.begin();
            store_bits(Scalar::Pointer,
                       hash_of({static_cast<u64>(allocation->site), plan_.arrays[array].bytes(),
                                address - plan_.arrays[array].base, first_use}),
                       &argument[at]);
        }
        hash = hash_of(argument, hash);
    }
    return {call_of(launch), hash, std::move(arrays), launch.threads()};
}

bool Device::is_worth_recording(const Launch& launch, u64 form) {
    const u64 threads = std::clamp<u64>(launch.threads(), warp_size, work_of_a_small_run + 1);
    const u64 work = threads * (kernel_facts_.at(launch.kernel).second ? cost_of_a_loop : 1);
    if (recorded_forms_.contains(form) && recorded_work_ + work > work_of_a_small_run) return false;
    if (!history_.has_room_for_a_launch()) return false;
    recorded_work_ += work;
    recorded_forms_.insert(form);
    return true;
}

Effects Device::run(const Launch& launch, bool is_recorded, const LaunchKey& key) {
    std::optional<Repeats::Repeat> repeat = reads_a_clock_ ? std::nullopt : repeats_.recall(key);
    if (!repeat)
        repeat = repeats_.run(key, [&] {
            return memory_.launch(setup_.runs_small_launches_on_cpu && launch.threads() <= threads_of_a_small_launch);
        });
    const bool is_counted = !is_recorded && recorded_forms_.contains(key.form);
    if (is_counted)
        ++(repeat->has_the_same_input || repeat->is_idle ? history_.exact_repeats : history_.repeats_on_other_data);

    for (const Effects::Use& use : repeat->effects.uses) {
        const Array& array = plan_.arrays[use.array];
        if (!use.writes || array.space == Space::Shared || is_recorded || repeat->is_idle) continue;
        history_.note_unrecorded_write(use.array, {0, array.bytes()});
        // An exact repeat writes the cells that the recorded launch did.
        history_.uses[use.array].has_unrecorded_writes |=
            !is_counted || !repeat->has_the_same_input || !history_.uses[use.array].is_in_a_recorded_launch;
    }
    return std::move(repeat->effects);
}

void Device::note_uses(const Effects& effects, bool is_recorded) {
    history_.flow.note_launch(effects);
    for (const Effects::Use& touched : effects.uses) {
        if (memory_.is_shared_with_host(touched.array)) history_.flow.note_seen(touched.array);
        ArrayUse& use = history_.uses[touched.array];
        use.is_read_by_a_kernel |= touched.reads;
        use.is_in_a_recorded_launch |= is_recorded;
        use.result_replaced_at.reset();
        use.unread_result_of = touched.writes ? std::optional(site_) : std::nullopt;
        if (use.launches_at_free && !use.used_after_free_at) use.used_after_free_at = site_;
    }
}

wire::Failure Device::note_faults(const Effects& effects, const std::string& kernel) {
    using enum wire::Failure;
    wire::Failure failure = None;
    const auto note = [&](HostFault::Kind kind, wire::Failure result, const char* what, std::optional<u32> array = {}) {
        history_.add_fault({kind, site_, array, fmt::format("This launch of {} {}.", kernel, what)});
        failure = failure == None ? result : failure;
    };
    for (const Fault& fault : effects.faults) {
        switch (fault.kind) {
        case Fault::Kind::WildRead:
        case Fault::Kind::WildWrite:
            note(HostFault::Kind::OutOfBounds, IllegalAddress, "uses an address that is in no array");
            break;
        case Fault::Kind::LocalOutOfBounds:
            note(HostFault::Kind::OutOfBounds, None, "indexes outside its local variables");
            break;
        case Fault::Kind::Misaligned:
            note(HostFault::Kind::Misaligned, MisalignedAddress, "uses a misaligned address");
            break;
        case Fault::Kind::Assertion:
            note(HostFault::Kind::Assertion, fault.text.empty() ? Trap : Assertion, "fails an assertion");
            break;
        case Fault::Kind::BarrierDivergence: break;
        default:
            if (fault.loop != Fault::Loop::WaitsInVain || failure == None)
                note(HostFault::Kind::EndlessKernel, None, "does not end");
        }
    }
    for (const Effects::Use& use : effects.uses) {
        if (use.strays.strays == 0 || history_.uses[use.array].launches_at_free) continue;
        const bool is_far = strays_beyond(plan_.arrays[use.array], use.strays, bytes_to_an_unmapped_page);
        const bool has_run_away = effects.ended_early && effects.faults.empty();
        note(HostFault::Kind::OutOfBounds, is_far || has_run_away ? IllegalAddress : None, "goes outside an array",
             use.array);
    }
    return failure;
}

Device::Launched Device::launch(Launch launch) {
    Launched all = launch_alone(std::move(launch));
    while (std::optional<Launch> child = children_.next()) {
        if (is_stuck_ || all.failure != wire::Failure::None) continue;
        const Launched launched = launch_alone(std::move(*child));
        all.failure = launched.failure;
        all.printed += launched.printed;
    }
    return all;
}

Device::Launched Device::launch_alone(Launch launch) {
    const Compiled& code = *plan_.code;
    const Kernel& kernel = code.kernels[launch.kernel];
    const bool is_chosen = !kernel.is_of_a_library && is_named(kernel, setup_.spec.kernel);
    launch.line = site_;
    launch.device = device_;
    if (is_chosen && !launch.is_from_a_kernel) override_launch(plan_, launch, setup_.spec, setup_.set_in_main);
    const auto [facts, is_new] = kernel_facts_.try_emplace(launch.kernel);
    if (is_new) facts->second = {static_shared_bytes(code, launch.kernel), has_a_loop(code, launch.kernel)};
    launch.refusal = why_cuda_refuses(code, launch, facts->second.first);
    plan_.launches = {launch};
    if (is_new) add_variables(plan_, {});

    swap_variables(device_);
    for (const std::vector<u8>& argument : launch.arguments) memory_.note_addresses_in(argument);
    memory_.take_host_changes();

    const LaunchKey key = key_of(launch);
    ProgramStep step{.kind = ProgramStep::Kind::Launch, .line = site_, .device = device_, .kernel = kernel.name};
    if (is_chosen && is_worth_recording(launch, key.form)) step.launch = history_.record(launch);
    history_.library_launches += kernel.is_of_a_library ? 1 : 0;
    history_.launches_past_the_limits += is_chosen && !recorded_forms_.contains(key.form) ? 1 : 0;

    Launched launched{.is_refused = !launch.refusal.empty()};
    if (!launched.is_refused) {
        Effects effects;
        try {
            effects = run(launch, step.launch.has_value(), key);
        } catch (const Refusal&) {
            if (step.launch) history_.unrecord();
            throw;
        }
        note_uses(effects, step.launch.has_value());
        launched = {false, note_faults(effects, kernel.name), std::move(effects.printed)};
        for (const Effects::Use& use : effects.uses)
            if (const Array& array = plan_.arrays[use.array]; memory_.is_shared_with_host(use.array))
                launched.mapped_uses.push_back({array.base, array.bytes(), use.writes ? 1U : 0U});
        is_stuck_ = effects.ended_early && launched.failure == wire::Failure::None;
        children_.take_from(plan_, launch, [&](u32 array) { return memory_.last_known_bytes(array); });
    }
    ++history_.run.launches;
    history_.add_step(step);
    return launched;
}

} // namespace threadmap
