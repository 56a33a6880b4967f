// What a block asks of a global array at one line, with the elements that a predicate masks off. No record has those.
#pragma once

#include "judge/analysis/sample.hpp"

namespace threadmap {

struct TileElement {
    s64 offset = 0; ///< in bytes
    u32 thread = 0; ///< within the block
    bool is_masked = false;
};

struct BlockTile {
    int line = 0;
    u32 array = 0;
    bool writes = false;
    u64 iterations = 0;
    std::vector<TileElement> elements; ///< of the iteration that was asked for, or of the last
};

/// In the order in which the block first comes to them.
std::vector<BlockTile> tiles_of(const Plan& plan, const Record& record, ThreadId thread, u64 iteration,
                                Progress& progress);

} // namespace threadmap
