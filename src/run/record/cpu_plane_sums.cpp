// How the layers of a CpuPlane add up to cells, and the cells to totals.
#include "run/record/cpu_plane.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <bit>

namespace threadmap {
namespace {

constexpr u64 run_cells = CpuPlane::run_cells;
constexpr u64 pages_a_task = 256;

Totals joined(const Totals& a, const Totals& b) {
    return {a.accesses + b.accesses, a.touched + b.touched, a.several_threads + b.several_threads,
            std::max(a.max_count, b.max_count)};
}

} // namespace

/// One page, with room for the runs that overhang it. Zeros are an untouched cell, so adding needs no branch.
struct CpuPlane::PageSums {
    static constexpr s64 above_any_thread = s64{1} << 62U;

    u64 start = 0; ///< the index that place 0 would have
    std::array<s64, page_cells + 2 * run_cells> count, below_the_top, highest;

    void clear(u64 begin, u64 end) {
        start = begin / page_cells * page_cells - run_cells;
        for (auto* const column : {&count, &below_the_top, &highest})
            std::fill_n(&(*column)[begin - start - run_cells], end - begin + 2 * run_cells, 0);
    }

    template <s64 cells> [[gnu::always_inline]] void add(u64 index, u64 accesses, ThreadId low, ThreadId high) {
        if (accesses == 0) return;
        const u64 first = index - start;
        for (s64 i = 0; i < cells; ++i) {
            count[first + i] += static_cast<s64>(accesses);
            below_the_top[first + i] =
                std::max(s64{below_the_top[first + i]}, above_any_thread - static_cast<s64>(low) - i);
            highest[first + i] = std::max(s64{highest[first + i]}, static_cast<s64>(high) + i);
        }
    }

    [[gnu::target_clones("avx2", "default")]] void add_run(u64 index, u64 accesses, ThreadId low, ThreadId high) {
        add<run_cells>(index, accesses, low, high);
    }

    Cell at(u64 index) const {
        const u64 i = index - start;
        return count[i] == 0 ? Cell{}
                             : Cell{static_cast<u64>(count[i]), static_cast<u64>(above_any_thread - below_the_top[i]),
                                    static_cast<u64>(highest[i])};
    }

