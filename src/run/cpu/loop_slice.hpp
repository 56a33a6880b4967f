// The part of a loop that decides when a thread leaves it.
#pragma once

#include "run/cpu/program.hpp"

namespace threadmap::cpu {

struct LoopSlice {
    struct Variable {
        Register place;
        u64 bits = 0; ///< that count: a 16-bit sum carries into the rest of its register
    };

    int function = 0;
    u32 first_rank = 0;
    u32 last_rank = 0;
    /// The registers that this part sets.
    std::vector<Variable> state;
    /// It reads no memory, clock or other thread, so a thread whose state repeats will never leave.
    bool is_closed = true;
    std::vector<const Op*> comparisons;

    bool holds(const Op& op) const { return op.function == function && op.rank >= first_rank && op.rank <= last_rank; }
};

/// `head` is the op that the loop jumps back to. If `can_crash`, any access is a way out too.
LoopSlice slice_of_loop(const Program& program, u32 head, bool can_crash);

} // namespace threadmap::cpu
