// Memory that threadmap and a program's process both map.
#pragma once

#include "base/numbers.hpp"

#include "confine/descriptor.hpp"
#include <memory>
#include <span>

namespace threadmap {

using confine::Descriptor;

class SharedMemory {
public:
    /// Zeros. `file` becomes what the program maps; its size is sealed, so the program cannot take pages from under us.
    SharedMemory(u64 bytes, Descriptor& file);

    /// The program may change them at any time.
    std::span<u8> bytes() const { return {start_.get(), start_.get_deleter().bytes}; }

private:
    struct Unmap {
        u64 bytes;
        void operator()(u8* start) const;
    };
    std::unique_ptr<u8, Unmap> start_;
};

} // namespace threadmap
