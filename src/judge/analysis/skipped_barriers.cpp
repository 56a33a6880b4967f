#include "judge/analysis/skipped_barriers.hpp"

#include "code/module/compiled.hpp"

#include <fmt/format.h>

#include <ranges>

namespace threadmap {

namespace {

bool is_a_blocks_barrier(const ptx::Instruction& instruction) {
    return (instruction.opcode == ptx::Opcode::Bar || instruction.opcode == ptx::Opcode::Barrier) &&
           !instruction.has("warp");
}

} // namespace

bool counts_its_threads(const ptx::Instruction& instruction) {
    return is_a_blocks_barrier(instruction) && instruction.operands.size() > (instruction.has("red") ? 3 : 1);
}

SkippedBarrierFinder::SkippedBarrierFinder(const Plan& plan) : plan_(plan) {
    const auto has = [&](bool (*test)(const ptx::Instruction&)) {
        return std::ranges::any_of(plan.code->module.functions, [&](const ptx::Function& function) {
            return std::ranges::any_of(function.body, test);
        });
    };
    is_active_ = has(is_a_blocks_barrier) && !has(counts_its_threads);
}

void SkippedBarrierFinder::access(const cpu::WarpStep& step, const cpu::Access& access) {
    if (!is_active_) return;
    const Visit first{
        .first = {step.first_thread + std::countr_zero(access.lanes), step.line, access.kind != cpu::AccessKind::Read}};
    blocks_[step.block]
        .since_the_last_barrier.try_emplace({step.instruction, step.call_chain}, first)
        .first->second.lanes[step.warp] |= access.lanes;
}

void SkippedBarrierFinder::barrier(u32 /*launch*/, u64 block, std::span<const cpu::LaneMask> arrived, int line) {
    if (!is_active_) return;
    Block& state = blocks_[block];
    for (const auto& [site, visit] : std::exchange(state.since_the_last_barrier, {})) {
        const auto came = [](cpu::LaneMask waiting, cpu::LaneMask visitors) { return (waiting & visitors) != 0; };
        if (std::ranges::contains(std::views::zip_transform(came, arrived, visit.lanes), true))
            state.before_barriers.insert(site);
        else
            state.of_threads_that_never_came.try_emplace(site, visit.first, line);
    }
}

void SkippedBarrierFinder::end_block(u32 /*launch*/, u64 block) {
    const auto ended = blocks_.extract(block);
    if (ended.empty()) return;
    const Block& state = ended.mapped();
    // Code lies after the barrier if those who waited there come to it only after their last one.
    for (const auto& [site, skip] : state.of_threads_that_never_came) {
        if (!state.since_the_last_barrier.contains(site) || state.before_barriers.contains(site)) continue;
        const auto [entry, is_new] = by_line_.try_emplace(skip.barrier_line);
        if (is_new)
            entry->second = {
                .kind = FindingKind::BarrierDivergence,
                .line = skip.barrier_line,
                .message = fmt::format("Only a part of the block reaches this __syncthreads(): {} goes around it, and "
                                       "works on at {}. Move the barrier out of its branch.",
                                       thread_text(plan_, skip.worker.thread), plan_.line_name(skip.worker.line)),
                .witnesses = {skip.worker}};
        ++entry->second.count;
        return;
    }
}

std::vector<Finding> SkippedBarrierFinder::findings() const {
    return std::ranges::to<std::vector>(std::views::values(by_line_));
}

} // namespace threadmap
