// The CPU engine: interprets PTX a warp at a time, with blocks spread over the cores.
#pragma once

#include "base/progress.hpp"
#include "run/record/effects.hpp"
#include "run/record/record.hpp"

namespace threadmap::cpu {

/// A core lets this many threads wait for one another.
constexpr u64 most_resident_threads = 1 << 16;

/// Throws a Refusal for an instruction that it does not support, or a run that would not fit in memory.
/// The record keeps the plan alive.
Record run(const std::shared_ptr<const Plan>& plan, const RunLimits& limits, Progress& progress);

/// Throws that Refusal without running anything.
void require_supported(const Plan& plan);

/// Runs a program's launches as they come, on arrays that keep their contents, and records nothing.
class LiveEngine {
public:
    /// The plan may gain arrays between calls.
    LiveEngine(const Plan& plan, const RunLimits& limits, Progress& progress);
    ~LiveEngine();
    LiveEngine(const LiveEngine&) = delete;
    LiveEngine& operator=(const LiveEngine&) = delete;

    /// Of an array that is not shared.
    std::span<u8> bytes_of(u32 array);
    /// Gives the array's memory back. It then reads as zeros.
    void release(u32 array);
    /// Runs the plan's only launch.
    Effects run();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace threadmap::cpu
