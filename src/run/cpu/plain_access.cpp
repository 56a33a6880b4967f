// The usual access, for a whole warp at once: every lane is aligned and inside one array, or inside its stack. Anything
// else is left to access_memory.
#include "run/cpu/array_access.hpp"
#include "run/cpu/lanes.hpp"

#include <cstring>

namespace threadmap::cpu {
namespace {

constexpr u32 half_warp = warp_size / 2;

bool are_all_the_same(const u64* addresses) {
    u64 differences = 0;
#pragma GCC unroll 8
    for (u32 lane = 0; lane < warp_size; ++lane) differences |= addresses[lane] ^ addresses[0];
    return differences == 0;
}

/// Whether each half of a whole warp is on one cell, or each is on a row, as most are.
bool has_regular_halves(const u64* addresses, u32 bytes) {
    const u64 step = addresses[1] - addresses[0];
    if (step != 0 && step != bytes) return false;
    using Addresses [[gnu::vector_size(32), gnu::may_alias]] = u64;
    const auto* const quads = reinterpret_cast<const Addresses*>(addresses);
    Addresses differences{};
    Addresses distances{0, step, 2 * step, 3 * step};
#pragma GCC unroll 4
    for (u32 quad = 0; quad < 4; ++quad, distances += 4 * step)
        differences |=
            ((quads[quad] - distances) ^ addresses[0]) | ((quads[quad + 4] - distances) ^ addresses[half_warp]);
    return (differences[0] | differences[1] | differences[2] | differences[3]) == 0;
}

/// In bytes from the start of an array or the stack. An idle lane has the first active one's.
struct Offsets {
    alignas(32) std::array<u32, warp_size + 1> of; ///< one more, for following()
    /// What is not so of the lower 16 lanes, and in the next byte of the upper 16.
    u32 irregular;

    enum : u32 { Inside = 1, Equal = 2, Consecutive = 4 };

    bool half_is(u32 half, u32 pattern) const { return (irregular >> (8 * half) & pattern) == 0; }
    bool are_equal() const { return (irregular & Equal * 0x101) == 0 && of[0] == of[half_warp]; }
    bool are_a_row(u32 bytes) const {
        return (irregular & Consecutive * 0x101) == 0 && of[0] + half_warp * bytes == of[half_warp];
    }

