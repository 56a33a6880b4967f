// A compiler may lay blocks out in any order. This one has every block after those that lead to it, and a loop's blocks
// together: then running the earliest first reunites a warp. Both engines schedule lanes by it.
#pragma once

#include "base/numbers.hpp"

#include <vector>

namespace threadmap {

struct OrderedBlock {
    u32 index = 0;
    bool is_in_a_loop = false;
};

/// `successors` has for each block a branch's target and then the block below it. Block 0 is the entry, and those that
/// it cannot reach are left out.
std::vector<OrderedBlock> order_blocks(const std::vector<std::vector<u32>>& successors);

} // namespace threadmap
