// Every allocation that the program has made, live or freed, by which its pointers are judged.
#pragma once

#include "calls.hpp"

namespace threadmap::runtime {

constexpr u64 page_bytes = 4096;

enum class Kind { Device, Managed, Pinned, Registered, Image, Descriptor };

struct Allocation {
    u64 address = 0;
    u64 bytes = 0;
    Kind kind = Kind::Device;
    int device = 0;
    unsigned flags = 0;
    bool is_variable = false;
    bool is_freed = false;
    bool was_reset = false; ///< cudaDeviceReset is what freed it

    bool is_on_host() const { return kind == Kind::Pinned || kind == Kind::Registered; }
    const char* how_freed() const { return was_reset ? "freed by cudaDeviceReset" : "freed"; }
    bool is_mapped() const { return kind == Kind::Pinned || kind == Kind::Managed; }
};

inline u64 address_of(const void* pointer) {
    return reinterpret_cast<u64>(pointer);
}
inline void* pointer_to(u64 address) {
    return reinterpret_cast<void*>(address);
}

/// On the current device. `name` is that of an array of --entry.
Allocation& allocate(Kind kind, const wire::Box& sizes, u64 texel_bytes = 0, std::string_view name = {});
Allocation& allocate(Kind kind, u64 bytes);
/// Enters memory that was got another way, and maps it if there is a descriptor.
Allocation& adopt(const Allocation& allocation, int descriptor = -1);
void release(Allocation& allocation);
void release_all_of_device();

/// The allocation that holds the address, even if it is freed.
Allocation* allocation_at(u64 address);
/// The device allocation that the address is probably meant to be in, but is past the end of.
const Allocation* allocation_overshot_by(u64 address);
bool is_any_live_within(u64 address, u64 bytes);
u64 bytes_in_use();

} // namespace threadmap::runtime
