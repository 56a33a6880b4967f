// Every access of some blocks, a cell at a time, so that any cell, thread or line can be lit with no further replay.
#pragma once

#include "judge/analysis/sample.hpp"

namespace threadmap {

struct Touch {
    ThreadId thread = 0;
    s64 cell = 0;
    u32 array = 0;
    int line = 0;
    bool writes = false;
    bool is_stray = false;
};

/// Adds one for each cell of each lane.
void add_touches(std::vector<Touch>& touches, const Plan& plan, const cpu::WarpStep& step, const cpu::Access& access);

struct TouchLog {
    std::vector<Touch> touches; ///< in the order of a replay
    std::set<ThreadId> blocks;  ///< those whose touches are all there, by their first threads
    bool is_whole = false;

    bool covers(const Plan& plan, ThreadId thread) const {
        return blocks.contains(thread - plan.place_of(thread).thread);
    }
};

/// Shared memory is left out of a sample that is not whole, but for the block with the thread `focus`.
TouchLog log_touches(const Plan& plan, const Sample& sample, ThreadId focus, Progress& progress);

} // namespace threadmap
