// The usual access, for a whole warp at once: every lane is aligned and inside one array, or inside its stack. Anything
// else is left to access_memory.
#include "run/cpu/record_lanes.hpp"

#include <cstring>

namespace threadmap::cpu {
namespace {

/// Interpreter::seen has the offsets.
void show(const Op& op, Warp& warp, u32 array, u32 bytes) {
    Access& seen = warp.interpreter.seen;
    seen.kind = op.access;
    seen.array = array;
    seen.bytes = bytes;
    seen.lanes = warp.active();
    seen.strays = 0;
    for (Observer* const observer : warp.observe(op, warp.active())) observer->access(warp, seen);
}

template <typename T> Word<T> load(const u8* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value; // NOLINT(bugprone-signed-char-misuse): a signed load extends its sign
}

/// `Element` is how one value lies in memory.
template <typename Element, AccessKind kind> struct Plain {
    using Held = Word<Element>;
    static constexpr u32 size = sizeof(Element);

    static void run(const Op& op, Warp& warp, std::index_sequence<> /*no inputs*/) {
        const u64 first = warp.file<u64>(op.inputs[0])[std::countr_zero(warp.active())] + op.offset;
        const u64 address = op.is_shared ? shared_to_generic(static_cast<u32>(first)) : first;
        if (!(is_local_address(address) ? access_stack(op, warp) : access_array(op, warp, address)))
            return access_memory(op, warp);
        warp.has_polled |= op.polls;
    }

    /// `place_of(lane)` is the lane's first element.
    static void move(const Op& op, Warp& warp, const auto& place_of) {
        for (u32 i = 0; i < op.values.size(); ++i) {
            if constexpr (kind == AccessKind::Read) {
                set_lanes<Held>(warp, op.values[i], [&](u32 lane) { return load<Element>(place_of(lane) + i * size); });
            } else {
                const Held* const values = warp.file<Held>(op.values[i]);
                const auto store = [&](u32 lane) {
                    const auto value = static_cast<Element>(values[lane]);
                    std::memcpy(place_of(lane) + i * size, &value, size);
                };
                if (warp.active() == ~LaneMask{0})
                    for (u32 lane = 0; lane < warp_size; ++lane) store(lane);
                else
                    for (const u32 lane : each_lane(warp.active())) store(lane);
            }
        }
    }

    /// In a block that is 16 wide, each half of a warp mostly reads one cell, or a row of them.
    static void load_halves(const Op& op, Warp& warp, const Offsets& offsets, const u8* memory) {
        alignas(32) std::array<Held, warp_size> values;
#pragma GCC unroll 2
        for (u32 half = 0; half < 2; ++half) {
            const u32* const places = &offsets.of[half * half_warp];
            Held* const out = &values[half * half_warp];
            const u8* const first = memory + places[0];
            if (offsets.half_is(half, Offsets::Equal))
                std::fill_n(out, half_warp, load<Element>(first));
            else if (offsets.half_is(half, Offsets::Consecutive))
                for (u64 i = 0; i < half_warp; ++i) out[i] = load<Element>(first + i * size);
            else
                for (u32 i = 0; i < half_warp; ++i) out[i] = load<Element>(memory + places[i]);
        }
        set_lanes<Held>(warp, op.values[0], [&](u32 lane) { return values[lane]; });
    }

    static bool access_stack(const Op& op, Warp& warp) {
        Offsets offsets;
        if (kind == AccessKind::Atomic || op.is_shared || op.values.size() != 1 ||
            !offsets.find(op, warp, local_base, warp.call().frame_end, size))
            return false;
        if constexpr (kind != AccessKind::Atomic && size < 8) {
            u8* const first = warp.stack_byte(offsets.of[0], 0);
            if (offsets.are_equal())
                move(op, warp, [&](u64 lane) { return first + 4 * lane; });
            else
                move(op, warp, [&](u32 lane) { return warp.stack_byte(offsets.of[lane], lane); });
        } else if constexpr (kind != AccessKind::Atomic) {
            if (!offsets.are_equal()) return false;
            u32* const low = reinterpret_cast<u32*>(warp.stack_byte(offsets.of[0], 0));
            u32* const high = low + warp_size;
            const u64* const values = warp.file<u64>(op.values[0]);
            if constexpr (kind == AccessKind::Read)
                set_lanes<u64>(warp, op.values[0], [&](u32 lane) { return u64{high[lane]} << 32U | low[lane]; });
            else
                for (const u32 lane : each_lane(warp.active())) {
                    low[lane] = static_cast<u32>(values[lane]);
                    high[lane] = static_cast<u32>(values[lane] >> 32U);
                }
        }
        return true;
    }

    /// The usual access to a familiar array. `address` is lane 0's.
    static bool access_familiar(const Op& op, Warp& warp, u32 index, u64 address) {
        const std::vector<FamiliarArray>& arrays = warp.running_block.familiar[static_cast<int>(kind)];
        const u64* const addresses = warp.file<u64>(op.inputs[0]);
        if (index >= arrays.size() || warp.active() != ~LaneMask{0} || op.values.size() != 1) return false;
        const FamiliarArray& array = arrays[index];
        const u64 step = addresses[1] - addresses[0];
        const u64 lower = address - array.base, upper = lower + (addresses[half_warp] - addresses[0]);
        if (std::max(lower, upper) >= array.limit ||
            array.limit - std::max(lower, upper) < step * (half_warp - 1) + size || (lower | upper) % size != 0 ||
            (op.is_shared && !array.is_shared) || !has_regular_halves(addresses, size))
            return false;
        if (kind == AccessKind::Read && array.reads != nullptr) {
            if (array.cell_bytes != size) return false;
            record_half(warp, *array.reads, 0, lower / size, step != 0);
            record_half(warp, *array.reads, half_warp, upper / size, step != 0);
        }
        if (warp.running_block.is_observed) {
            s64* const offsets = warp.interpreter.seen.offsets.data();
            const u64 shift = lower - addresses[0];
#pragma GCC ivdep
#pragma GCC unroll 8
            for (u32 lane = 0; lane < warp_size; ++lane) offsets[lane] = static_cast<s64>(addresses[lane] + shift);
            show(op, warp, index, size);
        }
        Held* values = warp.file<Held>(op.values[0]);
        for (u8* const first : {array.memory + lower, array.memory + upper}) {
            // The next blocks go on along these rows, of which there are more than the processor follows.
            __builtin_prefetch(first + 2 * half_warp * size);
            if constexpr (kind == AccessKind::Read) {
                if (step == 0)
                    std::fill_n(values, half_warp, load<Element>(first));
                else
#pragma GCC ivdep
                    for (u64 i = 0; i < half_warp; ++i) values[i] = load<Element>(first + i * size);
            } else {
                for (u64 i = 0; i < half_warp; ++i) {
                    const auto value = static_cast<Element>(values[i]);
                    std::memcpy(first + i * step, &value, size);
                }
                warp.interpreter.has_stirred = true;
            }
            values += half_warp;
        }
        return true;
    }

    static bool access_array(const Op& op, Warp& warp, u64 address) {
        const u32 index = warp.interpreter.machine.plan.array_at(address);
        if (index == no_array || (warp.running_block.is_observed && warp.interpreter.machine.shows_values))
            return false;
        if constexpr (kind != AccessKind::Atomic)
            if (access_familiar(op, warp, index, address)) return true;
        const ArrayAccess access(op, warp, index);
        const Storage& storage = access.storage;
        const u32 bytes = size * op.values.size();
        const u64 base = op.is_shared ? generic_to_shared(storage.array.base) : storage.array.base;
        Offsets offsets;
        if (!access.is_allowed() || storage.array.segments > 1 || storage.array.is_a_view() ||
            !offsets.find(op, warp, base, access.limit, bytes))
            return false;
        if (access.plane != nullptr && storage.cell_shift < 0) {
            if (!record_field(warp, access, offsets, bytes)) return false;
        } else if (access.plane != nullptr) {
            if (bytes >> storage.cell_shift == 0) return false;
            record(op, warp, access, offsets, bytes);
        }
        access.note_that_it_writes();
        if (warp.running_block.is_observed && !storage.array.is_internal) {
            std::copy_n(offsets.of.begin(), warp_size, warp.interpreter.seen.offsets.begin());
            show(op, warp, index, bytes);
        }

        const CpuContents* const contents = storage.contents.get();
        u8* const whole = contents == nullptr ? warp.running_block.shared[index].data() : contents->whole();
        const bool is_plain_to_record = kind == AccessKind::Read && contents != nullptr && storage.cell_shift >= 0;
        if (kind != AccessKind::Atomic && whole != nullptr && !storage.array.is_internal &&
            (access.plane == nullptr || (is_plain_to_record && access.limit >> 32U == 0))) {
            std::vector<FamiliarArray>& arrays = warp.running_block.familiar[static_cast<int>(kind)];
            if (index >= arrays.size()) arrays.resize(index + 1);
            arrays[index] = {whole,        storage.array.base,
                             access.limit, contents == nullptr,
                             access.plane, is_plain_to_record ? 1U << storage.cell_shift : 0};
        }
        const auto place_of = [&](u32 offset, u32 reach) {
            if constexpr (kind == AccessKind::Read)
                return whole != nullptr ? whole + offset : contents->to_read(offset);
            else
                return whole != nullptr ? whole + offset : contents->at(offset, reach);
        };
        const u32 first = offsets.of[0];
        const bool is_in_one_piece =
            whole != nullptr || first % CpuContents::chunk_bytes + warp_size * size <= CpuContents::chunk_bytes;
        if constexpr (kind == AccessKind::Atomic)
            add_atomically(op, warp, offsets, contents != nullptr, [&](u32 offset) { return place_of(offset, size); });
        else if (offsets.are_a_row(bytes) && bytes == size && is_in_one_piece)
            move(op, warp, [row = place_of(first, warp_size * size)](u64 lane) { return row + lane * size; });
        else if (offsets.are_equal())
            move(op, warp, [place = place_of(first, bytes)](u32 /*lane*/) { return place; });
        else if (whole != nullptr && kind == AccessKind::Read && bytes == size)
            load_halves(op, warp, offsets, whole);
        else if (whole != nullptr)
            move(op, warp, [&](u32 lane) { return whole + offsets.of[lane]; });
        else
            move(op, warp, [&](u32 lane) { return place_of(offsets.of[lane], bytes); });
        return true;
    }

    static Held sum_of(const Op& op, Held a, Held b) {
        if constexpr (std::is_integral_v<Element>) {
            return a + b;
        } else {
            const Element x = from_word<Element>(a), y = from_word<Element>(b);
            if ((is_odd(x) | is_odd(y) | is_odd(x + y)) == 0) return to_word(x + y);
            return static_cast<Held>(evaluate(op.calculation, {a, b}).first);
        }
    }

    /// Neighbouring lanes on one cell take their turns in a single exchange.
    static void add_atomically(const Op& op, Warp& warp, const Offsets& offsets, bool is_seen_by_other_cores,
                               const auto& place_of) {
        const Held* const operands = warp.file<Held>(op.inputs[1]);
        std::array<Held, warp_size> found{};
        const LaneMask same = offsets.following(0, warp.active());
        for (const u32 first : each_lane(warp.active() & ~same)) {
            const u32 end = first + 1 + std::countr_one(same >> first >> 1U);
            const std::atomic_ref cell(*reinterpret_cast<Held*>(place_of(offsets.of[first])));
            for (Held old = cell.load(std::memory_order_relaxed);;) {
                Held sum = old;
                for (u32 lane = first; lane < end; ++lane) {
                    sum = sum_of(op, found[lane] = sum, operands[lane]);
                    warp.has_polled |= operands[lane] == 0;
                }
                warp.interpreter.has_stirred |= sum != old;
                if (!is_seen_by_other_cores) cell.store(sum, std::memory_order_relaxed);
                if (!is_seen_by_other_cores || cell.compare_exchange_weak(old, sum)) break;
            }
        }
        set_lanes<Held>(warp, op.values[0], [&](u32 lane) { return found[lane]; });
    }
};

template <typename Element> Handler moving(const Op& op) {
    if (op.access == AccessKind::Write) return for_this_processor<Plain<Element, AccessKind::Write>>();
    if constexpr (sizeof(Element) < 4)
        if (op.extends_sign) return for_this_processor<Plain<std::make_signed_t<Element>, AccessKind::Read>>();
    return for_this_processor<Plain<Element, AccessKind::Read>>();
}

Handler adding(ptx::Type type) {
    switch (type) {
    case ptx::Type::U32:
    case ptx::Type::S32: return for_this_processor<Plain<u32, AccessKind::Atomic>>();
    case ptx::Type::U64: return for_this_processor<Plain<u64, AccessKind::Atomic>>();
    case ptx::Type::F32: return for_this_processor<Plain<float, AccessKind::Atomic>>();
    case ptx::Type::F64: return for_this_processor<Plain<double, AccessKind::Atomic>>();
    default: return access_memory;
    }
}

} // namespace

Handler handler_for_access(const Op& op) {
    if (!op.is_recorded) return access_memory; // the others remember whether an array is recorded
    if (op.access == AccessKind::Atomic)
        return op.atomic == Atomic::Compute && op.calculation.opcode == ptx::Opcode::Add ? adding(op.calculation.type)
                                                                                         : access_memory;
    switch (op.element_bytes) {
    case 1: return moving<u8>(op);
    case 2: return moving<u16>(op);
    case 4: return moving<u32>(op);
    default: return moving<u64>(op);
    }
}

} // namespace threadmap::cpu
