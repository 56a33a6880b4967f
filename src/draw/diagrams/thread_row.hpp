// Some threads of a flat launch, and the cells that they read and write. A small launch has them all. A large one has
// those that tell most: its ends, the focus, where a guard starts to bite, and the threads of a fault.
#pragma once

#include "draw/panes/codes.hpp"
#include "judge/trace/touches.hpp"

#include <map>

namespace threadmap::render {

struct Diagram;

struct ThreadRow {
    struct Line {
        ThreadId thread = 0;
        s64 cell = 0;
        bool is_stray = false;
        bool is_a_witness = false; ///< of the diagram's fault
    };
    struct Cells {
        u32 array = 0;
        bool is_written = false;
        /// Each with its threads in this launch.
        std::map<s64, std::pair<State, Cell>> cells;
        std::vector<Line> lines;
    };

    std::map<ThreadId, bool> threads; ///< and whether each touches any array
    std::vector<Cells> rows;          ///< those that are read, and then those that are written
    bool has_all_threads = false;
    bool has_only_the_fault = false;
    bool is_cut_short = false; ///< some threads touch more cells
    /// Where there are too many lines to follow, the one thread whose lines stand out.
    std::optional<ThreadId> leading;
};

ThreadRow thread_row_of(const Diagram& diagram);

} // namespace threadmap::render
