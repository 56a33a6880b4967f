// Any load, store or atomic, a lane at a time: each address is checked, recorded, and only then followed.
#include "run/cpu/array_access.hpp"
#include "run/launch/address.hpp"

#include <cstring>

namespace threadmap::cpu {
namespace {

using Kind = Fault::Kind;

constexpr u32 widest_access = 32;

/// A copy of 1, 2, 4 or 8 bytes, without a call.
void copy_scalar(void* to, const void* from, u32 bytes) {
    if (bytes == 4)
        std::memcpy(to, from, 4);
    else if (bytes == 8)
        std::memcpy(to, from, 8);
    else if (bytes == 2)
        std::memcpy(to, from, 2);
    else
        std::memcpy(to, from, 1);
}

u64 atomic_result(const Op& op, u64 old, u64 operand, u64 replacement) {
    const u64 value = extended(op.element_bytes == 2 ? ptx::Type::U16 : ptx::Type::U64, operand);
    switch (op.atomic) {
    case Atomic::Exchange: return value;
    case Atomic::CompareAndSwap: return old == value ? replacement : old;
    case Atomic::Increment: return old >= value ? 0 : old + 1;
    case Atomic::Decrement: return old == 0 || old > value ? value : old - 1;
    default: return evaluate(op.calculation, {old, value}).first;
    }
}

template <typename T, typename Change> u64 change_atomically(u8* at, const Change& change) {
    const std::atomic_ref cell(*reinterpret_cast<T*>(at));
    T old = cell.load();
    while (!cell.compare_exchange_weak(old, static_cast<T>(change(old)))) {
    }
    return old;
}

/// How many of the bytes come before the first that lies between a view's elements.
u32 bytes_in_view(const Array& view, s64 offset, u32 bytes) {
    for (u32 byte = 0; byte < bytes; byte += view.element_size)
        if (static_cast<u64>(view.cell_at(offset + byte)) >= view.cells()) return byte;
    return bytes;
}

/// One instruction of one warp.
class Accessor {
public:
    Accessor(const Op& op, Warp& warp)
        : op_(op), warp_(warp), machine_(warp.interpreter.machine), bytes_(op.element_bytes * op.values.size()) {
        const u64* const bases = warp.file<u64>(op.inputs[0]);
        for (u32 lane = 0; lane < warp_size; ++lane) addresses_[lane] = bases[lane] + op.offset;
        if (op.is_shared)
            for (u64& address : addresses_) address = shared_to_generic(static_cast<u32>(address));
    }

    void run() {
        warp_.has_polled |= op_.polls;
        for (LaneMask left = warp_.active(); left != 0;) {
            const u64 address = addresses_[std::countr_zero(left)];
            LaneMask lanes = 0;
            for (const u32 lane : each_lane(left))
                lanes |= place_at(addresses_[lane]) == place_at(address) ? lane_bits[lane] : 0;
            left &= ~lanes;
            access_place(address, lanes);
        }
        if (!writes_only())
            for (const u32 lane : each_lane(warp_.active())) deliver(lane);
    }

private:
    bool writes_only() const { return op_.access == AccessKind::Write; }
    bool reads_only() const { return op_.access == AccessKind::Read; }

    u8* memory(u64 offset, u64 size) const {
        return array_->storage.contents ? array_->storage.contents->at(offset, size)
                                        : &warp_.running_block.shared[index_][offset];
    }

    void drop(Kind kind, u32 lane) {
        warp_.fault(kind, op_, lane_bits[lane], {.address = addresses_[lane]});
        data_[lane] = {};
    }

