// What a CUtensorMap holds here. NVIDIA's form is opaque, so the runtime writes this one and lowered copies read it.
#pragma once

#include <array>
#include <cstdint>

namespace threadmap::ptx {

struct TensorMap {
    static constexpr std::uint32_t most_axes = 5;
    /// A copy moves this many bytes at a time.
    static constexpr std::uint32_t piece_bytes = 16;

    struct Axis {
        std::uint64_t stride = 0; ///< bytes
        std::uint32_t extent = 0;
        std::uint16_t box = 0;
        std::uint16_t step = 0; ///< between the elements that are copied; along the first axis, between pieces
    };

    std::uint64_t address = 0;
    std::uint16_t rank = 0;
    std::uint16_t pitch = 0;            ///< of a row of the box in shared memory
    std::uint32_t swizzled_bits = 0;    ///< of a shared address, which those three places higher flip
    std::array<Axis, most_axes> axes{}; ///< the fastest first
    std::array<char, 32> element{};     ///< as --array names a type
};
static_assert(sizeof(TensorMap) == 128);

} // namespace threadmap::ptx
