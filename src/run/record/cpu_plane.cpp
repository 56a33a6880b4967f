#include "run/record/cpu_plane.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <thread>

namespace threadmap {
namespace {

/// Each has a cache line to itself, so that cores on neighbouring pages do not slow one another.
struct alignas(64) PageLock {
    std::atomic<bool> is_held;
};
std::array<PageLock, 509> page_locks;

Cell sum_of(const Cell& a, const Cell& b) {
    if (a.count == 0) return b;
    return {a.count + b.count, std::min(a.lowest, b.lowest), std::max(a.highest, b.highest)};
}

} // namespace

CpuPlane::Entries::Entries(u64 count, bool is_dense)
    : marks(count * sizeof(u64), is_dense), repeats(count * sizeof(Repeats), is_dense) {}

CpuPlane::CpuPlane(u64 cells, bool is_dense)
    : cells_(cells), margin_(stray_margin(cells)),
      layers_{Entries(pages() * page_cells, is_dense), Entries(pages() * page_cells / run_cells, is_dense)},
      states_(pages()) {}

Cell CpuPlane::entry_at(Layer layer, u64 entry, u32 state) const {
    if ((state & has_marks(layer)) == 0) return {};
    const Entries& entries = layers_[layer];
    const Repeats repeats = (state & has_repeats(layer)) != 0 ? entries.repeats.data<Repeats>()[entry] : Repeats{};
    return cell_from(entries.marks.data<u64>()[entry], repeats.count, repeats.inverted_lowest);
}

template <typename Visit> [[gnu::flatten]] void CpuPlane::each_in_page(u64 begin, u64 end, const Visit& visit) const {
    const u32 state = states_.data()[begin / page_cells];
    for (u64 index = begin; state != 0 && index < end;) {
        const Cell run = entry_at(Runs, index / run_cells, state);
        for (const u64 run_end = std::min(end, (index / run_cells + 1) * run_cells); index < run_end; ++index) {
            Cell cell = entry_at(Cells, index, state);
            if (const u64 step = index % run_cells; run.count != 0)
                cell = sum_of(cell, {run.count, run.lowest + step, run.highest + step});
            if (cell.count != 0) visit(index, cell);
        }
    }
}

void CpuPlane::read(s64 first, std::span<Cell> out) const {
    std::ranges::fill(out, Cell{});
    for (u64 done = 0; done < out.size();) {
        const u64 begin = static_cast<u64>(first) + done + margin_;
        const u64 count = std::min<u64>(out.size() - done, page_cells - begin % page_cells);
        if (begin < pages() * page_cells)
            each_in_page(begin, begin + count, [&](u64 index, const Cell& cell) { out[done + index - begin] = cell; });
        done += count;
    }
}

std::vector<CellRange> CpuPlane::touched_ranges() const {
    std::vector<CellRange> ranges;
    for (u64 page = 0; page < pages() && bytes_used_ != 0; ++page)
        if (states_.data()[page] != 0) add_page(ranges, page, cells_);
    return ranges;
}

void CpuPlane::add_up() {
    const auto add_pages = [&](tbb::blocked_range<u64> range, const Totals& before) {
        Totals sum = before;
        for (u64 page = range.begin(); page != range.end(); ++page)
            each_in_page(page * page_cells, (page + 1) * page_cells, [&](u64 index, const Cell& cell) {
                sum.digest += cell_digest(static_cast<s64>(index - margin_), cell);
                if (index - margin_ >= cells_) return;
                sum.accesses += cell.count;
                sum.touched += 1;
                sum.several_threads += cell.has_several_threads() ? 1 : 0;
                sum.max_count = std::max(sum.max_count, cell.count);
            });
        return sum;
    };
    const auto join = [](const Totals& a, const Totals& b) {
        return Totals{a.accesses + b.accesses,
                      a.touched + b.touched,
                      a.several_threads + b.several_threads,
                      std::max(a.max_count, b.max_count),
                      0,
                      0,
                      0,
                      0,
                      a.digest + b.digest};
    };
    Totals sum = tbb::parallel_reduce(tbb::blocked_range<u64>(0, bytes_used_ == 0 ? 0 : pages(), 256), Totals{},
                                      add_pages, join);
    add_strays(sum, totals);
    totals = sum;
}

void CpuPlane::Pen::hold(u64 page) {
    release();
    lock_ = &page_locks[reinterpret_cast<std::uintptr_t>(plane_.states_.data() + page) % page_locks.size()].is_held;
    for (int spins = 1; lock_->exchange(true, std::memory_order_acquire);)
        while (lock_->load(std::memory_order_relaxed))
            if (++spins % 4096 == 0) std::this_thread::yield();
    state_ = plane_.states_.data()[page];
    page_ = page;
}

void CpuPlane::Pen::release() {
    if (lock_ == nullptr) return;
    u8& kept = plane_.states_.data()[page_];
    if (const u32 added = state_ & ~u32{kept}; added != 0) {
        for (const Layer layer : {Cells, Runs})
            plane_.bytes_used_ +=
                (added >> (2U * layer) & 3U) * sizeof(u64) * page_cells / (layer == Runs ? run_cells : 1);
        kept = state_;
    }
    std::exchange(lock_, nullptr)->store(false, std::memory_order_release);
}

void CpuPlane::Pen::add_reads(Layer layer, s64 first_cell, const Reads& reads) {
    const u64 entry = turn_to(first_cell) / (layer == Runs ? run_cells : 1);
    add_entry(layer, entry, mark_of(reads.highest, false));
    if (reads.count > 1) add_repeats(layer, entry, reads.count - 1, reads.lowest);
}

} // namespace threadmap