    /// The lanes that go to the same place as `address`.
    void access_place(u64 address, LaneMask lanes) {
        const u32 index = machine_.plan.array_at(address);
        const bool is_local = is_local_address(address) && op_.access != AccessKind::Atomic;
        if (index < machine_.arrays.size()) array_.emplace(op_, warp_, index_ = index);
        const bool is_wild = !is_local && (index >= machine_.arrays.size() || !array_->is_allowed());
        for (const u32 lane : each_lane(lanes)) {
            if (is_wild || (addresses_[lane] & (bytes_ - 1)) != 0) {
                drop(is_wild ? (reads_only() ? Kind::WildRead : Kind::WildWrite) : Kind::Misaligned, lane);
                lanes &= ~lane_bits[lane];
            } else if (writes_only()) {
                for (std::size_t i = 0; i < op_.values.size(); ++i) {
                    const u64 bits = warp_.get(op_.values[i], lane);
                    copy_scalar(&data_[lane][i * op_.element_bytes], &bits, op_.element_bytes);
                }
            }
        }
        if (is_local)
            for (const u32 lane : each_lane(lanes)) access_stack(lane);
        else if (lanes != 0)
            access_array(lanes);
    }

    void access_stack(u32 lane) {
        const u64 offset = addresses_[lane] - local_base;
        if (offset >= warp_.call().frame_end) return drop(Kind::LocalOutOfBounds, lane);
        for (u32 i = 0; i < bytes_; i += 4) {
            u8* const word = warp_.stack_byte(offset + i, lane);
            copy_scalar(reads_only() ? &data_[lane][i] : word, reads_only() ? word : &data_[lane][i],
                        std::min(bytes_, 4U));
        }
    }

    void access_array(LaneMask lanes) {
        const Array& array = array_->storage.array;
        const bool is_observed = warp_.running_block.is_observed && !array.is_internal;
        const bool fills_cells = array_->storage.cell_shift >= 0 && bytes_ >> array_->storage.cell_shift != 0;
        Access& seen = warp_.interpreter.seen;
        seen.strays = 0;
        array_->note_that_it_writes();
        std::optional<CpuPlane::Pen> pen;
        if (array_->plane != nullptr) pen.emplace(*array_->plane);
        for (const u32 lane : each_lane(lanes)) {
            auto offset = static_cast<s64>(addresses_[lane] - array.base);
            s64 start = 0; // of the segment
            if (array.segments > 1) {
                const auto stride = static_cast<s64>(array.segment_stride);
                const s64 segment =
                    std::clamp<s64>((offset + stride / 2) / stride, 0, static_cast<s64>(array.segments) - 1);
                start = segment * static_cast<s64>(array_->limit);
                offset += start - segment * stride;
            }
            u32 inside =
                offset < start ? 0 : std::clamp<s64>(start + static_cast<s64>(array_->limit) - offset, 0, bytes_);
            if (array.is_a_view()) inside = bytes_in_view(array, offset, inside);
            if (inside != bytes_) seen.strays |= lane_bits[lane];
            if (inside == bytes_ && fills_cells) {
                for (u32 i = 0; pen && i < bytes_ >> array_->storage.cell_shift; ++i)
                    array_->record(*pen, lane, (offset >> array_->storage.cell_shift) + i);
            } else if (!array.is_internal) {
                record_cell_by_cell(pen, lane, offset, inside);
            }
            if (array.is_internal && inside != bytes_)
                warp_.fault(reads_only() ? Kind::WildRead : Kind::WildWrite, op_, lane_bits[lane],
                            {.address = addresses_[lane]});
            move(lane, offset, inside);
            if (!is_observed) continue;
            seen.offsets[lane] = offset;
            seen.memory[lane] = inside == bytes_ ? memory(offset, inside) : nullptr;
            seen.values[lane] = 0;
            copy_scalar(&seen.values[lane], data_[lane].data(), std::min(bytes_, 8U));
        }
        if (!is_observed) return;
        seen.kind = op_.access;
        seen.array = index_;
        seen.bytes = bytes_;
        seen.lanes = lanes;
        for (Observer* const observer : warp_.observe(op_, warp_.active())) observer->access(warp_, seen);
    }

