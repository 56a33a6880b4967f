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
            (entry / neighbours + (shift << 32U) + reinterpret_cast<std::uintptr_t>(&plane)) * 0x9E3779B97F4A7C15ULL;
        const u64 index = (spread >> (64 - slot_bits)) ^ (entry % neighbours);
        Slot& slot = slots_[index];
        if (slot.plane != &plane || slot.first_cell != first_cell || slot.layer != layer) {
            if (slot.plane != nullptr) flush_with_its_neighbours(index);
            slot = {&plane, first_cell, layer, reads};
            return;
        }
        slot.reads.add(reads);
    }

    void flush() {
        for (u64 index = 0; index < slots_.size(); ++index)
            if (slots_[index].plane != nullptr) flush_with_its_neighbours(index);
        slots_.clear();
    }

private:
    static constexpr u32 slot_bits = 13;
    static constexpr u32 neighbours = 8;

    struct Slot {
        CpuPlane* plane = nullptr;
        u32 first_cell = 0;
        CpuPlane::Layer layer = CpuPlane::Cells;
        CpuPlane::Reads reads;
    };

    /// They are as stale as it is, and share its page, whose lock costs more than an entry.
    [[gnu::noinline]] void flush_with_its_neighbours(u64 index) {
        constexpr u32 reach = neighbours * CpuPlane::run_cells;
        const Slot stale = slots_[index];
        CpuPlane::Pen pen(*stale.plane);
        for (Slot& slot : std::span(slots_).subspan(index - index % neighbours, neighbours))
            if (slot.plane == stale.plane && slot.first_cell / reach == stale.first_cell / reach) {
                pen.add_reads(slot.layer, slot.first_cell, slot.reads);
                slot.plane = nullptr;
            }
    }

    std::vector<Slot> slots_;
};

} // namespace threadmap::cpu
