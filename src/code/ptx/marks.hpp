// Modifiers of our own, by which a lowered instruction tells the analyses what it stands for. No GPU sees them.
#pragma once

#include "code/ptx/module.hpp"

namespace threadmap::ptx::mark {

constexpr std::string_view prefix = "threadmap::";
/// A __syncwarp before an instruction that all 32 lanes must execute together.
constexpr std::string_view whole_warp = "threadmap::whole_warp";
/// A store that may land at any time before it is awaited.
constexpr std::string_view in_flight = "threadmap::in_flight";
/// Of cp.async: the thread's copies land before its next arrival at an mbarrier counts.
constexpr std::string_view signalled = "threadmap::signalled";
/// The load with which a thread waits for an mbarrier.
constexpr std::string_view awaits = "threadmap::awaits";

} // namespace threadmap::ptx::mark

namespace threadmap::ptx {

/// What is left of cp.async after lowering: it moves nothing.
inline bool is_a_copy_step(const Instruction& instruction) {
    return instruction.opcode == Opcode::Cp && !instruction.has("bulk") &&
           (instruction.has("commit_group") || instruction.has("wait_all") || instruction.has(mark::signalled) ||
            (instruction.has("wait_group") && instruction.operands.size() == 1 &&
             instruction.operands[0].kind == Operand::Kind::Integer));
}

} // namespace threadmap::ptx
