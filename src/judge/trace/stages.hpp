// A block's shared buffers over time. A stage is the bytes that are always filled together, and each step is placed
// where the first warp takes it.
#pragma once

#include "judge/analysis/sample.hpp"

namespace threadmap {

struct Stage {
    u32 array = 0;
    s64 first_cell = 0, last_cell = 0;
};

struct StageStep {
    enum class Kind : u8 { Copy, Store, Wait, Read, Barrier };
    Kind kind = Kind::Copy;
    int line = 0;
    std::set<u32> stages; ///< that it fills, awaits or reads
};

struct Pipeline {
    std::vector<Stage> stages; ///< by array and place
    std::vector<StageStep> steps;
    bool is_cut_short = false;
};

Pipeline pipeline_of(const Plan& plan, const Record& record, ThreadId thread, const std::vector<u32>& arrays,
                     Progress& progress);

} // namespace threadmap
