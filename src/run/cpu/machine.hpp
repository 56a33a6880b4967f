// What all the blocks of a run share: the arrays, and whoever records or watches them.
#pragma once

#include "run/cpu/contents.hpp"
#include "run/cpu/program.hpp"
#include "run/cpu/read_buffer.hpp"
#include "run/cpu/standstill.hpp"
#include "run/record/cpu_plane.hpp"
#include "run/record/printing.hpp"

#include <deque>

namespace threadmap::cpu {

struct Storage {
    /// `threads` is how many may touch it, which tells whether it is worth huge pages.
    Storage(Array described, bool records, u64 threads);

    Array array;
    u64 bytes;
    /// If all cells are 1 << cell_shift bytes with nothing between them; otherwise -1.
    int cell_shift = -1;
    std::shared_ptr<CpuContents> contents; ///< null for shared memory, which each block has
    std::shared_ptr<CpuPlane> writes;      ///< null unless it is recorded
    std::shared_ptr<CpuPlane> reads;
};

/// What one interpreter has seen of one array.
struct Tally {
    Totals stray_writes;
    Totals stray_reads;
    ArrayRecord record; ///< its flags and clashes
    bool is_read = false;
};

/// What one interpreter has seen.
struct Notes {
    std::vector<Fault> faults;
    std::vector<PrintedText> printed;
    u64 printed_bytes = 0;
    u64 prints_left_out = 0;
    std::vector<Tally> tallies; ///< one for each array
    ReadBuffer reads;

    Tally& tally_of(u32 array) {
        if (tallies.size() <= array) tallies.resize(array + 1);
        return tallies[array];
    }
};

struct Machine {
    Machine(const Plan& run_plan, bool keeps_a_record, const RunLimits& run_limits, Progress& run_progress);

    void apply(const std::vector<HostWrite>& writes);
    /// Throws Cancelled, or a Refusal if the record has outgrown the memory.
    void check() const;

    const Plan& plan;
    bool records;
    RunLimits limits;
    u64 loop_budget;
    Progress& progress;
    std::deque<Storage> arrays;
    bool shows_values = true; ///< to observers, which keeps them off the vector code
    ValueFollower* follower = nullptr;
    bool is_reversed = false;
    std::atomic<bool> has_ended = false;
    /// Counts the times that some warp got anywhere; while it stands still, polling is in vain.
    std::atomic<u64> advances = 0;
    Standstill standstill;
};

} // namespace threadmap::cpu
