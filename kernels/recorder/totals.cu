// The kernels that prepare a plane and add it up.
#include "layout.h"

using namespace recorder;

/// As threadmap::cell_digest.
__device__ Word cell_digest(Word hash, Word count, Word lowest, Word highest) {
    hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15ULL + count;
    hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15ULL + lowest;
    hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15ULL + highest;
    hash = (hash ^ (hash >> 29)) * 0xBF58476D1CE4E5B9ULL;
    return hash ^ (hash >> 32);
}

__device__ void add_for_warp(Word& total, Word value) {
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
    if (threadIdx.x % 32 == 0 && value != 0) atomicAdd(&total, value);
}

/// Gives consecutive pages consecutive slots, for an array that will probably be written all over.
extern "C" __global__ void assign_pages(unsigned* entries, Word pages, Word first_slot) {
    for (Word page = blockIdx.x * blockDim.x + threadIdx.x; page < pages; page += gridDim.x * blockDim.x) entries[2 * page] = first_slot + page + 1;
}

/// After each launch, so that the blocks of the next one meet in the record again.
extern "C" __global__ void settle_hot_cells(HotCell* cells) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < hot_tables * hot_cells_a_table; i += gridDim.x * blockDim.x) {
        const HotCell hot = cells[i];
        if (hot.key == 0) continue;
        atomicMax((Word*)(hot.key & ~1ULL), hot.mark);
        atomicAdd((Word*)hot.repeats, hot.count);
        atomicMax((Word*)hot.repeats + 1, hot.inverted_lowest);
        cells[i] = {};
    }
}

/// A warp takes a page at a time.
extern "C" __global__ void add_up(const uint2* entries, const Word* pool, Word cells, Word margin, ArrayResult* result, Word reads) {
    const Word pages = (cells + 2 * margin + page_cells - 1) / page_cells;
    Word accesses = 0, touched = 0, several_threads = 0, max_count = 0, digest = 0;
    unsigned kinds = 0;
    for (Word page = (blockIdx.x * blockDim.x + threadIdx.x) / 32; page < pages; page += gridDim.x * blockDim.x / 32) {
        const uint2 slots = entries[page];
        if (slots.x == 0) continue;
        for (unsigned first = threadIdx.x % 32; first < page_cells; first += 8 * 32) {
            Word marks[8];
            for (unsigned k = 0; k < 8; ++k) marks[k] = __ldcs(&pool[Word(slots.x - 1) * page_cells + first + 32 * k]);
#pragma unroll
            for (unsigned k = 0; k < 8; ++k) {
                if (marks[k] == 0) continue;
                const ulonglong2 repeats = slots.y == 0 ? ulonglong2{} : ((const ulonglong2*)(pool + Word(slots.y - 1) * page_cells))[first + 32 * k];
                const Word cell = page * page_cells + first + 32 * k - margin;
                const Word highest = (marks[k] >> 1) - 1, lowest = repeats.x == 0 ? highest : ~repeats.y;
                digest += cell_digest(cell, repeats.x + 1, lowest, highest);
                kinds |= 1U << (marks[k] & 1);
                if (cell >= cells) continue;
                accesses += repeats.x + 1;
                touched += 1;
                several_threads += lowest != highest;
                max_count = max(max_count, repeats.x + 1);
            }
        }
    }
    Totals& totals = result->totals[reads];
    add_for_warp(totals.accesses, accesses);
    add_for_warp(totals.touched, touched);
    add_for_warp(totals.several_threads, several_threads);
    add_for_warp(totals.digest, digest);
    if (max_count > __ldcg(&totals.max_count)) atomicMax(&totals.max_count, max_count);
    for (unsigned plain = 0; plain < 2 && !reads; ++plain)
        if (__any_sync(~0U, kinds >> plain & 1) && threadIdx.x % 32 == 0) result->has_writes[plain] = 1;
}
