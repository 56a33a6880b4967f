// A value graph in rows: the inputs, and then what each barrier interval or launch wrote. A value that depends on
// another of its own interval, as in a shuffle or a warp in lockstep, goes a row further down.
#pragma once

#include "judge/trace/value_graph.hpp"

namespace threadmap::render {

struct Diagram;

struct Flow {
    /// An array, one block's copy of a shared array, or a block's shuffled registers.
    struct Lane {
        u32 array = no_array;
        ThreadId block = 0; ///< its first thread; 0 for an array that all blocks see
        auto operator<=>(const Lane&) const = default;
    };
    struct Value {
        u32 version = 0;
        std::vector<u32> parents;
    };
    struct Row {
        u32 launch = 0;
        s64 interval = -1; ///< -1 for the inputs that the launch first reads
        std::map<Lane, std::map<s64, Value>> values;
    };

    std::vector<Row> rows;
    std::map<Lane, std::set<s64>> cells;     ///< those that are drawn in each of a lane's rows
    std::map<u32, std::vector<u32>> parents; ///< of each version in the rows
    bool is_of_one_block = false;
    std::size_t rows_left_out = 0;
};

/// Of the whole run if that is narrow enough, and otherwise of the focus's block. Unset if neither is.
std::optional<Flow> flow_of(const Diagram& diagram);

} // namespace threadmap::render
