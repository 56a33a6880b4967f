// What Count adds up. It mirrors src/judge/analysis/requests.cpp, and tests compare the two.
//
// A GPU brings the lanes of a warp together again when it likes, and seldom in instrumented code. So they take turns here
// as they do on the CPU: those at the block of the lowest rank run, and the others are parked.
#pragma once

#include "threads.h"

INLINE Tallies& tallies() { return *in_global<Tallies>(threadmap_launch.tallies); }
INLINE bool leads(unsigned lanes) { return lane_number() == highest_lane(lanes); }

INLINE void tally(unsigned line, unsigned array, unsigned counted, unsigned units, unsigned ideal_units) {
    const Word key = Word(line) << 32 | array << 2 | (counted + 1);
#pragma unroll 1
    for (unsigned i = 0, slot = key * 0x9E3779B97F4A7C15ULL >> 40; i < tally_slots; ++i, ++slot) {
        Word& owner = tallies().keys[slot % tally_slots];
        if (Word seen = __ldca(&owner); seen != key && (seen != 0 || ((seen = atomicCAS(&owner, 0, key)) != 0 && seen != key))) continue;
        else if (seen == 0) owner = key; // an atomic passes this multiprocessor's cache by
        Tally& sum = tallies().tallies[slot % tally_slots][multiprocessor() % tally_stripes];
        atomicAdd(&sum.times, 1);
        if (units != 0) atomicAdd(&sum.units, units);
        if (ideal_units != 0) atomicAdd(&sum.ideal_units, ideal_units);
        return;
    }
    suspect();
}

/// One lane for each value that `lanes` have.
INLINE unsigned one_for_each(unsigned lanes, unsigned value) { return __ballot_sync(lanes, leads(__match_any_sync(lanes, value))); }
INLINE unsigned one_for_each(unsigned lanes, Word value) { return __ballot_sync(lanes, leads(__match_any_sync(lanes, value))); }

INLINE bool are_paired(unsigned lanes, unsigned offset, unsigned distance) {
    const unsigned other = lane_number() ^ distance, from = lanes >> other & 1 ? other : lane_number();
    return __all_sync(lanes, __shfl_sync(lanes, offset, from) == offset);
}

/// The parts of the warp, `width` lanes each, in which there is one of `lanes`.
INLINE unsigned parts_with(unsigned lanes, unsigned width) {
    unsigned parts = 0;
    for (unsigned first = 0; first < 32; first += width) parts += lanes >> first << (32 - width) != 0;
    return parts;
}

/// Wide accesses are served a half or a quarter of the warp at a time.
INLINE uint2 wavefronts_of(unsigned lanes, unsigned offset, unsigned bytes, bool reads) {
    unsigned width = 32 / max(bytes / 4, 1U);
    if (width < 32 && reads && (are_paired(lanes, offset, 1) || are_paired(lanes, offset, 2))) width *= 2;
    const unsigned part = lane_number() / width, word = offset / 4, ideal = parts_with(lanes, width);
    // A match is slow, and words that lie close together cannot meet in a bank.
    if (__all_sync(lanes, word - __shfl_sync(lanes, word, __ffs(lanes) - 1) < 32)) return {ideal, ideal};
    const unsigned in_the_bank = __popc(__match_any_sync(lanes, word % 32 << 5 | part) & one_for_each(lanes, word << 5 | part));
    unsigned wavefronts = 0;
    for (unsigned turn = 1, waiting; (waiting = __ballot_sync(lanes, in_the_bank >= turn)) != 0; ++turn) wavefronts += parts_with(waiting, width);
    return {wavefronts, ideal};
}

/// `running` are the lanes that make this access.
LINKED void threadmap_count_request(Thread* thread, unsigned running, Word address, unsigned mode, unsigned line) {
    ONLY_IF(variant == Count);
    const unsigned index = array_at(address), bytes = mode % kind_mode, kind = mode % shared_mode / kind_mode;
    const unsigned lanes = __match_any_sync(running, index);
    if (index >= threadmap_launch.array_count || described(index).is_internal) return;
    const Array& array = described(index);
    if (const unsigned starting = __ballot_sync(lanes, !thread->has_worked); starting != 0) {
        thread->has_worked = true;
        if (leads(lanes)) atomicAdd(&tallies().warps[multiprocessor() % tally_stripes].times, __popc(starting));
    }
    if (kind == Atomic || array.is_constant || array.is_texture) return;
    const Word offset = address - array.base;
    const uint2 units = array.is_shared ? wavefronts_of(lanes, offset, bytes, kind == Read)
                                        : uint2{unsigned(__popc(one_for_each(lanes, offset / 32))), (__popc(one_for_each(lanes, offset)) * bytes + 31) / 32};
    if (leads(lanes)) tally(line, index, kind == Read ? Loads : Stores, units.x, units.y);
}

LINKED void threadmap_count_branch(unsigned running, unsigned taken, unsigned line) {
    ONLY_IF(variant == Count);
    if (!leads(running)) return;
    const unsigned warp = 1U << thread_in_block() / 32;
    const bool diverges = taken != 0 && taken != running;
    tally(line, 0, Branches, diverges, 0);
    if (diverges && (atomicOr(&block_state().divergent_warps, warp) & warp) == 0) atomicAdd(&tallies().warps[multiprocessor() % tally_stripes].units, 1);
}

/// Returns when no lane of `scope` is at a lower rank: the lanes at this one, and in the upper half the others.
LINKED Word threadmap_wait_for_turn(unsigned scope, unsigned rank, unsigned rank_bits) {
    ONLY_IF(variant == Count) 0;
    for (;;) {
        // A shuffle cannot be trusted once some lanes have exited.
        const unsigned present = __ballot_sync(scope, 1);
        unsigned lowest = present;
#pragma unroll 1
        for (unsigned bit = rank_bits; bit-- > 0;)
            if (const unsigned lower = lowest & __ballot_sync(scope, (rank >> bit & 1) == 0)) lowest = lower;
        if (lowest >> lane_number() & 1) return Word(present & ~lowest) << 32 | lowest;
    }
}
