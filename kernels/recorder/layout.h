// What the host and the recorder tell each other. Both compile this file. Results start as all zeros, so a
// minimum is kept as the maximum of inverted bits.
#pragma once

namespace recorder {

using Word = unsigned long long;

constexpr unsigned page_cells = 1024;
constexpr unsigned most_arrays = 250; ///< that Launch itself describes

/// The recorder is compiled for one of these.
enum Variant : unsigned {
    Direct,   ///< array n lies in window n, and Launch::arrays describes it
    Placed,   ///< Launch::array_in_place finds it among Launch::placed_arrays
    LiveOnly, ///< likewise, and only which arrays are touched is noted
    Screen,   ///< likewise, and shadow memory looks for races in place of a record
    Count,    ///< likewise, and requests and branches are counted in place of a record
};
constexpr unsigned fault_slots = 256;
constexpr unsigned most_prints = 1U << 17U;
/// A loop reports to the thread's count after this many iterations.
constexpr unsigned iterations_a_tick = 256;
/// As threadmap::large_page_bytes. A program's loop that strays further, and has run this long, is ended.
constexpr long long large_page_bytes = 2 << 20;
constexpr unsigned iterations_of_a_long_loop = 1 << 14;

enum Kind : unsigned { Read, Write, Atomic };
/// An access is described by its bytes, plus its Kind times this, plus `shared_mode` if it names that space,
/// plus `unrecorded_mode` if it waits for an mbarrier.
constexpr unsigned kind_mode = 256;
constexpr unsigned shared_mode = 1024;
constexpr unsigned unrecorded_mode = 2048;

/// As threadmap::Fault::Kind.
enum FaultKind : unsigned { WildRead, WildWrite, LocalOutOfBounds, Misaligned, Assertion, LoopBudget, Deadlock, CallDepth };

struct Field {
    unsigned offset, size;
};

struct Array {
    Word base;
    Word data;  ///< the real address; in shared memory, an offset
    Word limit; ///< bytes, of the array or of one segment
    Word cells;
    Word margin;
    Word segments;
    Word segment_stride;
    Word real_segment_stride;
    Word pages[2]; ///< the page tables of writes and reads; 0 if it is not recorded
    Word fields;
    Word shadow; ///< for Screen, as `data`; 0 if it is not watched
    unsigned field_count;
    unsigned element_size;
    unsigned cell_size; ///< if all cells are alike and there is one segment; otherwise 0
    unsigned char shadow_shift; ///< a stamp stands for 1 << this bytes
    bool is_shared, is_constant, is_texture, is_internal, keeps_strays;
};

struct Totals {
    Word accesses, touched, several_threads, max_count, digest;
    Word strays, inverted_first_stray_thread, inverted_lowest_stray, highest_stray; ///< cells have their sign flipped
};

struct Clash {
    Word is_set, cell, first, second;
};

struct ArrayResult {
    Totals totals[2];
    Clash clashes[2]; ///< across blocks, within a block
    unsigned has_writes[2]; ///< atomic, plain
    unsigned has_reads;     ///< only if LiveOnly
};

struct Fault {
    Word key; ///< (kind + 1) << 32 | line
    Word count, inverted_thread, address;
};

struct Print {
    Word thread, format, arguments;
    unsigned char bytes[232];
};

/// Takes the accesses that one multiprocessor makes to a cell which very many threads touch. Atomics on one address
/// queue up, so they are added to the record after the launch.
struct alignas(64) HotCell {
    Word key; ///< the address of the cell's mark, plus 1 for a plain write
    Word repeats; ///< the address of its count
    Word count, mark, inverted_lowest;
};
constexpr unsigned hot_tables = 256;
constexpr unsigned hot_cells_a_table = 16;

/// What Count tallies, for a line and an array.
enum Counted : unsigned { Loads, Stores, Branches };
/// Each has a stripe for a few multiprocessors.
struct alignas(32) Tally {
    Word times, units, ideal_units; ///< a branch's units are the times that it diverged
};
constexpr unsigned tally_slots = 1024;
constexpr unsigned tally_stripes = 64;
struct Tallies {
    Word keys[tally_slots]; ///< line << 32 | array << 2 | (Counted + 1)
    Tally tallies[tally_slots][tally_stripes];
    Tally warps[tally_stripes]; ///< the times are threads that touched an array, and the units warps that diverged
};

/// What the threads of a block tell each other under Screen and Count, and from sm_90 on. It comes first in shared memory.
struct alignas(32) BlockState {
    unsigned warpgroup_arrivals[8];
    unsigned barrier_sites[2];
    unsigned inverted_first_exit; ///< the barriers that a thread had passed which touched an array and then left
    unsigned divergent_warps;
};

/// Screen numbers the blocks of all launches in this many bits.
constexpr unsigned block_bits = 28;

/// An ArrayResult for each array follows it.
struct alignas(32) Results {
    Word zeros[4]; ///< what a stray read gives
    Word dump[4];  ///< where a stray write goes
    unsigned must_stop; ///< 1 for all threads, and 2 for those that loop for long
    unsigned slots_taken;
    Word has_strayed_far;
    Word prints;
    Word inverted_suspects; ///< the lowest block that Screen or Count could not pass << 32 | the block that it met
    Fault faults[fault_slots];
};

/// The blocks that run now, of a launch that is cut into slices.
struct Slice {
    unsigned origin[3];
    unsigned y_shift, z_shift; ///< this many low bits of a block's y, or of its z, are in the real blockIdx.x
};

struct Launch {
    Slice slice;
    unsigned grid[3];
    Word results;
    Word pool;
    Word prints;
    Word hot_cells;
    Word tallies;
    Word first_thread;
    Word first_block;
    Word loop_budget;
    Word array_in_place;
    Word placed_arrays;
    unsigned places;
    unsigned slots;
    unsigned array_count;
    unsigned shared_bytes;
    unsigned dynamic_shared_bytes;
    unsigned needs_preparing; ///< whether a thread uses its Thread, or its block has shared memory
    unsigned is_a_program;
    Array arrays[most_arrays];
};

struct Piece {
    Word address;
    unsigned line, bytes;
};

/// In local memory. The thread's stack follows it.
struct alignas(32) Thread {
    unsigned char scratch[32];
    Piece pieces[2];
    Word loops;
    unsigned barriers, warp_syncs; ///< that it has passed
    bool has_worked; ///< touched an array; under Screen, since the last barrier
};

} // namespace recorder
