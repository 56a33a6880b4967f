// Finds wrong masks in __syncwarp, shuffles and votes, and the use of what a shuffle read from a lane that took no
// part.
#pragma once

#include "judge/analysis/sample.hpp"

#include <map>

namespace threadmap {

class WarpCallChecker final : public cpu::Observer {
public:
    explicit WarpCallChecker(const Plan& plan) : plan_(plan) {}

    std::vector<Finding> findings() const;
    /// That alone is no fault: in a tree of shuffles, most lanes compute what nobody uses.
    bool reads_absent_lanes() const { return reads_absent_lanes_; }

    void warp_call(const cpu::WarpStep& step, const cpu::WarpCall& call) override;

private:
    void require_the_whole_warp(const cpu::WarpStep& step, const cpu::WarpCall& call);

    const Plan& plan_;
    /// Of the call that is being reported, group by group.
    cpu::LaneMask gathered_ = 0;
    std::pair<const ptx::Instruction*, u32> gathering_site_;
    std::map<int, Finding> by_line_;
    bool reads_absent_lanes_ = false;
};

/// Replays the sample again, and follows such values until one is stored in global memory.
std::vector<Finding> uses_of_absent_lanes(const Plan& plan, const Sample& sample, RunLimits limits, Progress& progress);

} // namespace threadmap
