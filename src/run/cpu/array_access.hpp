// What both ways of accessing memory know of the array that an instruction goes to, and how they record it.
#pragma once

#include "run/cpu/warp.hpp"

namespace threadmap::cpu {

class ArrayAccess {
public:
    ArrayAccess(const Op& op, Warp& warp, u32 array)
        : storage(warp.interpreter.machine.arrays[array]), tally(warp.interpreter.notes.tally_of(array)), op_(op),
          warp_(warp) {
        const bool is_shared = storage.array.space == Space::Shared;
        limit = is_shared ? warp.running_block.shared_bytes(array)
                          : (storage.array.segments > 1 ? storage.bytes / storage.array.segments : storage.bytes);
        if (op.is_recorded && (!is_shared || warp.block == 0))
            plane = (op.access == AccessKind::Read ? storage.reads : storage.writes).get();
        tally.is_read |= op.access != AccessKind::Write;
    }

    bool is_allowed() const {
        return (!op_.is_shared || storage.array.space == Space::Shared) &&
               (op_.access == AccessKind::Read || storage.array.space != Space::Constant);
    }

    void note_that_it_writes() const {
        if (op_.access == AccessKind::Write) tally.record.has_plain_writes = warp_.interpreter.has_stirred = true;
        if (op_.access == AccessKind::Atomic) tally.record.has_atomic_writes = true;
    }

    u64 mark(u32 lane) const { return mark_of(warp_.first_thread + lane, op_.access == AccessKind::Write); }

    void record(CpuPlane::Pen& pen, u32 lane, s64 cell) const { note_clash(pen.add(cell, mark(lane)), lane, cell); }

    /// `old` is the mark that the cell had.
    void note_clash(u64 old, u32 lane, s64 cell) const {
        if (old == 0 || op_.access == AccessKind::Read || (op_.access == AccessKind::Atomic && old % 2 == 0)) return;
        const ThreadId other = thread_of_mark(old);
        const ThreadId thread = warp_.first_thread + lane;
        if (other == thread || other < warp_.interpreter.launch.first_thread || !storage.contents) return;
        const bool is_within_block = other - warp_.running_block.first_thread < warp_.interpreter.launch.block.volume();
        std::optional<Clash>& clash =
            is_within_block ? tally.record.clash_within_block : tally.record.clash_across_blocks;
        if (!clash) clash = {cell, std::min(other, thread), std::max(other, thread)};
    }

    const Storage& storage;
    Tally& tally;
    CpuPlane* plane = nullptr; ///< null unless it is recorded
    u64 limit = 0;             ///< bytes, of the array or of one segment

private:
    const Op& op_;
    const Warp& warp_;
};

} // namespace threadmap::cpu
