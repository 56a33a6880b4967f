#include "run/gpu/rehearsal.hpp"

#include "code/module/compiled.hpp"
#include "run/cpu/observer.hpp"

#include <set>

namespace threadmap::gpu {
namespace {

using ptx::Opcode;

constexpr u64 threads_rehearsed_whole = 1 << 16;
constexpr u64 short_loop_budget = 1 << 14;

template <typename Test> bool has_instruction(const Compiled& code, int kernel, const Test& test) {
    for (const int function : ptx::reach_of(code.module, kernel).functions)
        for (int i = 0; const ptx::Instruction& instruction : code.module.functions[function].body)
            if (test(instruction, i++)) return true;
    return false;
}

template <typename Test> bool has_instruction(const Plan& plan, const Test& test) {
    std::set<int> kernels;
    for (const Launch& launch : plan.launches) kernels.insert(plan.code->kernels[launch.kernel].function);
    return std::ranges::any_of(kernels, [&](int kernel) { return has_instruction(*plan.code, kernel, test); });
}

bool may_repeat(const ptx::Instruction& i, int index) {
    return i.opcode == Opcode::Call || jumps_back(i, index);
}

bool may_see_another_block(const ptx::Instruction& i, int /*index*/) {
    return i.opcode == Opcode::Atom || i.has("volatile") || i.has("acquire") || i.has("relaxed");
}

bool is_barrier(const ptx::Instruction& i) {
    return i.opcode == Opcode::Bar || i.opcode == Opcode::Barrier;
}

bool can_wait_for_ever(const ptx::Instruction& i, int /*index*/) {
    const bool is_syncthreads = !i.has("warp") && i.operands.size() == 1 &&
                                i.operands[0].kind == ptx::Operand::Kind::Integer && i.operands[0].value == 0;
    return class_of(i.opcode) == ptx::OpcodeClass::Warp || (is_barrier(i) && !is_syncthreads);
}

class OwnMasks final : public cpu::Observer {
public:
    bool leave_a_lane_out = false;

    void warp_call(const cpu::WarpStep& step, const cpu::WarpCall& call) override {
        for (const u32 lane : cpu::each_lane(step.lanes)) leave_a_lane_out |= (call.masks[lane] >> lane & 1U) == 0;
    }
};

std::vector<Fault> rehearse(const Plan& plan, const std::set<u64>& first_launch_blocks, std::optional<u64> loop_budget,
                            std::span<cpu::Observer* const> observers, Progress& progress) {
    const cpu::BlockRole role = observers.empty() ? cpu::BlockRole::Run : cpu::BlockRole::Observe;
    cpu::ReplayOptions options{.limits = {.loop_budget = loop_budget}};
    options.blocks = [&](u32 launch) {
        std::vector<cpu::BlockRun> runs;
        if (plan.threads() <= threads_rehearsed_whole)
            runs.push_back({0, plan.launches[launch].grid.volume(), role});
        else if (launch == 0)
            for (const u64 block : first_launch_blocks) runs.push_back({block, block + 1, role});
        return runs;
    };
    return cpu::replay(plan, observers, options, progress);
}

std::set<u64> outermost_blocks(const Plan& plan) {
    return {0, plan.launches.front().grid.volume() - 1};
}

std::vector<Fault> only(Fault::Kind wanted, std::vector<Fault> faults) {
    std::erase_if(faults, [&](const Fault& fault) { return fault.kind != wanted; });
    return faults;
}

} // namespace

bool can_loop(const Compiled& code, int kernel) {
    return has_instruction(code, kernel, may_repeat);
}

bool may_wait_for_a_block(const Compiled& code, int kernel) {
    return has_instruction(code, kernel, may_see_another_block);
}

bool loops_long_on_few_threads(const Plan& plan, Progress& progress) {
    constexpr u64 few_threads = 256;
    constexpr u64 most_threads_for_the_cpu = u64{1} << 26U;
    const auto has_few = [](const Launch& launch) { return launch.threads() <= few_threads; };
    if (plan.threads() > most_threads_for_the_cpu || std::ranges::none_of(plan.launches, has_few) ||
        !has_instruction(plan, may_repeat))
        return false;
    cpu::ReplayOptions options{.limits = {.loop_budget = 16 * short_loop_budget}};
    options.blocks = [&](u32 launch) {
        return std::vector{cpu::BlockRun{0, has_few(plan.launches[launch]) ? 1U : 0U, cpu::BlockRole::Run}};
    };
    return std::ranges::contains(cpu::replay(plan, {}, options, progress), Fault::Kind::LoopBudget, &Fault::kind);
}

std::vector<Fault> rehearse_for_deadlock(const Plan& plan, Progress& progress) {
    if (!has_instruction(plan, can_wait_for_ever)) return {};
    return only(Fault::Kind::Deadlock, rehearse(plan, outermost_blocks(plan), short_loop_budget, {}, progress));
}

bool first_blocks_wait_in_vain(const Plan& plan, Progress& progress) {
    if (!has_instruction(plan, may_repeat) || !has_instruction(plan, may_see_another_block)) return false;
    cpu::ReplayOptions options{.limits = {.loop_budget = 8 * short_loop_budget}};
    options.blocks = [&](u32 launch) {
        const u64 blocks = launch == 0 ? std::min<u64>(plan.launches.front().grid.volume(), 2) : 0;
        return std::vector{cpu::BlockRun{0, blocks, cpu::BlockRole::Run}};
    };
    return std::ranges::contains(cpu::replay(plan, {}, options, progress), Fault::Loop::WaitsInVain, &Fault::loop);
}

bool would_stop_a_gpu(const Plan& plan, Progress& progress) {
    int barriers = 0;
    const auto is_second_barrier = [&](const ptx::Instruction& i, int /*index*/) {
        return is_barrier(i) && ++barriers > 1;
    };
    if (!has_instruction(plan, can_wait_for_ever) && !has_instruction(plan, is_second_barrier)) return false;
    OwnMasks masks;
    const std::array<cpu::Observer*, 1> observers{&masks};
    const std::vector<Fault> faults = rehearse(plan, outermost_blocks(plan), short_loop_budget, observers, progress);
    return masks.leave_a_lane_out || std::ranges::any_of(faults, [](const Fault& fault) {
               return fault.kind == Fault::Kind::Deadlock || fault.kind == Fault::Kind::BarrierDivergence;
           });
}

std::vector<Fault> rehearse_long_loop(const Plan& plan, ThreadId thread, const RunLimits& limits, Progress& progress) {
    if (plan.threads() > threads_rehearsed_whole &&
        (plan.place_of(thread).launch != 0 || has_instruction(plan, may_see_another_block)))
        return {};
    return only(Fault::Kind::LoopBudget,
                rehearse(plan, {plan.place_of(thread).block}, limits.loop_budget, {}, progress));
}

} // namespace threadmap::gpu
