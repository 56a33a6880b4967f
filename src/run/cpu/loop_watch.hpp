// Follows one lane of a warp through its long loops, to tell one that cannot end from one that is counting to its end.
#pragma once

#include "run/cpu/loop_slice.hpp"

namespace threadmap::cpu {

class LoopWatch {
public:
    /// The running group has jumped back to `head`. Returns whether the watched lane can never leave that loop.
    bool is_endless(Warp& warp, u32 head, u32 call, u64 iterations);
    /// Some lanes have jumped back unseen.
    void lose_track() { stays_.clear(); }
    u32 lane() const { return lane_; }
    /// Iterations that brought a counter nearer to its bound, and are not held against the budget.
    u64 forgiven() const { return forgiven_; }
    /// When a counter would reach its bound, if that is too late to be waited for; otherwise 0.
    double far_end() const;

private:
    /// Of the lane in one loop, which it has not left since.
    struct Stay {
        const LoopSlice* slice = nullptr;
        u32 head = 0;
        u32 call = 0;
        u64 passes = 0;
        std::vector<u64> state; ///< as it was when `passes` was last a power of two
        // At the last look at the counters.
        u64 iterations = 0;
        u64 forgiven = 0;
        std::vector<double> distances; ///< the least yet between the sides of each comparison
        double far_end = 0;
    };

    Stay& stay_in(Warp& warp, u32 head, u32 call);
    bool repeats(const Warp& warp, Stay& stay) const;
    void look_at_counters(const Warp& warp, Stay& stay, u64 iterations);

    std::vector<Stay> stays_; ///< outermost first
    u32 lane_ = 0;
    u32 passes_without_the_lane_ = 0;
    u64 forgiven_ = 0;
};

} // namespace threadmap::cpu
