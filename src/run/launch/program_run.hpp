// What a whole program did when it ran, beside the launches that its plan holds.
#pragma once

#include "run/launch/stream_order.hpp"

#include <optional>
#include <string>
#include <vector>

namespace threadmap {

/// One entry of the timeline.
struct ProgramStep {
    enum class Kind : u8 { Allocate, ToDevice, ToHost, WithinDevice, Set, Launch, Library, Free };

    Kind kind = Kind::Allocate;
    int line = 0;
    u32 device = 0;
    std::optional<u32> array;  ///< into Plan::arrays: the one that it changes, or else the one that it reads
    std::optional<u32> source; ///< of a copy within the device
    u64 bytes = 0;
    std::optional<u32> launch; ///< into Plan::launches; unset for one that ran but is not recorded
    std::string kernel;        ///< of a launch
    u64 times = 1;             ///< it stands for this many in a row

    /// How far the plan has got once the step is done: this many launches, and this many of the writes that follow
    /// them.
    u32 launches_done = 0;
    u32 writes_done = 0;
    bool is_exact = true; ///< whether the arrays then hold what they did in the program
};

/// A call that failed, or the way in which the program did.
struct HostFault {
    enum class Kind : u8 {
        Expectable, ///< a query or an allocation failed
        Refused,    ///< a copy, a set or a free that CUDA refuses
        UseAfterFree,
        HostAccess, ///< the host followed a device pointer, or went past the end of an array
        ShortCopy,
        LostResult, ///< a copy from the host replaced what a kernel wrote, unread
        NoLaunch,
        PrintfFormat,
        OddPrintfFormat, ///< of the right sort but the wrong size, which often prints well enough
        Crash,
        ExitStatus,
        Endless,
        TooManyCalls,
        // Seen while a launch ran. They count only if the record does not show the same.
        OutOfBounds,
        Misaligned,
        Assertion,
        EndlessKernel,
    };

    Kind kind = Kind::Refused;
    int line = 0;
    std::optional<u32> array;
    std::string message; ///< whole sentences
    u64 count = 1;
};

struct ProgramRun {
    bool has_finished = false;    ///< it came to its own end, with any exit status
    bool has_hit_a_limit = false; ///< of time or of the host's memory
    std::optional<int> exit;      ///< 128 plus the signal for one that a signal ended; unset if threadmap stopped it
    std::string output;           ///< of the host and the device, as a GPU run orders it
    std::string errors;
    u32 devices = 1;
    u64 launches = 0; ///< recorded or not
    std::vector<ProgramStep> steps;
    u64 steps_left_out = 0; ///< from the end
    std::vector<HostFault> faults;
    std::vector<MemoryUse> memory_uses; ///< in the order of the calls
};

} // namespace threadmap
