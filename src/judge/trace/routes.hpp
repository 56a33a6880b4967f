// Values that are only moved: from global memory to a place in shared memory, into a register of a matrix product, and
// from its result back to memory. Unlike a ValueGraph it keeps no calculation, so it can follow a long block.
#pragma once

#include "judge/trace/trace.hpp"

namespace threadmap {

struct Stop {
    CellRef cell;
    int line = 0; ///< that read it there, or wrote it
};

struct FragmentElement {
    u32 row = 0, column = 0, lane = 0;
    u32 word = 0;   ///< which of the lane's registers
    u32 number = 0; ///< which of the lane's elements
    /// Where a factor came from, or a result went to, in order. Empty if it is computed on the way.
    std::vector<Stop> route;
};

/// Which of a warp's steps is wanted.
struct Occasion {
    ThreadId thread = 0; ///< any of the warp
    int line = 0;        ///< 0 for the first that has one
    u64 iteration = 0;   ///< past the last, the last
};

struct ProductSeen {
    std::array<std::vector<FragmentElement>, 3> matrices; ///< A, B and the result
    int line = 0;
    u64 iteration = 0;
    u64 iterations = 0; ///< 0 if the warp makes none
    enum class Instruction : u8 { Mma, Wmma, Wgmma } instruction = Instruction::Mma;
    std::array<bool, 3> is_in_registers{true, true, true}; ///< a wgmma takes its factors from shared memory
    bool has_more_columns = false;                         ///< than are kept
};
ProductSeen product_of(const Plan& plan, const Record& record, const Occasion& occasion, Progress& progress);

/// A shared array as it is when a warp reads it.
struct TileSeen {
    u32 array = 0;
    std::map<s64, CellRef> origins; ///< by the first byte of each value that is a copy
    std::set<s64> read;             ///< the bytes that the step reads
    int line = 0;
    u64 iteration = 0;
    u64 iterations = 0; ///< 0 if the warp reads no copy in any of the arrays
};
TileSeen tile_of(const Plan& plan, const Record& record, const Occasion& occasion, const std::vector<u32>& arrays,
                 Progress& progress);

} // namespace threadmap
