// Shadow memory for Screen. A stamp says who has touched some bytes since the last thing that orders them. Like
// src/judge/analysis/screening.cpp, it knows only launches, barriers of whole blocks and __syncwarp of whole warps.
// Its clocks wrap, which can only make an old access look recent: what it passes is right.
#pragma once

#include "threads.h"

constexpr unsigned several = 32;
constexpr unsigned only_atomics = 33;

/// Of one block.
struct Stamp {
    unsigned lane : 6;        ///< or several, which only read
    unsigned warp : 6;        ///< or several, which only read, or only_atomics
    unsigned warp_syncs : 5;
    unsigned barriers : 12;
    unsigned is_written_since_the_warp_sync : 1;
    unsigned is_written_since_the_barrier : 1;
    unsigned is_set : 1;
};

/// Of one launch.
struct GlobalStamp {
    Stamp stamp;                 ///< or, once it has several blocks, the bits of the second one's number
    unsigned block : block_bits; ///< plus one
    unsigned kinds : 3;          ///< a bit for each Kind of access
    unsigned has_several_blocks : 1;
};

template <typename To, typename From> INLINE To bits_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

INLINE Stamp stamp_of(const Thread* thread, unsigned kind, bool is_for_several_lanes) {
    return {is_for_several_lanes ? several : lane_number(), kind == Atomic ? only_atomics : thread_in_block() / 32, thread->warp_syncs, thread->barriers, kind != Read, kind != Read, 1};
}

/// Enters an access, and returns whether it is in order.
INLINE bool enter(Stamp& last, Stamp now) {
    const bool reads = !now.is_written_since_the_barrier;
    if (!last.is_set || last.barriers != now.barriers) return last = now, true;
    if (last.warp == only_atomics || now.warp == only_atomics) return last.warp == now.warp;
    if (last.warp != now.warp) return last.warp = several, reads && !last.is_written_since_the_barrier;
    last.is_written_since_the_barrier |= !reads;
    if (last.warp_syncs != now.warp_syncs) {
        now.is_written_since_the_barrier = last.is_written_since_the_barrier;
        return last = now, true;
    }
    if (last.lane != now.lane || now.lane == several) return last.lane = several, reads && !last.is_written_since_the_warp_sync;
    last.is_written_since_the_warp_sync |= !reads;
    return true;
}

INLINE bool enter(GlobalStamp& last, Stamp now, unsigned kind) {
    const unsigned block = block_in_plan() + 1;
    if (last.block <= threadmap_launch.first_block) last = {{}, block, 0, 0};
    last.kinds |= 1U << kind;
    if (last.block != block && !last.has_several_blocks) last = {bits_as<Stamp>(block), last.block, last.kinds, 1};
    return last.has_several_blocks ? last.kinds == 1U << Read || last.kinds == 1U << Atomic : enter(last.stamp, now);
}

/// Most accesses leave a stamp as it is, and need no atomic. Returns whether `change` was content.
template <typename Stamped, typename Bits, typename Change> INLINE bool update(Bits* place, Stamped& stamp, const Change& change) {
    for (Bits seen = *(volatile Bits*)place;;) {
        stamp = bits_as<Stamped>(seen);
        if (!change()) return false;
        const Bits before = seen;
        if (bits_as<Bits>(stamp) == before || (seen = atomicCAS(place, before, bits_as<Bits>(stamp))) == before) return true;
    }
}

/// `offset` is from the array's cell 0, and in bounds.
LINKED void threadmap_watch(Thread* thread, unsigned index, unsigned kind, Word offset, unsigned bytes) {
    ONLY_IF(variant == Screen);
    const Array& array = described(index);
    if (!array.is_internal) thread->has_worked = true;
    if (array.shadow == 0) return;
    // Lanes that read one cell would otherwise take turns at its stamp.
    const unsigned crowd = lanes_with_the_last(kind == Read ? array.base + offset : lane_number()) & lanes_with_the_last(bytes);
    const bool is_in_a_crowd = (crowd & (crowd - 1)) != 0 && (crowd >> lane_number() & 1) != 0;
    if (is_in_a_crowd && lane_number() != highest_lane(crowd)) return;
    const Stamp now = stamp_of(thread, kind, is_in_a_crowd);
    const Word first = offset >> array.shadow_shift, end = (offset + bytes - 1 >> array.shadow_shift) + 1;
    // A part of a shared cell would pass for all of it having been written.
    if (array.is_shared && bytes >> array.shadow_shift == 0) return suspect();
#pragma unroll 1
    for (Word i = first; i < end; ++i) {
        if (Stamp last{}; array.is_shared) {
            if (!update((unsigned*)(threadmap_shared + array.shadow) + i, last, [&] { return (last.is_set || kind == Write) && enter(last, now); })) suspect();
        } else if (GlobalStamp seen{}; !update(in_global<Word>(array.shadow) + i, seen, [&] { return enter(seen, now, kind); })) {
            const bool has_met_the_second = seen.has_several_blocks && seen.block == block_in_plan() + 1;
            threadmap_suspect((has_met_the_second ? bits_as<unsigned>(seen.stamp) : seen.block) - 1);
        }
    }
}

/// `site` tells the barrier and the calls that led to it. The next barrier but one cannot be reached before this is read.
INLINE void arrive_at_barrier(Thread* thread, unsigned site) { ((volatile unsigned*)block_state().barrier_sites)[thread->barriers % 2] = site; }

INLINE void pass_barrier(Thread* thread, unsigned site) {
    const volatile BlockState& state = block_state();
    if (state.barrier_sites[thread->barriers % 2] != site || ~state.inverted_first_exit <= thread->barriers) suspect();
    ++thread->barriers;
    thread->has_worked = false;
}

INLINE void leave_block(const Thread* thread) {
    if (thread->has_worked && *(volatile unsigned*)&block_state().inverted_first_exit < ~thread->barriers) atomicMax(&block_state().inverted_first_exit, ~thread->barriers);
    __threadfence_block();
}

/// Before a call that the lanes of `mask` make together.
LINKED void threadmap_check_warp_call(Thread* thread, unsigned mask, unsigned site, unsigned is_syncwarp, unsigned is_shuffle) {
    ONLY_IF(variant == Screen);
    int agree;
    __match_all_sync(mask, Word(site) << 32 | mask, &agree);
    const unsigned present = __ballot_sync(mask, 1), threads = block_size() - thread_in_block() / 32 * 32;
    if (!agree || (is_shuffle && present != ~0U)) return suspect();
    if (is_syncwarp && present == (threads < 32 ? (1U << threads) - 1 : ~0U)) ++thread->warp_syncs;
}
