// Excerpts of a run: records of only some of its accesses, made by replay, and drawn like any other.
// In a launch too large to replay whole they cover chosen blocks, and say how many.
#pragma once

#include "judge/analysis/analysis.hpp"
#include "judge/analysis/selection.hpp"

#include <vector>

namespace threadmap {

struct Excerpt {
    /// One for each of Plan::arrays. Planes are never null; a cell is lit if its count is not 0.
    std::vector<ArrayRecord> arrays;
    Coverage coverage;
};

/// What one source line touches. Shared arrays are those of `shared_block`.
Excerpt excerpt_of_line(const Plan& plan, const Record& record, int line, u64 shared_block, Progress& progress);

/// What a block, a warp or a thread touches, its block's shared arrays included.
Excerpt excerpt_of_selection(const Plan& plan, const Record& record, const Selection& selection, Progress& progress);

/// The lowest thread that touched one of a shared array's cells; 0 for another array, or if none did.
ThreadId first_user_of(const Plan& plan, const Record& record, u32 array);

struct SharedQuery {
    u32 array = 0;
    std::optional<u32> launch; ///< unset for the first that touches the array
    u64 block = 0;
    s64 interval = -1; ///< between barriers, from 0; -1 for all
};

struct SharedExcerpt {
    ArrayRecord array; ///< with the contents at the end of the interval
    u32 launch = 0;
    /// One for each interval: the line of the barrier that ends it, and 0 for the last.
    std::vector<int> barrier_lines;

    u64 intervals() const { return barrier_lines.size(); }
};

/// One block's copy of a shared array. A block or an interval beyond the last stands for the last.
SharedExcerpt excerpt_of_shared(const Plan& plan, const Record& record, const SharedQuery& query, Progress& progress);

} // namespace threadmap
