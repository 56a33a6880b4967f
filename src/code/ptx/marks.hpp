// Modifiers of our own, by which a lowered instruction tells the analyses what it stands for. No GPU sees them.
#pragma once

#include "code/ptx/module.hpp"

namespace threadmap::ptx::mark {

constexpr std::string_view prefix = "threadmap::";
/// A __syncwarp before an instruction that all 32 lanes must execute together.
constexpr std::string_view whole_warp = "threadmap::whole_warp";
/// A store or a load of shared memory that may be made at any time before it is awaited.
constexpr std::string_view in_flight = "threadmap::in_flight";
/// An access that the copy engine or a tensor core makes by itself, and so no request of the warp.
constexpr std::string_view no_request = "threadmap::no_request";
/// What stands for a wgmma, and for its commit and its wait. Of a barrier: the one of the thread's warpgroup.
constexpr std::string_view warpgroup = "threadmap::warpgroup";
/// Of the mma of a wgmma whose first factor is in shared memory. The second always is.
constexpr std::string_view first_is_shared = "threadmap::first_is_shared";
/// A load from a tensor map.
constexpr std::string_view tensor_map = "threadmap::tensor_map";
/// Of cp.async: the thread's copies land before its next arrival at an mbarrier counts.
constexpr std::string_view signalled = "threadmap::signalled";
/// The load with which a thread waits for an mbarrier. It is not recorded, as timing decides how often it is made.
constexpr std::string_view awaits = "threadmap::awaits";
/// Loads of an allocation's first byte and of the one past its end, in malloc, and of its first byte in free.
constexpr std::string_view allocates = "threadmap::allocates";
constexpr std::string_view allocates_to = "threadmap::allocates_to";
constexpr std::string_view frees = "threadmap::frees";
/// An mma that is a part of a wmma or a wgmma. The numbers of a ProductPart follow, with _ between them.
constexpr std::string_view part = "threadmap::part_";

} // namespace threadmap::ptx::mark

namespace threadmap::ptx {

/// What nvcc calls for a kernel's own calls of the CUDA runtime, in place of "cuda".
constexpr std::string_view device_runtime_prefix = "__cudaCDP2";
/// The variables of kernels/device_runtime, of which a program has one each however many sources it has.
constexpr std::string_view runtime_prefix = "__threadmap_";
constexpr std::string_view heap_symbol = "__threadmap_heap";
constexpr std::string_view heap_use_symbol = "__threadmap_heap_used";
constexpr std::string_view launch_ring_symbol = "__threadmap_launches";

// A wgmma's descriptor keeps only the low bits of a shared address. So the arrays of a kernel that has one differ in
// those bits, and registers of our own, numbered from 0, hold the arrays' addresses in their order.
constexpr std::string_view tile_register = "%threadmap_tile";
constexpr u32 tile_registers = 16;
constexpr u32 descriptor_reach = 1U << 18U;

/// Each warpgroup has a barrier of its own, after those of PTX.
constexpr u32 barriers_of_ptx = 16;
constexpr u32 warpgroup_threads = 128;

struct ProductPart {
    /// Where its result and its factors start in those of the whole.
    u32 row = 0, column = 0, depth = 0;
    /// The first registers that it takes from the whole's two factors and sum.
    u32 of_first = 0, of_second = 0, of_sum = 0;
    u32 is_swapped = 0; ///< it computes the transpose, with B as its first factor
};

/// What is left of cp.async after lowering: it moves nothing.
inline bool is_a_copy_step(const Instruction& instruction) {
    return instruction.opcode == Opcode::Cp &&
           (instruction.has("commit_group") || instruction.has("wait_all") || instruction.has(mark::signalled) ||
            (instruction.has("wait_group") && instruction.operands.size() == 1 &&
             instruction.operands[0].kind == Operand::Kind::Integer));
}

} // namespace threadmap::ptx
