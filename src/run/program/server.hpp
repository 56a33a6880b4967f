// Reads a program's requests, and has the device carry them out. Nothing in a request is trusted.
#pragma once

#include "run/program/device.hpp"

namespace threadmap {

constexpr u64 max_program_launches = 1 << 18;
constexpr u64 max_program_calls = 1 << 22;

/// Both return false once the program is gone.
struct Channel {
    std::function<bool(std::span<u8>)> receive;
    std::function<bool(std::span<const u8>, int descriptor)> send;
};

struct Served {
    enum class End : u8 {
        Closed,  ///< by the program
        Refused, ///< it needs what threadmap cannot do; `why` says what, to follow "then"
        TooLong, ///< it passed a limit on its calls; likewise
        Stuck,   ///< in a kernel
        Garbled,
        WantsDevices, ///< it takes `devices` for granted
    };

    End end = End::Closed;
    Diagnostic why; ///< its line is a CallSite, unless `is_in_a_kernel`
    bool is_in_a_kernel = false;
    u32 devices = 0;
};

/// With `may_add_devices`, it ends as soon as the program chooses a device that it never asked about.
Served serve(const Channel& channel, Device& device, bool may_add_devices, Progress& progress);

} // namespace threadmap
