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
};
constexpr unsigned fault_slots = 256;
constexpr unsigned most_prints = 1U << 17U;
/// A loop reports to the thread's count after this many iterations.
constexpr unsigned iterations_a_tick = 256;
/// As threadmap::large_page_bytes. A program's loop that strays further, and has run this long, is ended.
constexpr long long large_page_bytes = 2 << 20;
constexpr unsigned iterations_of_a_long_loop = 1 << 14;

enum Kind : unsigned { Read, Write, Atomic };
/// An access is described by its bytes, plus its Kind times this, plus `shared_mode` if it names that space.
constexpr unsigned kind_mode = 256;
constexpr unsigned shared_mode = 1024;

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
    unsigned field_count;
    unsigned element_size;
    unsigned cell_size; ///< if all cells are alike and there is one segment; otherwise 0
    bool is_shared, is_constant, keeps_strays;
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

/// An ArrayResult for each array follows it.
struct alignas(32) Results {
    Word zeros[4]; ///< what a stray read gives
    Word dump[4];  ///< where a stray write goes
    unsigned must_stop; ///< 1 for all threads, and 2 for those that loop for long
    unsigned slots_taken;
    Word has_strayed_far;
    Word prints;
    Fault faults[fault_slots];
};

struct Launch {
    Word results;
    Word pool;
    Word prints;
    Word first_thread;
    Word loop_budget;
    Word array_in_place;
    Word placed_arrays;
    unsigned places;
    unsigned slots;
    unsigned array_count;
    unsigned shared_bytes;
    unsigned dynamic_shared_bytes;
    unsigned may_stop; ///< whether a starting thread looks at Results::must_stop
    unsigned has_pieces; ///< whether some access is narrower than some cell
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
};

} // namespace recorder
