// What an engine can learn of every block of a launch that is too large to replay.
#pragma once

#include "base/progress.hpp"
#include "run/record/record.hpp"

#include <map>
#include <set>

namespace threadmap {

struct Screening {
    /// Of races, reads of unwritten shared memory, wrong masks and barriers that a part of a block goes around.
    bool is_clear = false;
    std::set<ThreadId> suspects; ///< the first, for a replay to judge
};

struct Traffic {
    u64 requests = 0;
    u64 units = 0; ///< sectors of global memory, wavefronts of shared
    u64 ideal_units = 0;

    Traffic& operator+=(const Traffic& more) {
        return *this = {requests + more.requests, units + more.units, ideal_units + more.ideal_units};
    }
    bool operator==(const Traffic&) const = default;
};

struct CostCounts {
    struct Branches {
        u64 all = 0; ///< by warps
        u64 divergent = 0;
        bool operator==(const Branches&) const = default;
    };

    std::map<std::tuple<int, u32, bool>, Traffic> uses; ///< by line, array and whether they read
    std::map<int, Branches> branches;                   ///< by line
    u64 threads = 0;
    u64 idle_threads = 0; ///< that touched no array
    u64 warps = 0;
    u64 divergent_warps = 0;
    bool operator==(const CostCounts&) const = default;
};

/// It runs the plan again. Kernels must synchronise only by launches, barriers of whole blocks and a warp's functions.
class Surveyor {
public:
    virtual ~Surveyor() = default;

    /// `watched` says for each array whether it might have a race. If it cannot look, it clears and suspects nothing.
    virtual Screening screen(const Plan& plan, const std::vector<bool>& watched, const RunLimits& limits,
                             Progress& progress) = 0;
    /// Unset if it cannot count them all.
    virtual std::optional<CostCounts> count_costs(const Plan& optimized, const RunLimits& limits,
                                                  Progress& progress) = 0;
};

} // namespace threadmap
