#include "run/record/cpu_plane.hpp"

#include <thread>

namespace threadmap {
namespace {

/// Each has a cache line to itself, so that cores on neighbouring pages do not slow one another.
struct alignas(64) PageLock {
    std::atomic<bool> is_held;
};
std::array<PageLock, 509> page_locks;
/// A core that keeps to some pages then keeps their locks in its cache.
constexpr u64 pages_a_lock = 8;

} // namespace

CpuPlane::Entries::Entries(u64 count, bool is_dense)
    : marks(count * sizeof(u64), is_dense), repeats(count * sizeof(Repeats), is_dense) {}

// Single cells are mostly those at the ends of rows, which would have every huge page cleared for a few entries.
CpuPlane::CpuPlane(u64 cells, bool is_dense)
    : cells_(cells), margin_(stray_margin(cells)),
      layers_{Entries(pages() * page_cells, false), Entries(pages() * page_cells / run_cells, is_dense)},
      states_(pages()), shifts_(pages() * sizeof(u16)), short_rows_(pages() * most_short_rows * sizeof(ShortRow)),
      short_row_counts_(pages()) {}

CpuPlane::Reads& CpuPlane::shifted_run(u64 first) const {
    return shifted_runs_
        ->data<Reads>()[(first % run_cells - 1) * (pages() * page_cells / run_cells) + first / run_cells];
}

void CpuPlane::Pen::hold(u64 page) {
    release();
    lock_ =
        &page_locks[reinterpret_cast<std::uintptr_t>(plane_.states_.data() + page) / pages_a_lock % page_locks.size()]
             .is_held;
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
        if ((added & has_short_rows) != 0) plane_.bytes_used_ += most_short_rows * sizeof(ShortRow);
        kept = state_;
    }
    std::exchange(lock_, nullptr)->store(false, std::memory_order_release);
}

void CpuPlane::Pen::add_shifted_run(u64 index, const Reads& reads) {
    if (u16& shifts = plane_.shifts_.data<u16>()[page_]; (shifts >> index % run_cells & 1U) == 0) {
        std::call_once(plane_.has_shifted_runs_,
                       [&] { plane_.shifted_runs_.emplace(plane_.pages() * page_cells * sizeof(Reads)); });
        shifts |= 1U << index % run_cells;
        // If it were read first, it would be faulted in twice, and the second time would stop every core.
        std::fill_n(&plane_.shifted_run(page_ * page_cells + index % run_cells), page_cells / run_cells, Reads{});
        plane_.bytes_used_ += page_cells / run_cells * sizeof(Reads);
    }
    plane_.shifted_run(index).add(reads);
}

void CpuPlane::Pen::add_reads(Layer layer, s64 first_cell, const Reads& reads) {
    const u64 index = turn_to(first_cell);
    if (layer == Runs && index % run_cells != 0) return add_shifted_run(index, reads);
    const u64 entry = index / (layer == Runs ? run_cells : 1);
    add_entry(layer, entry, mark_of(reads.highest, false));
    if (reads.count > 1) add_repeats(layer, entry, reads.count - 1, reads.lowest);
}

} // namespace threadmap
