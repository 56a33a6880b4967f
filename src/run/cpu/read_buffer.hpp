// Sums one core's reads of the entries that it keeps coming back to, as the warps of a matrix multiply do. Adding each
// to the plane would have the cores fight over its cache lines.
#pragma once

#include "run/record/cpu_plane.hpp"

namespace threadmap::cpu {

class ReadBuffer {
public:
    void add(CpuPlane& plane, CpuPlane::Layer layer, u32 first_cell, const CpuPlane::Reads& reads) {
        if (slots_.empty()) slots_.resize(std::size_t{1} << slot_bits);
        // A walk along a row or down a column spreads evenly, and neighbours stay near.
        const u32 entry = layer == CpuPlane::Runs ? first_cell / CpuPlane::run_cells : first_cell;
        const u64 shift = layer == CpuPlane::Runs ? first_cell % CpuPlane::run_cells : 0;
        const u64 spread =
            ((entry >> 3U) + (shift << 32U) + reinterpret_cast<std::uintptr_t>(&plane)) * 0x9E3779B97F4A7C15ULL;
        Slot& slot = slots_[(spread >> (64 - slot_bits)) ^ (entry & 7U)];
        if (slot.plane != &plane || slot.first_cell != first_cell || slot.layer != layer) {
            flush(slot);
            slot = {&plane, first_cell, layer, reads};
            return;
        }
        slot.reads.add(reads);
    }

    void flush() {
        for (Slot& slot : slots_) flush(slot);
        slots_.clear();
    }

private:
    static constexpr u32 slot_bits = 13;

    struct Slot {
        CpuPlane* plane = nullptr;
        u32 first_cell = 0;
        CpuPlane::Layer layer = CpuPlane::Cells;
        CpuPlane::Reads reads;
    };

    static void flush(const Slot& slot) {
        if (slot.plane != nullptr) CpuPlane::Pen(*slot.plane).add_reads(slot.layer, slot.first_cell, slot.reads);
    }

    std::vector<Slot> slots_;
};

} // namespace threadmap::cpu
