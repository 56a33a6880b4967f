// Address space that reads as zeros, and costs memory only where it is written.
#pragma once

#include "base/numbers.hpp"

#include <memory>

namespace threadmap {

class ZeroedMemory {
public:
    ZeroedMemory() = default;
    /// Throws a Refusal if the system has no room for it. Say `is_dense` if most of it will be written.
    explicit ZeroedMemory(u64 bytes, bool is_dense = false);

    template <typename T = u8> T* data() const { return static_cast<T*>(start_.get()); }

private:
    struct Unmap {
        u64 bytes;
        void operator()(void* start) const;
    };
    std::unique_ptr<void, Unmap> start_;
};

/// What the process can count on: the machine's memory, or its own limit if that is lower.
u64 usable_memory();
/// What `ulimit` lets the process map, touched or not.
u64 address_space();

} // namespace threadmap
