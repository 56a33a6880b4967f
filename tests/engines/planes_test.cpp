// However a CpuPlane is told of reads, it gives the cells that adding them one by one would.
#include "run/record/cpu_plane.hpp"

#include <gtest/gtest.h>

#include <random>

namespace threadmap {
namespace {

TEST(CpuPlanes, AddUpRunsAtAnyShift) {
    for (u32 seed = 0; seed < 200; ++seed) {
        std::mt19937 random(seed);
        const u64 size = 16 + random() % 4000;
        CpuPlane plane(size);
        std::vector<Cell> wanted(size);
        for (u64 reads = random() % 40; reads > 0; --reads) {
            const u64 cells = seed % 3 == 0 && random() % 2 == 0 ? 1 : CpuPlane::run_cells;
            const u64 near_a_page_end = std::min<u64>(page_cells - 20 + random() % 30, size - cells);
            const u64 start = random() % 3 == 0 ? near_a_page_end : random() % (size - cells + 1);
            const u64 first = seed % 4 == 0 ? start / cells * cells : start;
            const u64 count = 1 + random() % 3, lowest = random() % 5, highest = lowest + count - 1;
            CpuPlane::Pen(plane).add_reads(cells == 1 ? CpuPlane::Cells : CpuPlane::Runs, static_cast<s64>(first),
                                           {count, lowest, highest});
            for (u64 i = 0; i < cells; ++i) {
                Cell& cell = wanted[first + i];
                cell = {cell.count + count, cell.count == 0 ? lowest + i : std::min(cell.lowest, lowest + i),
                        std::max(cell.highest, highest + i)};
            }
        }
        for (u64 rows = seed % 2 * (random() % 60); rows > 0; --rows) {
            const u64 cells = 2 + random() % 14, thread = random() % 5;
            const u64 first = std::min<u64>(page_cells - 100 + random() % 120, size - cells);
            CpuPlane::Pen(plane).add_row_of_reads(static_cast<s64>(first), cells, mark_of(thread, false));
            for (u64 i = 0; i < cells; ++i) {
                Cell& cell = wanted[first + i];
                cell = {cell.count + 1, cell.count == 0 ? thread + i : std::min(cell.lowest, thread + i),
                        std::max(cell.highest, thread + i)};
            }
        }

        Totals totals;
        u64 digest = 0;
        for (s64 i = 0; const Cell& cell : wanted) {
            ASSERT_EQ(plane.at(i), cell) << "seed " << seed << ", cell " << i;
            totals = {totals.accesses + cell.count, totals.touched + (cell.count != 0 ? 1 : 0),
                      totals.several_threads + (cell.has_several_threads() ? 1 : 0),
                      std::max(totals.max_count, cell.count)};
            digest += cell.count != 0 ? cell_digest(i, cell) : 0;
            ++i;
        }
        plane.add_up();
        EXPECT_EQ(plane.totals, totals) << "seed " << seed;
        EXPECT_EQ(plane.digest(), digest) << "seed " << seed;
        u64 visited = 0;
        each_touched(plane, {-64, static_cast<s64>(size) + 64}, [&](s64 i, const Cell& cell) {
            ++visited;
            return cell == wanted[i];
        });
        EXPECT_EQ(visited, totals.touched) << "seed " << seed;
    }
}

} // namespace
} // namespace threadmap