    /// Of the whole page, in which cells that are not wanted have been cleared.
    [[gnu::target_clones("avx2", "default")]] Totals totals() const {
        s64 accesses = 0, touched = 0, several = 0, most = 0;
        for (u64 i = run_cells; i < run_cells + page_cells; ++i) {
            accesses += count[i];
            touched += count[i] != 0 ? 1 : 0;
            several += below_the_top[i] + highest[i] > above_any_thread ? 1 : 0;
            most = std::max(most, s64{count[i]});
        }
        return {static_cast<u64>(accesses), static_cast<u64>(touched), static_cast<u64>(several),
                static_cast<u64>(most)};
    }
};

Cell CpuPlane::entry_at(Layer layer, u64 entry, u32 state) const {
    if ((state & has_marks(layer)) == 0) return {};
    const Entries& entries = layers_[layer];
    const Repeats repeats = (state & has_repeats(layer)) != 0 ? entries.repeats.data<Repeats>()[entry] : Repeats{};
    return cell_from(entries.marks.data<u64>()[entry], repeats.count, repeats.inverted_lowest);
}

bool CpuPlane::is_touched(u64 page) const {
    if (states_.data()[page] != 0 || shifts_in(page) != 0) return true;
    for (u32 shifts = page == 0 ? 0 : shifts_in(page - 1); shifts != 0; shifts &= shifts - 1)
        if (shifted_run(page * page_cells - run_cells + std::countr_zero(shifts)).count != 0) return true;
    return false;
}

void CpuPlane::sum_layers(u64 begin, u64 end, PageSums& sums) const {
    const u32 state = states_.data()[begin / page_cells];
    sums.clear(begin, end);
    for (u64 index = begin; (state & has_marks(Cells)) != 0 && index < end; ++index) {
        if (layers_[Cells].marks.data<u64>()[index] == 0) continue;
        const Cell cell = entry_at(Cells, index, state);
        sums.add<1>(index, cell.count, cell.lowest, cell.highest);
    }
    const u64 page = begin / page_cells;
    for (const ShortRow& row : std::span(short_rows_.data<ShortRow>() + page * most_short_rows,
                                         (state & has_short_rows) != 0 ? short_row_counts_.data()[page] : 0))
        for (u64 i = 0; i < row.count; ++i)
            if (const u64 index = page * page_cells + row.first_cell + i; index >= begin && index < end)
                sums.add<1>(index, 1, row.first_thread + i, row.first_thread + i);
    // A shifted run reaches into the next sixteen cells, which may be on the next page.
    for (u64 aligned = std::max<u64>(begin / run_cells, 1) * run_cells - run_cells; aligned < end;
         aligned += run_cells) {
        if (const Cell run = aligned + run_cells > begin ? entry_at(Runs, aligned / run_cells, state) : Cell{};
            run.count != 0)
            sums.add_run(aligned, run.count, run.lowest, run.highest);
        for (u32 shifts = shifts_in(aligned / page_cells); shifts != 0; shifts &= shifts - 1)
            if (const u64 first = aligned + std::countr_zero(shifts); first + run_cells > begin && first < end) {
                const Reads& run = shifted_run(first);
                sums.add_run(first, run.count, run.lowest, run.highest);
            }
    }
}

void CpuPlane::read(s64 first, std::span<Cell> out) const {
    std::ranges::fill(out, Cell{});
    PageSums sums;
    for (u64 done = 0, count = 0; done < out.size(); done += count) {
        const u64 begin = static_cast<u64>(first) + done + margin_;
        count = std::min<u64>(out.size() - done, page_cells - begin % page_cells);
        if (begin >= pages() * page_cells || !is_touched(begin / page_cells)) continue;
        sum_layers(begin, begin + count, sums);
        for (u64 i = 0; i < count; ++i) out[done + i] = sums.at(begin + i);
    }
}

std::vector<CellRange> CpuPlane::touched_ranges() const {
    std::vector<CellRange> ranges;
    for (u64 page = 0; page < pages() && bytes_used_ != 0; ++page)
        if (is_touched(page)) add_page(ranges, page, cells_);
    return ranges;
}

u64 CpuPlane::digest() const {
    const auto add_pages = [&](tbb::blocked_range<u64> range, u64 sum) {
        PageSums sums;
        for (u64 page = range.begin(); page != range.end(); ++page) {
            if (!is_touched(page)) continue;
            sum_layers(page * page_cells, (page + 1) * page_cells, sums);
            for (u64 index = page * page_cells; index < (page + 1) * page_cells; ++index)
                if (const Cell cell = sums.at(index); cell.count != 0)
                    sum += cell_digest(static_cast<s64>(index - margin_), cell);
        }
        return sum;
    };
    return tbb::parallel_reduce(tbb::blocked_range<u64>(0, bytes_used_ == 0 ? 0 : pages(), pages_a_task), u64{0},
                                add_pages, std::plus());
}

void CpuPlane::add_page_to(Totals& sum, u64 page, PageSums& sums) const {
    const u64 begin = page * page_cells, end = std::min(begin + page_cells, margin_ + cells_);
    const u32 state = states_.data()[page];
    if ((state & (has_marks(Cells) | has_short_rows)) == 0 && shifts_in(page) == 0 && shifts_in(page - 1) == 0) {
        for (u64 entry = begin / run_cells; entry < end / run_cells; ++entry)
            if (const Cell run = entry_at(Runs, entry, state); run.count != 0)
                sum = joined(sum,
                             {run.count * run_cells, run_cells, run.has_several_threads() ? run_cells : 0, run.count});
        return;
    }
    if (end < begin + page_cells) sums.clear(begin, begin + page_cells); // no run is out of bounds, but a cell may be
    sum_layers(begin, end, sums);
    sum = joined(sum, sums.totals());
}

void CpuPlane::add_up() {
    const auto add_pages = [&](tbb::blocked_range<u64> range, Totals sum) {
        PageSums sums;
        for (u64 page = range.begin(); page != range.end(); ++page)
            if (is_touched(page)) add_page_to(sum, page, sums);
        return sum;
    };
    const u64 first = margin_ / page_cells, count = bytes_used_ == 0 ? 0 : ceil_div(cells_, page_cells);
    Totals sum =
        tbb::parallel_reduce(tbb::blocked_range<u64>(first, first + count, pages_a_task), Totals{}, add_pages, joined);
    add_strays(sum, totals);
    totals = sum;
}

} // namespace threadmap
