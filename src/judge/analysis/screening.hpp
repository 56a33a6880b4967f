// Clears a large launch of races without following how its threads synchronise. It knows only of launches, barriers of
// whole blocks and __syncwarp of whole warps, so what it passes is right, and what it suspects may be right too.
#pragma once

#include "base/progress.hpp"
#include "run/record/record.hpp"

#include <set>

namespace threadmap {

struct Screening {
    /// Of races, reads of unwritten shared memory, wrong masks and barriers that a part of a block goes around.
    bool is_clear = false;
    std::set<ThreadId> suspects; ///< the first, for a replay to judge
};

/// Whether every block can be looked at, if a replay may do `replay_budget` accesses.
bool can_survey(const Plan& plan, const Record& record, u64 replay_budget);

Screening screen(const Plan& plan, const Record& record, const RunLimits& limits, Progress& progress);

} // namespace threadmap
