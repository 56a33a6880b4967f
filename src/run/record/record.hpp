// Who touched what. A record does not depend on the order in which threads ran, so both engines give
// the same one. Each engine keeps the cells in its own way, behind Plane.
#pragma once

#include "run/launch/plan.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace threadmap {

struct Cell {
    u64 count = 0;
    ThreadId lowest = 0; ///< both 0 if count is
    ThreadId highest = 0;

    bool has_several_threads() const { return lowest != highest; }
    bool operator==(const Cell&) const = default;
};

/// [begin, end)
struct CellRange {
    s64 begin = 0;
    s64 end = 0;
};

constexpr u64 page_cells = 1024;

/// Stray accesses within this many cells of either end are kept cell by cell, to be drawn as ghosts.
/// The rest, and all those of a T** or of a texture, are only counted. A multiple of page_cells.
constexpr u64 stray_margin(u64 cells) {
    return round_up(std::clamp<u64>(4 * cells, 4096, u64{1} << 24U), page_cells);
}

constexpr u64 pages_of(u64 cells) {
    return ceil_div(cells + 2 * stray_margin(cells), page_cells);
}

/// Adds a page of an array of `cells` to ascending ranges.
inline void add_page(std::vector<CellRange>& ranges, u64 page, u64 cells) {
    const auto begin = static_cast<s64>(page * page_cells - stray_margin(cells));
    if (ranges.empty() || ranges.back().end != begin) ranges.push_back({begin, begin});
    ranges.back().end += page_cells;
}

/// One cell's share of Plane::digest, which is the wrapping sum over every touched cell, margins
/// included. kernels/ has the same function for the GPU.
constexpr u64 cell_digest(s64 index, Cell cell) {
    u64 hash = static_cast<u64>(index);
    for (const u64 word : {cell.count, cell.lowest, cell.highest}) {
        hash = (hash ^ (hash >> 32U)) * 0x9E3779B97F4A7C15ULL + word;
    }
    hash = (hash ^ (hash >> 29U)) * 0xBF58476D1CE4E5B9ULL;
    return hash ^ (hash >> 32U);
}

struct Totals {
    u64 accesses = 0;        ///< in bounds, repeats included
    u64 touched = 0;         ///< cells in bounds
    u64 several_threads = 0; ///< cells in bounds
    u64 max_count = 0;       ///< in bounds
    u64 strays = 0;          ///< scalar accesses out of bounds, repeats included
    /// The lowest thread that strayed, and the lowest and highest cell strayed to. All 0 without strays.
    ThreadId first_stray_thread = 0;
    s64 lowest_stray = 0;
    s64 highest_stray = 0;
    bool operator==(const Totals&) const = default;
};

/// How both engines keep a cell's highest thread. The last bit tells a plain write from an atomic.
constexpr u64 mark_of(ThreadId thread, bool is_plain_write) {
    return (thread + 1) << 1U | (is_plain_write ? 1 : 0);
}
constexpr ThreadId thread_of_mark(u64 mark) {
    return (mark >> 1U) - 1;
}
constexpr Cell cell_from(u64 mark, u64 repeats, u64 inverted_lowest) {
    return mark == 0 ? Cell{}
                     : Cell{repeats + 1, repeats == 0 ? thread_of_mark(mark) : ~inverted_lowest, thread_of_mark(mark)};
}

/// A plane that lies in an OpenGL buffer. Offsets are bytes. Page p holds the cells from
/// p * page_cells - stray_margin on; `page_table` has two u32 a page, each a slot + 1, or 0 for none:
///   slot of page_cells x {u64 mark_of(highest)}, at `pool` + slot * page_cells * 8; 0 is untouched;
///   slot of page_cells x {u64 count - 1, u64 ~lowest}, likewise, two slots long; all 0 if touched once.
struct PlaneInGl {
    u32 buffer = 0;
    u64 page_table = 0;
    u64 pool = 0;
    u64 slots = 0; ///< in the pool, which several planes may share
};

/// The writes or the reads of one array. Any thread may read it.
class Plane {
public:
    virtual ~Plane() = default;
    /// Cells from `first` on; beyond the margins they read as untouched.
    virtual void read(s64 first, std::span<Cell> out) const = 0;
    /// Ascending whole pages, margins included, outside which nothing was touched.
    virtual std::vector<CellRange> touched_ranges() const = 0;
    /// It may take as long as reading every cell.
    virtual u64 digest() const = 0;
    virtual std::optional<PlaneInGl> in_gl() const { return std::nullopt; }

