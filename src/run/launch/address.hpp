// Made-up addresses. The top byte of an address, rounded to nearest, is a window that holds one array.
// Bases are spaced irregularly, or an unsigned underflow times a power-of-two stride would land just
// beside the next array.
//
// Global and constant addresses are generic addresses. A shared address must fit 32 bits, so it is
// its window times 2^24 plus the offset, and cvta converts.
#pragma once

#include "base/numbers.hpp"

namespace threadmap {

/// A thread's stack, in the local and the generic space alike.
constexpr u64 local_base = u64{1} << 56U;
constexpr u64 address_of_function(int function) {
    return 0xF0000000U + 16 * static_cast<u64>(function);
}

/// Windows below this one hold null, small integers, functions and local memory.
constexpr u32 first_window = 2;
constexpr u32 max_arrays = 250;

constexpr u64 scatter_of_window(u32 window) {
    return ((window + 1) * 0x9E3779B97F4A7C15ULL) >> 10U;
}

/// A multiple of 1,024, after which a swizzle repeats, and within 2^54 of its window's middle.
constexpr u64 base_of_window(u32 window) {
    return (u64{window + first_window} << 56U) + (scatter_of_window(window) & ~u64{1023});
}

constexpr u32 window_at(u64 generic_address) {
    return static_cast<u32>((generic_address + (u64{1} << 55U)) >> 56U) - first_window;
}

constexpr bool is_local_address(u64 generic_address) {
    return window_at(generic_address) == window_at(local_base);
}

// A program's further arrays, and those that its host code can reach, lie in plots: addresses that a process can map,
// but that Linux gives to nothing unasked. The large plots come first.
constexpr u64 plots_start = u64{1} << 44U;
constexpr u64 bytes_of_a_plot_size = u64{1} << 45U;
constexpr u64 large_plot_bytes = u64{1} << 35U;
constexpr u64 small_plot_bytes = u64{1} << 28U;

/// Places number the windows, and then the plots.
constexpr u32 first_large_plot = 256;
constexpr u32 first_small_plot = first_large_plot + bytes_of_a_plot_size / large_plot_bytes;
constexpr u32 place_count = first_small_plot + bytes_of_a_plot_size / small_plot_bytes;

/// place_count or more for an address in none. kernels/recorder has the same function for the GPU.
constexpr u32 place_at(u64 generic_address) {
    const u64 offset = generic_address - plots_start;
    if (offset >= 2 * bytes_of_a_plot_size) return window_at(generic_address);
    if (offset < bytes_of_a_plot_size) return first_large_plot + offset / large_plot_bytes;
    return first_small_plot + (offset - bytes_of_a_plot_size) / small_plot_bytes;
}

/// Where `--fill random` starts for the array at this base. Stored scenes rely on these very values.
constexpr u64 random_seed_at(u64 base) {
    return base + (place_at(base) < first_large_plot ? scatter_of_window(place_at(base)) & 512U : 0);
}

/// An array starts a quarter into its plot, at an irregular page, and may fill half of it.
constexpr u64 base_of_place(u32 place) {
    if (place < first_large_plot) return base_of_window(place);
    const u64 scatter = (place * 0x9E3779B97F4A7C15ULL >> 52U) << 12U;
    if (place < first_small_plot)
        return plots_start + (place - first_large_plot) * large_plot_bytes + large_plot_bytes / 4 + scatter;
    return plots_start + bytes_of_a_plot_size + (place - first_small_plot) * small_plot_bytes + small_plot_bytes / 4 +
           scatter;
}

/// Where a process has its stack, heap and static data.
constexpr bool is_host_address(u64 address) {
    return address >= u64{1} << 22U && address < u64{1} << 47U && place_at(address) >= place_count;
}

constexpr u32 shared_base_of_window(u32 window) {
    return (window + first_window) << 24U;
}

constexpr u64 shared_to_generic(u32 shared_address) {
    const u32 window = ((shared_address + (1U << 23U)) >> 24U) - first_window;
    return base_of_window(window) +
           static_cast<u64>(s64{static_cast<s32>(shared_address - shared_base_of_window(window))});
}

constexpr u32 generic_to_shared(u64 generic_address) {
    const u32 window = window_at(generic_address);
    return shared_base_of_window(window) + static_cast<u32>(generic_address - base_of_window(window));
}

} // namespace threadmap
