// Fixed-width integers under the names that PTX gives them, and arithmetic on them.
#pragma once

#include <cstdint>
#include <utility>

namespace threadmap {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

/// Rounds up. `count` must not be negative, and `size` must be positive.
template <typename T> constexpr T ceil_div(T count, T size) {
    return count / size + (count % size != 0 ? 1 : 0);
}

template <typename T> constexpr T round_up(T count, T multiple) {
    return ceil_div(count, multiple) * multiple;
}

/// Rounds down, below zero too. `divisor` must be positive.
constexpr s64 floor_div(s64 number, s64 divisor) {
    return number / divisor - (number % divisor < 0 ? 1 : 0);
}

/// The lowest `width` bits, from 1 to 64, as a signed number.
constexpr s64 sign_extended(u64 bits, u64 width) {
    return static_cast<s64>(bits << (64 - width)) >> (64 - width);
}

constexpr u64 lowest_bits(u64 bits, u64 width) {
    return bits << (64 - width) >> (64 - width);
}

} // namespace threadmap
