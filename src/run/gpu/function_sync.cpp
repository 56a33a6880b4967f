// How a FunctionWriter writes barriers and the functions of a warp.
#include "run/gpu/function_writer.hpp"

#include "code/ptx/marks.hpp"

namespace threadmap::gpu {

void FunctionWriter::require_one_barrier_a_warp() {
    const std::string together = new_label();
    const auto site = static_cast<u64>(index_) << 32U | static_cast<u64>(instruction_ - function_.body.data());
    line("mov.u64 %t64, {}; match.all.sync.b64 %t32|%tp, %t64, -1; @%tp bra {};", site, together);
    call_recorder("fail", {fmt::format("32 {}", +recorder::Deadlock), source_line(), "64 0"});
    line("{}:", together);
}

void FunctionWriter::require_own_lane_in_mask() {
    const std::string named = new_label();
    line("mov.u32 %t32, %lanemask_eq; and.b32 %t32, %t32, {}; setp.ne.u32 %tp, %t32, 0; @%tp bra {};",
         operand_text(instruction_->operands.back()), named);
    call_recorder("fail",
                  {fmt::format("32 {}", +recorder::Deadlock), source_line(), fmt::format("64 {}", outside_own_mask)});
    line("{}:", named);
}

void FunctionWriter::write_barrier() {
    if (is(recorder::Count)) require_none_parked("-1");
    call_recorder("join", {"32 -1"});
    require_one_barrier_a_warp();
    if (instruction_->has(ptx::mark::warpgroup)) return call_recorder("meet_warpgroup", {"64 %state", source_line()});
    if (!is(recorder::Screen)) return write_plain();
    find_site();
    paste_recorder("arrive_at_barrier", {"64 %state", "32 %site"});
    write_plain();
    paste_recorder("pass_barrier", {"64 %state", "32 %site"});
}

void FunctionWriter::write_warp_call() {
    if (is(recorder::Count)) require_none_parked(operand_text(instruction_->operands.back()));
    require_own_lane_in_mask();
    if (is(recorder::Screen)) {
        find_site();
        call_recorder("check_warp_call", {"64 %state", "32 " + operand_text(instruction_->operands.back()), "32 %site",
                                          fmt::format("32 {:d}", instruction_->opcode == Opcode::Bar),
                                          fmt::format("32 {:d}", instruction_->opcode == Opcode::Shfl)});
    }
    call_recorder("join", {"32 " + operand_text(instruction_->operands.back())});
    write_plain();
}

} // namespace threadmap::gpu
