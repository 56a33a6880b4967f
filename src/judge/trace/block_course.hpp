// One block's way through its source: the lines that each warp runs and with which lanes, and the same as steps of the
// whole block. Between two barriers CUDA promises no order, so the steps show the warps abreast.
#pragma once

#include "judge/trace/touches.hpp"

namespace threadmap {

/// Some lanes of a warp, from when they come to a line until they leave it or part.
struct LineVisit {
    int line = 0;
    cpu::LaneMask lanes = 0;
    u32 interval = 0;
    u32 step = 0; ///< into BlockCourse::steps
};

struct LineStep {
    int line = 0;
    u32 interval = 0; ///< how many barriers the block has passed
    std::vector<Touch> touches;
    /// Those of the chosen thread once it has run the line; unset if it has no part in this step.
    std::optional<std::vector<Setting>> variables;
};

struct BlockCourse {
    std::vector<std::vector<LineVisit>> warps;
    std::vector<LineStep> steps;
    std::vector<int> barrier_lines; ///< that end the intervals; the last has none
    bool is_cut_short = false;      ///< then these are the first steps, each of them whole

    u32 intervals() const { return steps.empty() ? 0 : steps.back().interval + 1; }
    /// The first in which lanes go different ways.
    std::optional<u32> divergent_warp() const;
};

/// Of the block that has `thread`, whose variables are kept.
BlockCourse course_of(const Plan& plan, const Record& record, ThreadId thread, Progress& progress);

} // namespace threadmap
