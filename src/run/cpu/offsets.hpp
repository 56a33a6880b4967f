// Where the lanes of one access go, and the patterns in that.
#pragma once

#include "run/cpu/lanes.hpp"

namespace threadmap::cpu {

constexpr u32 half_warp = warp_size / 2;

inline bool are_all_the_same(const u64* addresses) {
    u64 differences = 0;
#pragma GCC unroll 8
    for (u32 lane = 0; lane < warp_size; ++lane) differences |= addresses[lane] ^ addresses[0];
    return differences == 0;
}

/// Whether each half of a whole warp is on one cell, or each is on a row, as most are.
inline bool has_regular_halves(const u64* addresses, u32 bytes) {
    const u64 step = addresses[1] - addresses[0];
    if (step != 0 && step != bytes) return false;
    using Addresses [[gnu::vector_size(32), gnu::may_alias]] = u64;
    const auto* const quads = reinterpret_cast<const Addresses*>(addresses);
    Addresses differences{};
    Addresses distances{0, step, 2 * step, 3 * step};
#pragma GCC unroll 4
    for (u32 quad = 0; quad < 4; ++quad, distances += 4 * step)
        differences |=
            ((quads[quad] - distances) ^ addresses[0]) | ((quads[quad + 4] - distances) ^ addresses[half_warp]);
    return (differences[0] | differences[1] | differences[2] | differences[3]) == 0;
}

/// In bytes from the start of an array or the stack. An idle lane has the first active one's.
struct Offsets {
    alignas(32) std::array<u32, warp_size + 1> of; ///< one more, for following()
    /// What is not so of the lower 16 lanes, and in the next byte of the upper 16.
    u32 irregular;

    enum : u32 { Inside = 1, Equal = 2, Consecutive = 4 };

    bool half_is(u32 half, u32 pattern) const { return (irregular >> (8 * half) & pattern) == 0; }
    bool are_equal() const { return (irregular & Equal * 0x101) == 0 && of[0] == of[half_warp]; }
    bool are_a_row(u32 bytes) const {
        return (irregular & Consecutive * 0x101) == 0 && of[0] + half_warp * bytes == of[half_warp];
    }

    /// Returns whether each has `bytes` aligned bytes below `limit`.
    bool find(const Op& op, Warp& warp, u64 base, u64 limit, u32 bytes) {
        if (limit < bytes) return false;
        of.back() = 0;
        const u64* const addresses = warp.file<u64>(op.inputs[0]);
        const u64 shift = op.offset - base;
        const LaneMask active = warp.active();
        const auto offset_of = [&](u32 lane) { return static_cast<u32>(addresses[lane] + shift); };
        const u32 first = offset_of(std::countr_zero(active));
        const u32 upper_first = (active & lane_bits[half_warp]) != 0 ? offset_of(half_warp) : first;
        const auto last_allowed = static_cast<u32>(std::min<u64>(limit - bytes, 0xFFFF'F000));
        const u32 high_bits = op.is_shared ? 0 : ~0U;
        if (std::has_single_bit(active) || (base == local_base && are_all_the_same(addresses))) {
            of.fill(first);
            irregular = Consecutive * 0x101;
            const auto high = static_cast<u32>((addresses[std::countr_zero(active)] + shift) >> 32U);
            return ((high & high_bits) | (first & (bytes - 1))) == 0 && first <= last_allowed;
        }
        if (active == ~LaneMask{0} && find_regular_halves(addresses, first, upper_first, bytes)) {
            const auto is_inside = [&](u32 half) {
                const u32 start = of[half * half_warp];
                const auto high = static_cast<u32>((addresses[half * half_warp] + shift) >> 32U);
                return ((high & high_bits) | (start & (bytes - 1))) == 0 && start <= last_allowed &&
                       of[half * half_warp + half_warp - 1] <= last_allowed;
            };
            return is_inside(0) && is_inside(1);
        }
        u32 found = 0;
#pragma GCC ivdep
#pragma GCC unroll 4
        for (u32 lane = 0; lane < warp_size; ++lane) {
            const u32 chosen = -static_cast<u32>((active & lane_bits[lane]) != 0);
            const u32 offset = of[lane] = (offset_of(lane) & chosen) | (first & ~chosen);
            const u32 high = static_cast<u32>((addresses[lane] + shift) >> 32U) & high_bits & chosen;
            const u32 wrong = high | (offset & (bytes - 1)) | (std::max(offset, last_allowed) ^ last_allowed);
            const u32 distance = offset - (lane < half_warp ? first : upper_first);
            found |= ((wrong != 0 ? Inside : 0U) | (distance != 0 ? Equal : 0U) |
                      (distance != lane % half_warp * bytes ? Consecutive : 0U))
                     << (lane < half_warp ? 0 : 8);
        }
        irregular = found;
        return (found & Inside * 0x101) == 0;
    }

    /// Returns whether it has them. Then it is described.
    bool find_regular_halves(const u64* addresses, u32 lower_first, u32 upper_first, u32 bytes) {
        const u64 step = addresses[1] - addresses[0];
        if (!has_regular_halves(addresses, bytes)) return false;
        for (u32 lane = 0; lane < half_warp; ++lane) {
            of[lane] = lower_first + lane * static_cast<u32>(step);
            of[half_warp + lane] = upper_first + lane * static_cast<u32>(step);
        }
        irregular = (step == 0 ? Consecutive : Equal) * 0x101;
        return true;
    }

    /// The active lanes, above lane 0, that are `step` after an active one below them.
    LaneMask following(u32 step, LaneMask active) const {
        alignas(32) std::array<u32, warp_size> is_followed;
        for (u32 lane = 0; lane < warp_size; ++lane) is_followed[lane] = of[lane + 1] - of[lane] == step ? 1 : 0;
        return mask_of(is_followed.data()) << 1U & active & active << 1U;
    }
};

} // namespace threadmap::cpu
