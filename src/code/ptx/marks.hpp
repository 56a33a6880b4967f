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
/// Loads of an allocation's first byte and of the one past its end, in malloc, and of its first byte in free.
constexpr std::string_view allocates = "threadmap::allocates";
constexpr std::string_view allocates_to = "threadmap::allocates_to";
constexpr std::string_view frees = "threadmap::frees";
/// An mma that is a part of a wmma product. The numbers of a ProductPart follow, with _ between them.
constexpr std::string_view part = "threadmap::part_";

} // namespace threadmap::ptx::mark

namespace threadmap::ptx {

/// The variables of kernels/device_runtime, of which a program has one each however many sources it has.
constexpr std::string_view runtime_prefix = "__threadmap_";
constexpr std::string_view heap_symbol = "__threadmap_heap";
constexpr std::string_view heap_use_symbol = "__threadmap_heap_used";
constexpr std::string_view launch_ring_symbol = "__threadmap_launches";

struct ProductPart {
    /// Where its result and its factors start in those of the whole.
    u32 row = 0, column = 0, depth = 0;
    /// The first registers that it takes from the whole's two factors and sum.
    u32 of_first = 0, of_second = 0, of_sum = 0;
    u32 is_swapped = 0; ///< it computes the transpose, with B as its first factor
};

/// What is left of cp.async after lowering: it moves nothing.
inline bool is_a_copy_step(const Instruction& instruction) {
    return instruction.opcode == Opcode::Cp && !instruction.has("bulk") &&
           (instruction.has("commit_group") || instruction.has("wait_all") || instruction.has(mark::signalled) ||
            (instruction.has("wait_group") && instruction.operands.size() == 1 &&
             instruction.operands[0].kind == Operand::Kind::Integer));
}

} // namespace threadmap::ptx
