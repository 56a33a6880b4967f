// Records an access whose lanes are all aligned and in bounds. It is inlined into the vector code.
#pragma once

#include "run/cpu/array_access.hpp"
#include "run/cpu/offsets.hpp"

namespace threadmap::cpu {

/// Sixteen lanes read a row that starts at `cell`, or all read that cell.
inline void record_half(Warp& warp, CpuPlane& reads, u32 first_lane, u32 cell, bool is_a_row) {
    const ThreadId first = warp.first_thread + first_lane;
    warp.interpreter.notes.reads.add(reads, is_a_row ? CpuPlane::Runs : CpuPlane::Cells, cell,
                                     is_a_row ? CpuPlane::Reads{1, first, first}
                                              : CpuPlane::Reads{half_warp, first, first + half_warp - 1});
}

/// Takes lanes together where they read one cell, or touch a run of them.
inline void record(const Op& op, Warp& warp, const ArrayAccess& access, const Offsets& offsets, u32 bytes) {
    constexpr u32 run = CpuPlane::run_cells;
    const int shift = access.storage.cell_shift;
    const u32 cells = bytes >> shift;
    const bool reads = op.access == AccessKind::Read;
    LaneMask left = warp.active();
    LaneMask starts_of_runs = 0;
    LaneMask in_rows = 0; // each is one cell after the lane below it
    if (cells == 1 && !(offsets.half_is(0, Offsets::Equal) && offsets.half_is(1, Offsets::Equal))) {
        in_rows = offsets.are_a_row(bytes) ? ~LaneMask{1} & left & left << 1U : offsets.following(bytes, left);
        LaneMask whole = in_rows >> 1U;
        for (const u32 reach : {1U, 2U, 4U, 7U}) whole &= whole >> reach;
        while (whole != 0) {
            const u32 lane = std::countr_zero(whole);
            const u32 to_boundary = reads ? 0 : -(offsets.of[lane] >> shift) % run;
            if (to_boundary == 0) {
                starts_of_runs |= lane_bits[lane];
                left &= ~(((1U << run) - 1) << lane);
            }
            whole &= static_cast<LaneMask>(~u64{0} << (lane + (to_boundary == 0 ? run : to_boundary)));
        }
    }

    if (reads) {
        ReadBuffer& buffer = warp.interpreter.notes.reads;
        for (const u32 lane : each_lane(starts_of_runs))
            buffer.add(*access.plane, CpuPlane::Runs, offsets.of[lane] >> shift,
                       {1, warp.first_thread + lane, warp.first_thread + lane});
        if (left == 0) return;
        const LaneMask same = offsets.following(0, left);
        for (const u32 lane : each_lane(same >> 1U & ~same)) {
            const u32 count = std::countr_one(same >> (lane + 1)) + 1;
            for (u32 i = 0; i < cells; ++i)
                buffer.add(*access.plane, CpuPlane::Cells, (offsets.of[lane] >> shift) + i,
                           {count, warp.first_thread + lane, warp.first_thread + lane + count - 1});
        }
        left &= ~(same | same >> 1U);
        starts_of_runs = 0;
    }

    CpuPlane::Pen pen(*access.plane);
    if (in_rows &= left& left << 1U; reads) {
        for (const u32 lane : each_lane(in_rows >> 1U & ~in_rows))
            pen.add_row_of_reads(offsets.of[lane] >> shift, std::countr_one(in_rows >> (lane + 1)) + 1,
                                 access.mark(lane));
        left &= ~(in_rows | in_rows >> 1U);
    }
    for (LaneMask todo = left | starts_of_runs; todo != 0; todo &= todo - 1) {
        const u32 lane = std::countr_zero(todo);
        const s64 cell = offsets.of[lane] >> shift;
        if ((starts_of_runs & lane_bits[lane]) == 0) {
            for (u32 i = 0; i < cells; ++i) access.record(pen, lane, cell + i);
        } else if (!pen.has_only_runs(cell)) {
            for (u32 i = 0; i < run; ++i) access.record(pen, lane + i, cell + i);
        } else if (const u64 old = pen.add_run(cell, access.mark(lane)); old != 0 && old != access.mark(lane)) {
            for (u32 i = 0; i < run; ++i) access.note_clash(old + 2 * i, lane + i, cell + i);
        }
    }
}

/// For a struct of mixed types. Returns false, and records nothing, unless all lanes touch the same one whole field.
inline bool record_field(const Warp& warp, const ArrayAccess& access, const Offsets& offsets, u32 bytes) {
    const Array& array = access.storage.array;
    const u32 within = offsets.of[0] % array.element_size;
    const auto field = std::ranges::lower_bound(array.fields, within, {}, &Field::offset);
    if (field == array.fields.end() || field->offset != within || size_of(field->type) != bytes) return false;
    std::array<u32, warp_size> elements;
    for (const u32 lane : each_lane(warp.active())) {
        elements[lane] = offsets.of[lane] / array.element_size;
        if (offsets.of[lane] - elements[lane] * array.element_size != within) return false;
    }
    CpuPlane::Pen pen(*access.plane);
    for (const u32 lane : each_lane(warp.active()))
        access.record(pen, lane, elements[lane] * std::ssize(array.fields) + (field - array.fields.begin()));
    return true;
}

} // namespace threadmap::cpu
