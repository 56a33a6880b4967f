// A plane in the host's memory, in layers that add up. An entry of the first is one cell. An entry of the second is
// a run: sixteen aligned cells that consecutive threads touched together, as most do. An entry that was touched once
// takes 8 bytes, and any other 24. Runs of reads that are not aligned, as a stencil's are not, have a layer for each
// shift. The first few shorter rows of reads in a page, as at an edge, are only listed.
#pragma once

#include "base/zeroed_memory.hpp"
#include "run/record/record.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <numeric>

namespace threadmap {

class CpuPlane final : public Plane {
public:
    static constexpr u32 run_cells = 16;
    enum Layer : u8 { Cells, Runs };

    /// Several reads of one entry. The threads are those of its first cell.
    struct Reads {
        u64 count = 0;
        ThreadId lowest = 0;
        ThreadId highest = 0;

        void add(const Reads& more) {
            *this = {count + more.count, count == 0 ? more.lowest : std::min(lowest, more.lowest),
                     std::max(highest, more.highest)};
        }
    };

    explicit CpuPlane(u64 cells, bool is_dense = false);

    void read(s64 first, std::span<Cell> out) const override;
    std::vector<CellRange> touched_ranges() const override;
    u64 digest() const override;

    bool holds(s64 cell) const { return static_cast<u64>(cell) + margin_ < cells_ + 2 * margin_; }
    u64 bytes_used() const { return bytes_used_; }
    /// Sets all of `totals` but the strays.
    void add_up();

    /// Adds accesses, and keeps other threads off the page that it is on. A thread may have one at a time.
    class Pen {
    public:
        explicit Pen(CpuPlane& plane) : plane_(plane) {}
        ~Pen() { release(); }
        Pen(const Pen&) = delete;
        Pen& operator=(const Pen&) = delete;

        /// Returns the mark that the cell had.
        u64 add(s64 cell, u64 mark) {
            const u64 index = turn_to(cell);
            const u64 old = add_entry(Cells, index, mark);
            if ((state_ & has_marks(Runs)) == 0) return old;
            const u64 of_run = plane_.layers_[Runs].marks.data<u64>()[index / run_cells];
            return of_run == 0 ? old : std::max(old, of_run + 2 * (index % run_cells));
        }
        /// Whether add_run() can tell what the cells had.
        bool has_only_runs(s64 first_cell) {
            turn_to(first_cell);
            return (state_ & has_marks(Cells)) == 0;
        }
        /// Returns the mark that earlier runs left on its first cell.
        u64 add_run(s64 first_cell, u64 first_mark) {
            return add_entry(Runs, turn_to(first_cell) / run_cells, first_mark);
        }
        /// A run may start anywhere.
        void add_reads(Layer layer, s64 first_cell, const Reads& reads);
        /// By consecutive threads, of fewer cells than a run.
        void add_row_of_reads(s64 first_cell, u64 count, u64 first_mark) {
            if (list_short_row(turn_to(first_cell), count, first_mark)) return;
            while (count > 0) {
                const u64 first = turn_to(first_cell);
                const u64 here = std::min(count, page_cells - first % page_cells);
                u64* const marks = plane_.layers_[Cells].marks.data<u64>() + first;
                Repeats* const repeats = plane_.layers_[Cells].repeats.data<Repeats>() + first;
                const bool is_fresh =
                    (state_ & has_marks(Cells)) == 0 || std::reduce(marks, marks + here, u64{0}, std::bit_or()) == 0;
                state_ |= has_marks(Cells) | (is_fresh ? 0 : has_repeats(Cells));
                for (u64 i = 0; i < here && is_fresh; ++i) marks[i] = first_mark + 2 * i;
                for (u64 i = 0; i < here && !is_fresh; ++i) {
                    const u64 mark = first_mark + 2 * i;
                    const u64 old = std::exchange(marks[i], std::max(marks[i], mark));
                    // With no old mark the thread wraps to the highest, whose inverse is 0.
                    repeats[i] = {repeats[i].count + (old != 0 ? 1 : 0),
                                  std::max(repeats[i].inverted_lowest, ~thread_of_mark(std::min(old, mark)))};
                }
                first_cell += static_cast<s64>(here);
                first_mark += 2 * here;
                count -= here;
            }
        }

