#include "judge/analysis/shadows.hpp"

namespace threadmap {
namespace {

using cpu::AccessKind;

// Who touched a cell of a tile: a thread of the block, or one of these.
constexpr u32 several_of_warp_0 = 1024;
constexpr u32 atomics = 4094;
constexpr u32 several = 4095;
constexpr u32 who_bits = 12;

constexpr std::size_t most_unentered_reads = 1 << 12;
constexpr u32 top_bit = 1U << 31U;
constexpr u64 cells_under_a_lock = 1024;

/// A struct of mixed types is watched by words.
int cell_shift_of(const Array& array) {
    return array.even_cell_size() == 0 ? 2 : std::countr_zero(array.even_cell_size());
}

u32 who_in(u32 stamp) {
    return stamp & several;
}

u32 warp_in(u32 stamp) {
    return who_in(stamp) < several_of_warp_0 ? who_in(stamp) / warp_size : who_in(stamp) - several_of_warp_0;
}

bool is_before_the_barrier(const BlockClock& clock, u32 stamp) {
    return stamp >> who_bits < clock.last_barrier;
}

bool precedes(const BlockClock& clock, u32 stamp, u32 thread) {
    return is_before_the_barrier(clock, stamp) || who_in(stamp) == thread ||
           (warp_in(stamp) == thread / warp_size && stamp >> who_bits < clock.last_warp_sync[thread / warp_size]);
}

} // namespace

void TileShadow::start(const Array& array, u64 bytes) {
    shift_ = cell_shift_of(array);
    unwritten_ = ceil_div(bytes, u64{1} << shift_);
    writers_.assign(unwritten_, 0);
    readers_.assign(unwritten_, 0);
    pass_barrier();
}

template <typename Visit> bool TileShadow::each_place(const Reads& reads, const Visit& visit) {
    bool is_in_order = true;
    for (u32 cell = 0; cell < reads.cells; ++cell)
        for (const u32 lane : cpu::each_lane(reads.lanes))
            is_in_order &= visit(reads.places[lane] + cell, reads.warp * warp_size + lane);
    return is_in_order;
}

void TileShadow::enter(const BlockClock& clock, const Reads& reads) {
    each_place(reads, [&](u32 place, u32 thread) {
        u32& last = readers_[place];
        const u32 group = warp_in(last) == reads.warp ? several_of_warp_0 + reads.warp : several;
        last = clock.now << who_bits | (precedes(clock, last, thread) ? thread : group);
        return true;
    });
}

void TileShadow::settle_reads(const BlockClock& clock) {
    for (const Reads& reads : unentered_) enter(clock, reads);
    unentered_.clear();
}

void TileShadow::pass_barrier() {
    unentered_.clear();
    is_written_since_the_barrier_ = false;
}

bool TileShadow::access(const BlockClock& clock, u32 warp, const cpu::Access& access) {
    Reads touched;
    touched.lanes = access.lanes & ~access.strays;
    touched.warp = warp;
    touched.cells = access.bytes >> shift_;
    if (touched.cells == 0) return false; // a part of a cell
    for (u32 lane = 0; lane < warp_size; ++lane)
        touched.places[lane] = static_cast<u32>(access.offsets[lane]) >> shift_;
    if (access.kind != AccessKind::Write && unwritten_ > 0 &&
        !each_place(touched, [&](u32 place, u32 /*thread*/) { return writers_[place] != 0; }))
        return false;

    if (access.kind == AccessKind::Read && !is_written_since_the_barrier_) {
        if (unentered_.size() == most_unentered_reads) settle_reads(clock);
        unentered_.push_back(touched);
        return true;
    }
    if (access.kind == AccessKind::Read) {
        enter(clock, touched);
        return each_place(touched, [&](u32 place, u32 thread) { return precedes(clock, writers_[place], thread); });
    }
    settle_reads(clock);
    is_written_since_the_barrier_ = true;
    const bool is_atomic = access.kind == AccessKind::Atomic;
    return each_place(touched, [&](u32 place, u32 thread) {
        const u32 last = std::exchange(writers_[place], clock.now << who_bits | (is_atomic ? atomics : thread));
        unwritten_ -= last == 0 ? 1 : 0;
        // The next atomic would not see even this thread's own plain write behind this one.
        const bool follows_the_write =
            is_atomic ? who_in(last) == atomics || is_before_the_barrier(clock, last) : precedes(clock, last, thread);
        return follows_the_write && precedes(clock, readers_[place], thread);
    });
}

ArrayShadow::ArrayShadow(const Array& array)
    : shift_(cell_shift_of(array)), users_(bytes_for(array), array.cells() >> 20U != 0) {}

u64 ArrayShadow::bytes_for(const Array& array) {
    return ((array.bytes() >> cell_shift_of(array)) + 1) * sizeof(Users);
}

std::optional<ThreadId> ArrayShadow::access(const cpu::WarpStep& step, const cpu::Access& access,
                                            ThreadId first_running, bool runs_alone) {
    const auto has_ended = [&](u32 user) { return (user & ~top_bit) <= first_running; };
    const u64 cells = std::max<u32>(access.bytes >> shift_, 1);
    tbb::spin_mutex::scoped_lock lock;
    u64 locked = ~u64{0};
    for (const u32 lane : cpu::each_lane(access.lanes & ~access.strays)) {
        const auto first = static_cast<u64>(access.offsets[lane]) >> shift_;
        if (first / cells_under_a_lock != locked) {
            if (locked != ~u64{0}) lock.release();
            locked = first / cells_under_a_lock;
            lock.acquire(locks_[locked % locks_.size()].mutex);
        }
        const auto own = static_cast<u32>(step.first_thread + lane + 1);
        const auto precedes_it = [&](u32 user) { return user == own || has_ended(user); };
        for (Users& last : std::span(users_.data<Users>() + first, cells)) {
            const bool follows_the_write = access.kind == AccessKind::Atomic
                                               ? has_ended(last.writer) || (runs_alone && (last.writer & top_bit) != 0)
                                               : precedes_it(last.writer);
            if (!follows_the_write) return (last.writer & ~top_bit) - 1;
            // Of several readers, the one to write next is mostly the last, so another makes the better suspect.
            if (access.kind == AccessKind::Read)
                last.reader = precedes_it(last.reader) ? own : (runs_alone ? last.reader : own) | top_bit;
            else if (!precedes_it(last.reader))
                return (last.reader & ~top_bit) - 1;
            else
                last.writer = access.kind == AccessKind::Atomic ? own | top_bit : own;
        }
    }
    return std::nullopt;
}

} // namespace threadmap