    /// Returns whether each has `bytes` aligned bytes below `limit`.
    bool find(const Op& op, Warp& warp, u64 base, u64 limit, u32 bytes) {
        if (limit < bytes) return false;
        of.back() = 0;
        const u64* const addresses = warp.file<u64>(op.inputs[0]);
        const u64 shift = op.offset - base;
        const LaneMask active = warp.active();
        const auto offset_of = [&](u32 lane) { return static_cast<u32>(addresses[lane] + shift); };
        const u32 first = offset_of(std::countr_zero(active));
        const u32 upper_first = (active & lane_bits[half_warp]) != 0 ? offset_of(half_warp) : first;
        const auto last_allowed = static_cast<u32>(std::min<u64>(limit - bytes, 0xFFFF'F000));
        const u32 high_bits = op.is_shared ? 0 : ~0U;
        if (std::has_single_bit(active) || (base == local_base && are_all_the_same(addresses))) {
            of.fill(first);
            irregular = Consecutive * 0x101;
            const auto high = static_cast<u32>((addresses[std::countr_zero(active)] + shift) >> 32U);
            return ((high & high_bits) | (first & (bytes - 1))) == 0 && first <= last_allowed;
        }
        if (active == ~LaneMask{0} && find_regular_halves(addresses, first, upper_first, bytes)) {
            const auto is_inside = [&](u32 half) {
                const u32 start = of[half * half_warp];
                const auto high = static_cast<u32>((addresses[half * half_warp] + shift) >> 32U);
                return ((high & high_bits) | (start & (bytes - 1))) == 0 && start <= last_allowed &&
                       of[half * half_warp + half_warp - 1] <= last_allowed;
            };
            return is_inside(0) && is_inside(1);
        }
        u32 found = 0;
#pragma GCC ivdep
#pragma GCC unroll 4
        for (u32 lane = 0; lane < warp_size; ++lane) {
            const u32 chosen = -static_cast<u32>((active & lane_bits[lane]) != 0);
            const u32 offset = of[lane] = (offset_of(lane) & chosen) | (first & ~chosen);
            const u32 high = static_cast<u32>((addresses[lane] + shift) >> 32U) & high_bits & chosen;
            const u32 wrong = high | (offset & (bytes - 1)) | (std::max(offset, last_allowed) ^ last_allowed);
            const u32 distance = offset - (lane < half_warp ? first : upper_first);
            found |= ((wrong != 0 ? Inside : 0U) | (distance != 0 ? Equal : 0U) |
                      (distance != lane % half_warp * bytes ? Consecutive : 0U))
                     << (lane < half_warp ? 0 : 8);
        }
        irregular = found;
        return (found & Inside * 0x101) == 0;
    }

    /// Returns whether it has them. Then it is described.
    bool find_regular_halves(const u64* addresses, u32 lower_first, u32 upper_first, u32 bytes) {
        const u64 step = addresses[1] - addresses[0];
        if (!has_regular_halves(addresses, bytes)) return false;
        for (u32 lane = 0; lane < half_warp; ++lane) {
            of[lane] = lower_first + lane * static_cast<u32>(step);
            of[half_warp + lane] = upper_first + lane * static_cast<u32>(step);
        }
        irregular = (step == 0 ? Consecutive : Equal) * 0x101;
        return true;
    }

    /// The active lanes, above lane 0, that are `step` after an active one below them.
    LaneMask following(u32 step, LaneMask active) const {
        alignas(32) std::array<u32, warp_size> is_followed;
        for (u32 lane = 0; lane < warp_size; ++lane) is_followed[lane] = of[lane + 1] - of[lane] == step ? 1 : 0;
        return mask_of(is_followed.data()) << 1U & active & active << 1U;
    }
};

/// Takes lanes together where they read one cell, or touch a run of them.
void record(const Op& op, Warp& warp, const ArrayAccess& access, const Offsets& offsets, u32 bytes) {
    constexpr u32 run = CpuPlane::run_cells;
    const int shift = access.storage.cell_shift;
    const u32 cells = bytes >> shift;
    const bool reads = op.access == AccessKind::Read;
    LaneMask left = warp.active();
    if (reads && cells == 1 && left == ~LaneMask{0} && offsets.half_is(0, Offsets::Consecutive) &&
        offsets.half_is(1, Offsets::Consecutive)) {
        for (const u32 lane : {0U, half_warp})
            warp.interpreter.notes.reads.add(*access.plane, CpuPlane::Runs, offsets.of[lane] >> shift,
                                             {1, warp.first_thread + lane, warp.first_thread + lane});
        return;
    }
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
bool record_field(const Warp& warp, const ArrayAccess& access, const Offsets& offsets, u32 bytes) {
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

void show(const Op& op, Warp& warp, u32 array, const Offsets& offsets, u32 bytes) {
    Access& seen = warp.interpreter.seen;
    seen.kind = op.access;
    seen.array = array;
    seen.bytes = bytes;
    seen.lanes = warp.active();
    seen.strays = 0;
    std::copy_n(offsets.of.begin(), warp_size, seen.offsets.begin());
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

    /// The usual access to memory that nothing records or observes. `address` is lane 0's.
    static bool access_unwatched(const Op& op, Warp& warp, u32 index, u64 address) {
        const std::vector<UnwatchedArray>& arrays = warp.running_block.unwatched[static_cast<int>(kind)];
        const u64* const addresses = warp.file<u64>(op.inputs[0]);
        if (index >= arrays.size() || warp.active() != ~LaneMask{0} || op.values.size() != 1) return false;
        const UnwatchedArray& array = arrays[index];
        const u64 step = addresses[1] - addresses[0];
        const u64 lower = address - array.base, upper = lower + (addresses[half_warp] - addresses[0]);
        if (std::max(lower, upper) >= array.limit ||
            array.limit - std::max(lower, upper) < step * (half_warp - 1) + size || (lower | upper) % size != 0 ||
            (op.is_shared && !array.is_shared) || !has_regular_halves(addresses, size))
            return false;
        Held* values = warp.file<Held>(op.values[0]);
        for (u8* const first : {array.memory + lower, array.memory + upper}) {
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
        if constexpr (kind != AccessKind::Atomic)
            if (access_unwatched(op, warp, index, address)) return true;
        if (index == no_array || (warp.running_block.is_observed && warp.interpreter.machine.shows_values))
            return false;
        const ArrayAccess access(op, warp, index);
        const Storage& storage = access.storage;
        const u32 bytes = size * op.values.size();
        const u64 base = op.is_shared ? generic_to_shared(storage.array.base) : storage.array.base;
        Offsets offsets;
        if (!access.is_allowed() || storage.array.segments > 1 || !offsets.find(op, warp, base, access.limit, bytes))
            return false;
        if (access.plane != nullptr && storage.cell_shift < 0) {
            if (!record_field(warp, access, offsets, bytes)) return false;
        } else if (access.plane != nullptr) {
            if (bytes >> storage.cell_shift == 0) return false;
            record(op, warp, access, offsets, bytes);
        }
        access.note_that_it_writes();
        if (warp.running_block.is_observed && !storage.array.is_internal) show(op, warp, index, offsets, bytes);

        const CpuContents* const contents = storage.contents.get();
        u8* const whole = contents == nullptr ? warp.running_block.shared[index].data() : contents->whole();
        if (kind != AccessKind::Atomic && whole != nullptr && access.plane == nullptr &&
            !warp.running_block.is_observed) {
            std::vector<UnwatchedArray>& arrays = warp.running_block.unwatched[static_cast<int>(kind)];
            if (index >= arrays.size()) arrays.resize(index + 1);
            arrays[index] = {whole, storage.array.base, access.limit, contents == nullptr};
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
