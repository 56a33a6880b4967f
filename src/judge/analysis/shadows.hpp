// The last writer and readers of each cell, as far as a screening needs them. Each function returns whether the access
// is plainly in order.
#pragma once

#include "base/zeroed_memory.hpp"
#include "run/cpu/observer.hpp"

#include <tbb/spin_mutex.h>

namespace threadmap {

/// What orders the accesses of one block.
struct BlockClock {
    static constexpr u32 latest = (1U << 20U) - 1;

    u32 now = 1;
    u32 last_barrier = 1;
    std::array<u32, warp_size> last_warp_sync{};
};

/// Of a shared array in one block.
class TileShadow {
public:
    void start(const Array& array, u64 bytes);
    bool access(const BlockClock& clock, u32 warp, const cpu::Access& access);
    /// Before the clock moves on, for a __syncwarp and for a barrier.
    void settle_reads(const BlockClock& clock);
    void pass_barrier();

private:
    /// Most tiles are only read between two barriers, so reads are not entered until something is written.
    struct Reads {
        std::array<u32, warp_size> places;
        cpu::LaneMask lanes;
        u32 warp;
        u32 cells;
    };

    template <typename Visit> static bool each_place(const Reads& reads, const Visit& visit);
    void enter(const BlockClock& clock, const Reads& reads);

    int shift_ = 0;
    std::vector<u32> writers_; ///< a time and who, for each cell; 0 if there was none
    std::vector<u32> readers_;
    std::vector<Reads> unentered_;
    u64 unwritten_ = 0;
    bool is_written_since_the_barrier_ = false;
};

/// Of a global array, for all cores. Only launches order its accesses.
class ArrayShadow {
public:
    explicit ArrayShadow(const Array& array);
    static u64 bytes_for(const Array& array);

    /// All threads below `first_running` have ended. Returns the earlier thread if the access is not in order.
    std::optional<ThreadId> access(const cpu::WarpStep& step, const cpu::Access& access, ThreadId first_running,
                                   bool runs_alone);

private:
    struct Users {
        u32 writer; ///< a thread plus one, and a top bit if it was atomic
        u32 reader; ///< likewise, if there were several
    };
    struct alignas(64) Lock {
        tbb::spin_mutex mutex;
    };

    int shift_;
    ZeroedMemory users_;
    std::array<Lock, 127> locks_;
};

} // namespace threadmap
