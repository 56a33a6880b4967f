// Keeps the record of a cell: the mark of its highest thread and, once it is touched again, a count and its lowest.
#pragma once

#include "threads.h"

constexpr unsigned being_taken = ~0U;
constexpr Word repeats_of_a_hot_cell = 2048;

/// One thread takes the slots. The others wait only briefly and then take their own, so that no thread
/// depends on another being scheduled. Past the pool's end the host runs again.
LINKED unsigned threadmap_take_slots(unsigned* entry, unsigned count) {
    const auto take = [&] {
        unsigned slot = atomicAdd(&results().slots_taken, count) + 1;
        if (slot - 1 + count > threadmap_launch.slots) slot = 1;
        const unsigned before = atomicCAS(entry, being_taken, slot);
        return before == being_taken ? slot : before;
    };
    unsigned slot = __ldcg(entry);
    if (slot == 0 && (slot = atomicCAS(entry, 0, being_taken)) == 0) slot = take();
#pragma unroll
    for (int looks = 0; looks < 10; ++looks)
        if (slot == being_taken) slot = atomicOr(entry, 0);
    return slot == being_taken ? take() : slot;
}

/// A place counts cells from the start of the margin. It has one word for its mark, or two for its repeats.
INLINE Word* words_of(const Array& array, unsigned kind, Word place, unsigned words) {
    unsigned* const entry = in_global<unsigned>(array.pages[kind == Read]) + place / page_cells * 2 + (words - 1);
    unsigned slot = __ldca(entry);
    if (slot + 1 <= 1) slot = threadmap_take_slots(entry, words);
    return in_global<Word>(threadmap_launch.pool) + Word(slot - 1) * page_cells + unsigned(place) % page_cells * words;
}

INLINE Word thread_of(Word mark) { return (mark >> 1) - 1; }

/// Two writes have met in a cell. Only the higher mark stays, so the kinds of both are noted here.
LINKED void threadmap_note_meeting(unsigned index, Word place, Word old, Word mark) {
    ONLY_IF(records);
    const Array& array = described(index);
    ArrayResult& result = result_of(index);
    set_flag(result.has_writes[old & 1]);
    set_flag(result.has_writes[mark & 1]);
    const Word other = thread_of(old), own = thread_of(mark), cell = place - array.margin;
    if (((old | mark) & 1) == 0 || other == own || other < threadmap_launch.first_thread || array.is_shared || cell >= array.cells) return;
    Clash& clash = result.clashes[other - (own - thread_in_block()) < block_size()];
    if (__ldca(&clash.is_set) != 0) return;
    if (atomicExch(&clash.is_set, 1) == 0) clash = {1, cell, min(other, own), max(other, own)};
    else clash.is_set = 1; // an atomic passes this multiprocessor's cache by
}

INLINE HotCell& hot_cell_for(Word key) {
    return in_global<HotCell>(threadmap_launch.hot_cells)[multiprocessor() % hot_tables * hot_cells_a_table + (unsigned(key) * 0x9E3779B1U >> 16) % hot_cells_a_table];
}

/// For the last of several lanes that touch one cell together. `lowest` is the mark of the first.
LINKED void threadmap_record_crowd(unsigned index, unsigned kind, Word place, Word key, Word mark, Word lowest, unsigned lanes) {
    ONLY_IF(records);
    const Word old = atomicMax(in_global<Word>(key & ~1ULL), mark);
    Word* const repeats = words_of(described(index), kind, place, 2);
    raise_to(repeats[1], ~thread_of(old == 0 ? lowest : min(old, lowest)));
    const bool is_hot = atomicAdd(&repeats[0], lanes - (old == 0)) > repeats_of_a_hot_cell;
    if (kind != Read) threadmap_note_meeting(index, place, lowest, mark);
    if (kind != Read && old != 0) threadmap_note_meeting(index, place, old, mark);
    // Writes do not meet in a HotCell, so plain ones get it only when they have no more to show.
    const Clash* const clashes = result_of(index).clashes;
    if (!is_hot || (kind == Write && (__ldcg(&clashes[0].is_set) == 0 || __ldcg(&clashes[1].is_set) == 0))) return;
    if (HotCell& hot = hot_cell_for(key); __ldcg(&hot.key) == 0 && atomicCAS(&hot.key, 0, key) == 0) hot.repeats = Word(repeats);
}

INLINE void record_crowd(unsigned index, unsigned kind, Word place, Word key, Word mark, unsigned crowd) {
    const Word lowest = mark - 2 * (highest_lane(crowd) + 1 - __ffs(crowd));
    HotCell& hot = hot_cell_for(key);
    if (__ldcg(&hot.key) != key) return threadmap_record_crowd(index, kind, place, key, mark, lowest, __popc(crowd));
    atomicMax(&hot.mark, mark);
    atomicAdd(&hot.count, __popc(crowd));
    atomicMax(&hot.inverted_lowest, ~thread_of(lowest));
}

INLINE void record_inline(unsigned index, unsigned kind, long long cell) {
    const Array& array = described(index);
    const Word place = cell + array.margin, mark = (thread_id() + 1) << 1 | (kind == Write);
    Word* const kept = words_of(array, kind, place, 1);
    const Word key = Word(kept) | (kind == Write);
    const unsigned crowd = lanes_with_the_last(key);
    if ((crowd & (crowd - 1)) != 0 && (crowd >> lane_number() & 1) != 0) {
        if (lane_number() == highest_lane(crowd)) record_crowd(index, kind, place, key, mark, crowd);
    } else if (const Word old = atomicMax(kept, mark)) {
        Word* const repeats = words_of(array, kind, place, 2);
        atomicAdd(&repeats[0], 1);
        raise_to(repeats[1], ~thread_of(min(old, mark)));
        if (kind != Read) threadmap_note_meeting(index, place, old, mark);
    }
}

/// The record of a shared array is that of block 0.
LINKED void threadmap_record(unsigned index, unsigned kind, long long cell) {
    ONLY_IF(records);
    if (!described(index).is_shared || is_block_0()) record_inline(index, kind, cell);
}
