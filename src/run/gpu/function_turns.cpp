// How a FunctionWriter has the lanes of a warp take turns, for Count. %running are the lanes that are here together,
// %parked all those that wait elsewhere, and %scope those that entered this function together.
#include "run/gpu/function_writer.hpp"
#include "run/record/block_order.hpp"

#include <bit>
#include <set>

namespace threadmap::gpu {
namespace {

using ptx::Opcode;

std::vector<int> targets_of(const ptx::Instruction& instruction) {
    if (instruction.opcode == Opcode::Bra) return {instruction.operands[0].index};
    std::vector<int> targets;
    if (instruction.opcode == Opcode::Brx)
        for (const ptx::Operand& label : instruction.operands[1].parts) targets.push_back(label.index);
    return targets;
}

bool leaves(const ptx::Instruction& instruction) {
    return instruction.opcode == Opcode::Ret || instruction.opcode == Opcode::Exit;
}

} // namespace

void FunctionWriter::rank_blocks() {
    const std::vector<ptx::Instruction>& body = function_.body;
    const auto size = static_cast<int>(body.size());
    std::set<int> firsts{0, size};
    for (int i = 0; i < size; ++i) {
        const std::vector<int> targets = targets_of(body[i]);
        firsts.insert(targets.begin(), targets.end());
        if (!targets.empty() || leaves(body[i])) firsts.insert(i + 1);
    }
    const std::vector starts(firsts.begin(), firsts.end());
    std::vector<std::vector<u32>> successors(starts.size());
    for (std::size_t block = 0; block + 1 < starts.size(); ++block) {
        const ptx::Instruction& last = body[starts[block + 1] - 1];
        for (const int target : targets_of(last))
            successors[block].push_back(std::ranges::lower_bound(starts, target) - starts.begin());
        if (last.guard || (successors[block].empty() && !leaves(last))) successors[block].push_back(block + 1);
    }
    for (u32 rank = 0; const OrderedBlock& block : order_blocks(successors)) ranks_[starts[block.index]] = rank++;
}

void FunctionWriter::wait_for_turn(u32 rank) {
    const std::string goes_on = new_label();
    line("and.b32 %t32, %parked, %scope; setp.eq.u32 %tp, %t32, 0; @%tp bra {};", goes_on);
    paste_recorder("wait_for_turn",
                   {"32 %scope", fmt::format("32 {}", rank), fmt::format("32 {}", std::bit_width(ranks_.size()))});
    line("not.b32 %t32, %scope; and.b32 %parked, %parked, %t32; mov.b64 {{%running, %t32}}, %t64;");
    line("or.b32 %parked, %parked, %t32; {}:", goes_on);
}

void FunctionWriter::begin_block(int instruction) {
    const auto rank = ranks_.find(instruction);
    if (rank == ranks_.end()) return;
    // Lanes that only have to exit must not keep the others from a barrier.
    const ptx::Instruction* const first =
        instruction < std::ssize(function_.body) ? &function_.body[instruction] : nullptr;
    if (!function_.is_kernel || (first != nullptr && (first->guard || !leaves(*first)))) wait_for_turn(rank->second);
}

void FunctionWriter::split_lanes(const std::string& condition) {
    call_recorder("join", {"32 %running"});
    line("vote.sync.ballot.b32 %taken, {}, %running;", condition);
    line("setp.eq.u32 %always, 0, 0; vote.sync.ballot.b32 %running, %always, %running;"); // some may have exited
}

void FunctionWriter::write_branch(const std::string& condition, int target) {
    if (is(recorder::Count)) {
        split_lanes(condition);
        call_recorder("count_branch", {"32 %running", "32 %taken", source_line()});
        line("xor.b32 %t32, %running, %taken; @{} mov.b32 %t32, %taken;", condition);
        line("xor.b32 %running, %running, %t32; or.b32 %parked, %parked, %running; mov.b32 %running, %t32;");
    }
    line("@{} bra $L{};", condition, target);
}

void FunctionWriter::require_none_parked(const std::string& lanes) {
    const std::string goes_on = new_label();
    line("and.b32 %t32, %parked, {}; setp.eq.u32 %tp, %t32, 0; @%tp bra {};", lanes, goes_on);
    paste_recorder("give_up", {});
    line("{}:", goes_on);
}

} // namespace threadmap::gpu
