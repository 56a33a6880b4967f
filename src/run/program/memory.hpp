// A running program's device memory. Each array has its bytes on the CPU, and on the GPU too once a launch runs there;
// the newer side is copied over when the other is needed. The program's own view of managed and pinned memory is a
// third copy.
#pragma once

#include "run/cpu/engine.hpp"
#include "run/gpu/engine.hpp"
#include "run/program/shared_memory.hpp"
#include "run/wire/wire.hpp"

#include <deque>
#include <functional>

namespace threadmap {

constexpr u64 device_memory_bytes = u64{32} << 30U;
constexpr u64 max_allocations = 65'536;

/// [begin, end)
struct ByteRange {
    u64 begin = 0;
    u64 end = 0;

    u64 size() const { return end - begin; }
    void widen(ByteRange other) {
        *this = size() == 0 ? other : ByteRange{std::min(begin, other.begin), std::max(end, other.end)};
    }
};

/// Numbers the distinct call stacks of a run. 0 is an unknown one.
using CallSite = int;

struct Allocation {
    wire::Memory kind = wire::Memory::Device;
    wire::Box sizes;
    u32 device = 0;
    CallSite site = 0;
    std::string name; ///< if --entry gave it one
    std::optional<CallSite> freed_at;
};

class Memory {
public:
    /// `gpu` may be null. `plan` is the live one, which gains an array for each allocation and variable.
    Memory(Plan& plan, const gpu::Engine* gpu, const RunLimits& limits, Progress& progress);

    /// Told of each change that the host made through its own view.
    std::function<void(u32 array, ByteRange)> on_host_change;

    /// Unset if the device has no room. Throws a Refusal past threadmap's own limits.
    std::optional<u32> allocate(const Allocation& allocation);
    void free(u32 array, CallSite site);
    /// Null for a variable.
    const Allocation* allocation_of(u32 array) const;
    /// Makes an array reachable by the host, and returns the descriptor for it to map.
    Descriptor share(u32 array);
    bool is_shared_with_host(u32 array) const { return array < held_.size() && held_[array].host_view; }

    /// Pinned memory is watched only once a kernel might have its address, as most of it only serves copies.
    void note_addresses_in(std::span<const u8> bytes);
    bool can_be_reached(u32 array) const { return array >= held_.size() || !held_[array].is_out_of_reach; }

    /// The array's current bytes. A change to them within `range` must be followed by changed().
    std::span<u8> bytes(u32 array, ByteRange range, bool is_overwritten = false);
    void changed(u32 array, ByteRange range);
    /// Without what the host may have changed through its own view.
    std::span<u8> last_known_bytes(u32 array);
    void take_host_changes();

    /// Runs the plan's only launch.
    Effects launch(bool prefers_the_cpu);

private:
    struct Held {
        std::optional<Allocation> allocation;
        std::optional<SharedMemory> host_view;
        bool is_out_of_reach = false;
        bool is_newer_on_gpu = false;
        ByteRange newer_on_cpu;
        u64 filled_bytes = 0;
    };

    Held& held(u32 array);
    void take_host_changes(u32 array, ByteRange range);
    void count_as_filled(Held& array, u64 bytes);

    Plan& plan_;
    cpu::LiveEngine cpu_;
    std::optional<gpu::LiveEngine> gpu_;
    std::deque<Held> held_;
    std::vector<u32> host_views_;
    std::array<u64, wire::most_devices> used_bytes_{};
    u64 allocations_ = 0;
    u64 filled_bytes_ = 0; ///< of the machine's memory, by the host's copies and views
};

} // namespace threadmap
