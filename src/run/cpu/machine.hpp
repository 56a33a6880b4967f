// What all the blocks of a run share: the arrays, and whoever records or watches them.
#pragma once

#include "run/cpu/program.hpp"
#include "run/record/cpu_plane.hpp"
#include "run/record/printing.hpp"

#include <mutex>

namespace threadmap::cpu {

/// An array's bytes. Starting contents other than zeros are written a chunk at a time, when first needed.
class CpuContents final : public FinalContents {
public:
    explicit CpuContents(Array array, bool is_dense = false);

    void read(u64 byte_offset, std::span<u8> out) const override;
    /// The bytes [offset, offset + size) are then ready.
    u8* at(u64 offset, u64 size) const {
        if (is_lazy_) fill(offset, size);
        return bytes_.data() + offset;
    }

private:
    void fill(u64 offset, u64 size) const;

    Array array_;
    bool is_lazy_;
    ZeroedMemory bytes_;
    ZeroedMemory filled_; ///< a byte a chunk
    mutable std::mutex mutex_;
};

struct Storage {
    Storage(Array described, bool records, u64 threads = 0);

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
};

struct Machine {
    Machine(const Plan& run_plan, bool records, const RunLimits& run_limits, Progress& run_progress);

    void apply(const std::vector<HostWrite>& writes);
    /// Throws Cancelled, or a Refusal if the record has outgrown the memory.
    void check() const;

    const Plan& plan;
    RunLimits limits;
    Progress& progress;
    std::deque<Storage> arrays;
    std::span<Observer* const> observers;
    std::atomic<bool> has_ended = false;
    /// Counts the times that some warp got anywhere; while it stands still, polling is in vain.
    std::atomic<u64> advances = 0;
};

} // namespace threadmap::cpu