    Cell at(s64 index) const {
        Cell cell;
        read(index, {&cell, 1});
        return cell;
    }

    Totals totals;
};

/// An array's bytes after the last launch. Any thread may read them.
class FinalContents {
public:
    virtual ~FinalContents() = default;
    virtual void read(u64 byte_offset, std::span<u8> out) const = 0;
};

/// Two threads of one launch that wrote one cell, not both atomically. Which pair is kept is up to the
/// engine; whether it is a race is for a replay of their blocks to say.
struct Clash {
    s64 cell = 0;
    ThreadId first = 0;
    ThreadId second = 0;
};

/// For a shared array the planes hold block 0 of each launch, except that the stray counts of Totals
/// cover every block, and there are no contents or clashes. An internal array has empty planes.
struct ArrayRecord {
    std::shared_ptr<const Plane> writes; ///< an atomic is one write and no read
    std::shared_ptr<const Plane> reads;
    std::shared_ptr<const FinalContents> contents;
    bool has_plain_writes = false; ///< in bounds or not
    bool has_atomic_writes = false;
    std::optional<Clash> clash_across_blocks;
    std::optional<Clash> clash_within_block;
};

/// What went wrong other than an array's index; at most one entry for each kind and line.
struct Fault {
    enum class Kind : u8 {
        WildRead,  ///< null, or in no array's window
        WildWrite, ///< likewise, or to constant memory
        LocalOutOfBounds,
        Misaligned, ///< the access is dropped and not recorded
        Assertion,  ///< assert or trap; the thread exits
        LoopBudget, ///< these three end the run
        Deadlock,
        CallDepth,
        BarrierDivergence,
    };
    /// Why a LoopBudget was raised.
    enum class Loop : u8 { SpentItsBudget, Repeats, WaitsInVain };

    Kind kind = Kind::WildRead;
    int line = 0;
    u64 count = 0;
    ThreadId thread = 0; ///< the lowest
    u64 address = 0;     ///< one that this thread used
    std::string text;    ///< an assertion's condition, or what a thread waits for
    Loop loop = Loop::SpentItsBudget;
    double iterations_needed = 0; ///< by a loop that counts to an end; otherwise 0
};

struct PrintedText {
    ThreadId thread = 0;
    std::string text;
};

enum class Backend : u8 { Cpu, Cuda };

struct Record {
    Backend backend = Backend::Cpu;
    std::vector<ArrayRecord> arrays;  ///< one for each of Plan::arrays
    std::vector<Fault> faults;        ///< by kind, then line
    std::vector<PrintedText> printed; ///< a printf call each, by thread and then in order
    u64 prints_left_out = 0;
    bool ended_early = false;   ///< a fault ended the run, so untouched cells prove nothing
    double milliseconds = 0;    ///< clearing, recording and totals
    std::string why_not_on_gpu; ///< if the GPU engine left this run to the CPU
};

struct RunLimits {
    /// Backward branches that one thread may take. Unset, loop_budget.hpp decides, and a loop that counts to a near end
    /// may take more.
    std::optional<u64> loop_budget;
    u32 call_depth = 64;
    /// On the CPU, a launch up to this size runs its blocks in order.
    u64 threads_on_one_core = 1 << 14;
    u64 printed_bytes = u64{1} << 20U;
    /// For the blocks that run at once. Unset, it is what the display's watchdog allows, if there is one.
    std::optional<double> seconds_on_a_gpu;
};

/// Keeps one fault for each kind and line, in order, with the lowest thread.
void add_fault(std::vector<Fault>& faults, Fault fault);

/// Adds to the stray counts of `totals`.
void add_strays(Totals& totals, const Totals& more);
inline void add_stray(Totals& totals, ThreadId thread, s64 cell) {
    add_strays(totals, {.strays = 1, .first_stray_thread = thread, .lowest_stray = cell, .highest_stray = cell});
}

/// Calls `visit(index, cell)` for each touched cell of [begin, end), ascending, until it returns false.
template <typename Visit> void each_touched(const Plane& plane, CellRange within, const Visit& visit) {
    constexpr s64 batch = 1 << 16;
    std::vector<Cell> cells;
    for (const CellRange range : plane.touched_ranges())
        for (s64 first = std::max(range.begin, within.begin), end = std::min(range.end, within.end); first < end;
             first += batch) {
            cells.resize(std::min(batch, end - first));
            plane.read(first, cells);
            for (s64 i = 0; i < std::ssize(cells); ++i)
                if (cells[i].count != 0 && !visit(first + i, cells[i])) return;
        }
}

} // namespace threadmap
