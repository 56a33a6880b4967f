// One block: its shared memory, its barriers, and its warps, which take turns.
#pragma once

#include "run/cpu/warp.hpp"

namespace threadmap::cpu {

class Block {
public:
    explicit Block(Interpreter& interpreter);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    void start(u64 index, bool is_observed);
    /// Gives every warp a turn. Never returns Waiting: that would be a deadlock, which ends the run.
    Warp::Status run();
    /// Ends the run with a fault where the first thread stands.
    void give_up(Fault::Kind kind, Fault::Loop loop = Fault::Loop::SpentItsBudget);
    u64 fingerprint() const;

private:
    /// PTX's, and one for each warpgroup.
    static constexpr u32 barrier_count = 32;

    /// If every warp is whole, and at one __syncthreads().
    bool open_the_usual_barrier();
    bool open_barriers();
    void open(u32 barrier);
    /// Calls `visit(warp, group, op)` for the groups that wait at a barrier.
    template <typename Visit> void each_waiting(u32 barrier, const Visit& visit);

    Interpreter& interpreter_;
    RunningBlock place_;
    Dim3 block_index_;
    u32 warp_count_;
    u32 started_ = 0;
    std::vector<std::unique_ptr<Warp>> running_; ///< ascending
    std::vector<std::unique_ptr<Warp>> idle_;
    /// Of threads that arrived with bar.arrive, and went on.
    std::array<std::vector<LaneMask>, barrier_count> passed_;
};

/// Runs blocks until `next` gives none, or the run ends. A block that polls in vain lets more blocks start.
void run_blocks(Interpreter& interpreter, const std::function<std::optional<std::pair<u64, bool>>()>& next);

} // namespace threadmap::cpu
