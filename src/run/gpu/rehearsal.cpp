#include "run/gpu/rehearsal.hpp"

#include "code/module/compiled.hpp"
#include "run/cpu/observer.hpp"

#include <set>

namespace threadmap::gpu {
namespace {

using ptx::Opcode;

constexpr u64 threads_rehearsed_whole = 1 << 16;
constexpr u64 short_loop_budget = 1 << 14;

template <typename Test> bool has_instruction(const Plan& plan, const Test& test) {
    std::set<int> kernels;
    for (const Launch& launch : plan.launches) kernels.insert(plan.code->kernels[launch.kernel].function);
    for (const int kernel : kernels)
        for (const int function : ptx::reach_of(plan.code->module, kernel).functions)
            for (int i = 0; const ptx::Instruction& instruction : plan.code->module.functions[function].body)
                if (test(instruction, i++)) return true;
    return false;
}

std::vector<Fault> faults_that_end(const Plan& plan, const std::set<u64>& first_launch_blocks, u64 loop_budget,
                                   Fault::Kind wanted, Progress& progress) {
    cpu::ReplayOptions options{.limits = {.loop_budget = loop_budget}};
    options.blocks = [&](u32 launch) {
        std::vector<cpu::BlockRun> runs;
        if (plan.threads() <= threads_rehearsed_whole)
            runs.push_back({0, plan.launches[launch].grid.volume(), cpu::BlockRole::Run});
        else if (launch == 0)
            for (const u64 block : first_launch_blocks) runs.push_back({block, block + 1, cpu::BlockRole::Run});
        return runs;
    };
    std::vector<Fault> faults = cpu::replay(plan, {}, options, progress);
    std::erase_if(faults, [&](const Fault& fault) { return fault.kind != wanted; });
    return faults;
}

} // namespace

bool can_loop(const Plan& plan) {
    return has_instruction(
        plan, [](const ptx::Instruction& i, int index) { return i.opcode == Opcode::Call || jumps_back(i, index); });
}

bool loops_long_on_few_threads(const Plan& plan, Progress& progress) {
    constexpr u64 few_threads = 256;
    constexpr u64 most_threads_for_the_cpu = u64{1} << 26U;
    const auto has_few = [](const Launch& launch) { return launch.threads() <= few_threads; };
    if (plan.threads() > most_threads_for_the_cpu || std::ranges::none_of(plan.launches, has_few) || !can_loop(plan))
        return false;
    cpu::ReplayOptions options{.limits = {.loop_budget = 16 * short_loop_budget}};
    options.blocks = [&](u32 launch) {
        return std::vector{cpu::BlockRun{0, has_few(plan.launches[launch]) ? 1U : 0U, cpu::BlockRole::Run}};
    };
    return std::ranges::contains(cpu::replay(plan, {}, options, progress), Fault::Kind::LoopBudget, &Fault::kind);
}

std::vector<Fault> rehearse_for_deadlock(const Plan& plan, Progress& progress) {
    const auto can_wait_for_ever = [](const ptx::Instruction& i, int /*index*/) {
        const bool is_barrier = i.opcode == Opcode::Bar || i.opcode == Opcode::Barrier;
        const bool is_syncthreads =
            i.operands.size() == 1 && i.operands[0].kind == ptx::Operand::Kind::Integer && i.operands[0].value == 0;
        return class_of(i.opcode) == ptx::OpcodeClass::Warp || (is_barrier && !is_syncthreads);
    };
    if (!has_instruction(plan, can_wait_for_ever)) return {};
    return faults_that_end(plan, {0, plan.launches.front().grid.volume() - 1}, short_loop_budget, Fault::Kind::Deadlock,
                           progress);
}

std::vector<Fault> rehearse_long_loop(const Plan& plan, ThreadId thread, const RunLimits& limits, Progress& progress) {
    const auto may_wait_for_a_block = [](const ptx::Instruction& i, int /*index*/) {
        return i.opcode == Opcode::Atom || i.has("volatile") || i.has("acquire") || i.has("relaxed");
    };
    if (plan.threads() > threads_rehearsed_whole &&
        (plan.place_of(thread).launch != 0 || has_instruction(plan, may_wait_for_a_block)))
        return {};
    return faults_that_end(plan, {plan.place_of(thread).block}, limits.loop_budget, Fault::Kind::LoopBudget, progress);
}

} // namespace threadmap::gpu
