// CUDA's dim3, wide enough to hold the sizes that CUDA would refuse.
#pragma once

#include "base/numbers.hpp"

#include <string>

namespace threadmap {

struct Dim3 {
    u64 x = 1, y = 1, z = 1;

    constexpr u64 volume() const { return x * y * z; }
    constexpr u64 operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }
    /// With this as an extent: the index whose number is `flat`, x fastest.
    constexpr Dim3 unflatten(u64 flat) const { return {flat % x, flat / x % y, flat / x / y}; }
    constexpr u64 flatten(Dim3 index) const { return index.x + x * (index.y + y * index.z); }
    bool operator==(const Dim3&) const = default;
};

/// "(2,3,1)"
inline std::string to_string(Dim3 d) {
    return "(" + std::to_string(d.x) + "," + std::to_string(d.y) + "," + std::to_string(d.z) + ")";
}

} // namespace threadmap