    private:
        u64 turn_to(s64 cell) {
            const u64 index = cell + plane_.margin_;
            if (index / page_cells != page_) hold(index / page_cells);
            return index;
        }
        u64 add_entry(Layer layer, u64 entry, u64 mark) {
            u64& kept = plane_.layers_[layer].marks.data<u64>()[entry];
            // An untouched page is not read: that would fault it in twice.
            const u64 old = (state_ & has_marks(layer)) == 0 ? 0 : kept;
            kept = std::max(old, mark);
            state_ |= has_marks(layer);
            if (old != 0) add_repeats(layer, entry, 1, thread_of_mark(std::min(old, mark)));
            return old;
        }
        void add_repeats(Layer layer, u64 entry, u64 count, ThreadId lowest) {
            Repeats& repeats = plane_.layers_[layer].repeats.data<Repeats>()[entry];
            repeats.count += count;
            repeats.inverted_lowest = std::max(repeats.inverted_lowest, ~lowest);
            state_ |= has_repeats(layer);
        }
        void add_shifted_run(u64 index, const Reads& reads);
        bool list_short_row(u64 index, u64 count, u64 first_mark) {
            if ((state_ & is_full_of_rows) != 0 || index % page_cells + count > page_cells) return false;
            u8& listed = plane_.short_row_counts_.data()[page_];
            if ((state_ & has_short_rows) == 0) listed = 0; // a write first, or the page would be faulted in twice
            plane_.short_rows_.data<ShortRow>()[page_ * most_short_rows + listed] = {
                thread_of_mark(first_mark), static_cast<u32>(index % page_cells), static_cast<u32>(count)};
            state_ |= has_short_rows | (++listed == most_short_rows ? is_full_of_rows : 0);
            return true;
        }
        void hold(u64 page);
        void release();

        CpuPlane& plane_;
        u64 page_ = ~u64{0};
        std::atomic<bool>* lock_ = nullptr;
        u32 state_ = 0;
    };

private:
    struct Repeats {
        u64 count;
        u64 inverted_lowest;
    };
    struct ShortRow {
        ThreadId first_thread;
        u32 first_cell; ///< in its page
        u32 count;
    };
    static constexpr u32 most_short_rows = 16;
    struct Entries {
        Entries(u64 count, bool is_dense);
        ZeroedMemory marks;
        ZeroedMemory repeats;
    };

    // The bits of a page's state.
    static constexpr u32 has_marks(Layer layer) { return 1U << (2U * layer); }
    static constexpr u32 has_repeats(Layer layer) { return 2U << (2U * layer); }
    static constexpr u32 has_short_rows = 16;
    static constexpr u32 is_full_of_rows = 32;

    u64 pages() const { return pages_of(cells_); }
    Cell entry_at(Layer layer, u64 entry, u32 state) const;
    /// A bit for each shift that has a run which starts in the page.
    u32 shifts_in(u64 page) const { return shifts_.data<u16>()[page]; }
    Reads& shifted_run(u64 first) const;
    bool is_touched(u64 page) const;
    struct PageSums;
    /// Of [begin, end), which lie in one page.
    void sum_layers(u64 begin, u64 end, PageSums& sums) const;
    void add_page_to(Totals& sum, u64 page, PageSums& sums) const;

    u64 cells_;
    u64 margin_;
    std::array<Entries, 2> layers_;
    ZeroedMemory states_; ///< a byte a page
    ZeroedMemory shifts_;
    ZeroedMemory short_rows_;
    ZeroedMemory short_row_counts_;
    std::once_flag has_shifted_runs_;
    std::optional<ZeroedMemory> shifted_runs_;
    std::atomic<u64> bytes_used_ = 0;
};

} // namespace threadmap