    void move(u32 lane, u64 offset, u32 inside) {
        u8* const data = data_[lane].data();
        if (inside != bytes_ && !writes_only()) data_[lane] = {};
        if (inside == 0 || (inside != bytes_ && op_.access == AccessKind::Atomic)) return;
        u8* const at = memory(offset, inside);
        if (op_.access == AccessKind::Atomic) {
            const auto change = [&](u64 old) {
                return atomic_result(op_, old, warp_.get(op_.inputs[1], lane), warp_.get(op_.inputs[2], lane));
            };
            const u64 old =
                bytes_ == 8 ? change_atomically<u64>(at, change)
                            : (bytes_ == 4 ? change_atomically<u32>(at, change) : change_atomically<u16>(at, change));
            std::memcpy(data, &old, sizeof old);
            warp_.interpreter.has_stirred |= change(old) != old;
            const u64 operand = warp_.get(op_.inputs[1], lane);
            // One that changes nothing is probably waiting for another thread.
            warp_.has_polled |= op_.atomic == Atomic::CompareAndSwap
                                    ? old != operand
                                    : operand == (op_.atomic == Atomic::Exchange ? old : 0);
        } else if (inside == bytes_ && bytes_ <= 8) {
            copy_scalar(reads_only() ? data : at, reads_only() ? at : data, bytes_);
        } else {
            std::memcpy(reads_only() ? data : at, reads_only() ? at : data, inside);
        }
    }

    void deliver(u32 lane) {
        for (std::size_t i = 0; i < op_.values.size(); ++i) {
            u64 bits = 0;
            copy_scalar(&bits, &data_[lane][i * op_.element_bytes], op_.element_bytes);
            warp_.set(op_.values[i], lane, op_.extends_sign ? sign_extended(bits, 8 * op_.element_bytes) : bits);
        }
    }

    /// Whether this piece of a cell belongs to the same access as the lane's last one.
    bool continues_piece(u32 lane, u64 cell_address, u32 byte_bits) {
        Piece& last = warp_.pieces[reads_only() ? 0 : 1][lane];
        const int line = warp_.line_of(op_);
        const bool continues = last.address == cell_address && last.line == line && (last.bytes & byte_bits) == 0;
        last = {cell_address, line, (continues ? last.bytes : 0) | byte_bits};
        warp_.has_pieces = true;
        return continues;
    }

    void record_cell_by_cell(std::optional<CpuPlane::Pen>& pen, u32 lane, s64 offset, u32 inside) {
        const Array& array = array_->storage.array;
        const s64 end = offset + bytes_;
        for (s64 cell = array.cell_at(offset), start = 0; (start = array.byte_offset_of(cell)) < end;
             cell = array.cell_after(cell)) {
            const s64 size = size_of(array.field_of(cell).type);
            const s64 from = std::max(start, offset);
            const s64 to = std::min(start + size, end);
            if (from >= to || (to - from < size &&
                               continues_piece(lane, array.base + start, ((1U << (to - from)) - 1) << (from - start))))
                continue;
            if (to <= offset + inside) {
                if (pen) array_->record(*pen, lane, cell);
                continue;
            }
            add_stray(reads_only() ? array_->tally.stray_reads : array_->tally.stray_writes, warp_.first_thread + lane,
                      cell);
            if (pen && !array.only_counts_strays() && static_cast<u64>(cell) >= array.cells() &&
                array_->plane->holds(cell))
                pen->add(cell, array_->mark(lane));
        }
    }

    const Op& op_;
    Warp& warp_;
    Machine& machine_;
    u32 bytes_;
    std::array<u64, warp_size> addresses_;
    std::array<std::array<u8, widest_access>, warp_size> data_;

    u32 index_ = 0;
    std::optional<ArrayAccess> array_;
};

} // namespace

void access_memory(const Op& op, Warp& warp) {
    Accessor(op, warp).run();
}

} // namespace threadmap::cpu
