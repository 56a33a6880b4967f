// Who a thread is, and where its arrays are.
#pragma once

#include "layout.h"

using namespace recorder;

extern "C" {
__constant__ Launch threadmap_launch;
}
extern __shared__ __align__(32) unsigned char threadmap_shared[];

/// What the host links to each kernel. Everything else is inlined.
#define LINKED extern "C" __device__ __noinline__
/// Keeps the driver from compiling what a variant never calls.
#define ONLY_IF(condition) if constexpr (!(condition)) return
#define INLINE static __device__ __forceinline__

constexpr Word local_base = 1ULL << 56;
/// Then each has one segment and cells of one size, and the driver has much less to compile.
constexpr bool all_arrays_are_plain = PLAIN_ARRAYS;
constexpr Variant variant = Variant(VARIANT);
constexpr bool records = variant == Direct || variant == Placed;

INLINE Results& results() { return *(Results*)threadmap_launch.results; }
INLINE ArrayResult& result_of(unsigned index) { return ((ArrayResult*)(&results() + 1))[index]; }
INLINE BlockState& block_state() { return *(BlockState*)threadmap_shared; }

INLINE unsigned block_index(unsigned axis) {
    const Slice& slice = threadmap_launch.slice;
    const unsigned shift = slice.y_shift + slice.z_shift;
    if (axis == 0) return slice.origin[0] + (blockIdx.x >> shift);
    if (axis == 1) return slice.origin[1] + (blockIdx.y << slice.y_shift) + (blockIdx.x & ((1U << slice.y_shift) - 1));
    return slice.origin[2] + (blockIdx.z << slice.z_shift) + (blockIdx.x & ((1U << slice.z_shift) - 1));
}
INLINE Word block_number() { return block_index(0) + Word(threadmap_launch.grid[0]) * (block_index(1) + threadmap_launch.grid[1] * block_index(2)); }
INLINE bool is_block_0() {
    const unsigned* const origin = threadmap_launch.slice.origin;
    return (blockIdx.x | blockIdx.y | blockIdx.z | origin[0] | origin[1] | origin[2]) == 0;
}
INLINE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
INLINE unsigned thread_in_block() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
INLINE unsigned lane_number() { return thread_in_block() % 32; }
INLINE Word thread_id() { return threadmap_launch.first_thread + block_number() * block_size() + thread_in_block(); }
INLINE unsigned highest_lane(unsigned lanes) { return 31 - __clz(lanes); }
INLINE unsigned multiprocessor() {
    unsigned number;
    asm("mov.u32 %0, %%smid;" : "=r"(number));
    return number;
}

/// The lanes here that have the same key as the last of them. That finds a broadcast far sooner than a match does.
template <typename Key> INLINE unsigned lanes_with_the_last(Key key) {
    const unsigned lanes = __activemask();
    return __ballot_sync(lanes, __shfl_sync(lanes, key, highest_lane(lanes)) == key);
}

// These are as in src/run/launch/address.hpp.
INLINE unsigned window_at(Word address) { return unsigned((address + (1ULL << 55)) >> 56) - 2; }
INLINE bool is_local_address(Word address) { return window_at(address) == window_at(local_base); }
INLINE Word base_of_window(unsigned window) { return (Word(window + 2) << 56) + (((window + 1) * 0x9E3779B97F4A7C15ULL) >> 10 & ~1023ULL); }
INLINE Word shared_to_generic(unsigned address) {
    const unsigned window = ((address + (1U << 23)) >> 24) - 2;
    return base_of_window(window) + (long long)int(address - ((window + 2) << 24));
}
INLINE unsigned generic_to_shared(Word address) { return ((window_at(address) + 2) << 24) + unsigned(address - base_of_window(window_at(address))); }

/// As threadmap::Plan::array_at.
INLINE unsigned array_at(Word address) {
    if constexpr (variant == Direct) return window_at(address);
    const Word offset = address - (1ULL << 44);
    const unsigned plot = offset >> 45 == 0 ? 256 + (offset >> 35) : 1280 + ((offset - (1ULL << 45)) >> 28);
    const unsigned place = offset >> 46 == 0 ? plot : window_at(address);
    return place < threadmap_launch.places ? __ldg((const unsigned*)threadmap_launch.array_in_place + place) : ~0U;
}

INLINE const Array& described(unsigned index) {
    if constexpr (variant == Direct) return threadmap_launch.arrays[index];
    const Array* const arrays = (const Array*)threadmap_launch.placed_arrays;
    __builtin_assume(__isGlobal(arrays));
    return arrays[index];
}

/// A member of what is described, in a way that lets the driver take the load out of a loop.
INLINE Word unchanging(const Word& member) { return variant == Direct ? member : __ldg(&member); }

template <typename T> INLINE T* in_global(Word address) {
    T* const pointer = (T*)address;
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

/// Atomics on one address queue up, so look first.
INLINE void raise_to(Word& most, Word value) {
    if (__ldcg(&most) < value) atomicMax(&most, value);
}

/// The multiprocessor's own cache will do for the look, as a flag is never cleared.
INLINE void set_flag(unsigned& flag) {
    if (__ldca(&flag) == 0) flag = 1;
}

INLINE unsigned block_in_plan() { return threadmap_launch.first_block + block_number(); }

/// Leaves this block, and one that it met, to the CPU.
LINKED void threadmap_suspect(unsigned other_block) { raise_to(results().inverted_suspects, ~(Word(block_in_plan()) << 32 | other_block)); }
INLINE void suspect() { threadmap_suspect(block_in_plan()); }
