#include "judge/analysis/skipped_barriers.hpp"

#include "code/module/compiled.hpp"
#include "code/syntax/syntax.hpp"

#include <fmt/format.h>

#include <ranges>

namespace threadmap {

namespace {

bool is_a_blocks_barrier(const ptx::Instruction& instruction) {
    return (instruction.opcode == ptx::Opcode::Bar || instruction.opcode == ptx::Opcode::Barrier) &&
           !instruction.has("warp");
}

/// Whether only a branch can keep a thread from it, as none leaves its loop before the others.
bool is_in_a_branch_of_a_loop(const Node& barrier) {
    using enum Node::Kind;
    const Node& branch =
        barrier.around([](const Node& node) { return node.is(If) && (node.test().terms & ~block_terms) != 0; });
    const Node& loop = barrier.around(&Node::is_loop);
    return branch && loop && loop.holds(branch) && (loop.test().terms & ~block_terms) == 0 &&
           !loop.around(&Node::is_loop).has(of_kind(Return)) &&
           !loop.has([](const Node& node) { return node.is(Return) || node.is(OtherStatement); });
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

void SkippedBarrierFinder::barrier(u32 launch, u64 block, std::span<const cpu::LaneMask> arrived, int line) {
    if (!is_active_) return;
    note_absent_threads(launch, block, arrived, line);
    Block& state = blocks_[block];
    for (const auto& [site, visit] : std::exchange(state.since_the_last_barrier, {})) {
        const auto came = [](cpu::LaneMask waiting, cpu::LaneMask visitors) { return (waiting & visitors) != 0; };
        if (std::ranges::contains(std::views::zip_transform(came, arrived, visit.lanes), true))
            state.before_barriers.insert(site);
        else
            state.of_threads_that_never_came.try_emplace(site, visit.first, line);
    }
}

void SkippedBarrierFinder::note_absent_threads(u32 launch, u64 block, std::span<const cpu::LaneMask> arrived,
                                               int line) {
    std::vector<cpu::LaneMask>& earlier = blocks_[block].last_arrivals[line];
    for (u32 warp = 0; warp < std::min(earlier.size(), arrived.size()); ++warp) {
        const cpu::LaneMask absent = earlier[warp] & ~arrived[warp];
        if (absent == 0 || !lines_with_absences_.insert(line).second) continue;
        const auto is_this_one = [&](const Node& node) {
            return node.is(Node::Kind::Call, "__syncthreads") && node.line == line && is_in_a_branch_of_a_loop(node);
        };
        if (!syntax_of(plan_.code->request.source, plan_.code->request.options)->file().has(is_this_one)) continue;
        const Witness witness{plan_.thread_at(launch, block, warp * warp_size + std::countr_zero(absent)), line};
        absences_.push_back(
            {.kind = FindingKind::BarrierDivergence,
             .line = line,
             .message = fmt::format("Only a part of the block reaches this __syncthreads(): {} goes around it, in a "
                                    "later turn of the loop. Move the barrier out of its branch.",
                                    thread_text(plan_, witness.thread)),
             .count = 1,
             .witnesses = {witness}});
    }
    earlier.assign(arrived.begin(), arrived.end());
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
    std::map<int, Finding> all = by_line_;
    for (const Finding& absence : absences_) all.try_emplace(absence.line, absence);
    return std::ranges::to<std::vector>(std::views::values(all));
}

} // namespace threadmap
