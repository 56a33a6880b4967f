// What an instrumented kernel calls. It mirrors src/run/cpu/access.cpp, and tests compare the two bit for bit.
#include "layout.h"

using namespace recorder;

extern "C" {
__constant__ Launch threadmap_launch;
}
extern __shared__ __align__(32) unsigned char threadmap_shared[];

namespace {

constexpr Word local_base = 1ULL << 56;
constexpr Word sign_bit = 1ULL << 63;
constexpr unsigned being_taken = ~0U;
/// Then each has one segment and cells of one size, and the driver has much less to compile.
constexpr bool all_arrays_are_plain = PLAIN_ARRAYS;
constexpr Variant variant = Variant(VARIANT);

__device__ Results& results() { return *(Results*)threadmap_launch.results; }
__device__ unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ unsigned thread_in_block() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
__device__ unsigned lane_number() { return thread_in_block() % 32; }
__device__ Word block_number() { return blockIdx.x + (Word)gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z); }
__device__ Word thread_id() { return threadmap_launch.first_thread + block_number() * block_size() + thread_in_block(); }
__device__ unsigned window_at(Word address) { return unsigned((address + (1ULL << 55)) >> 56) - 2; }
__device__ bool is_local_address(Word address) { return window_at(address) == window_at(local_base); }
__device__ Word base_of_window(unsigned window) {
    return (Word(window + 2) << 56) + (((window + 1) * 0x9E3779B97F4A7C15ULL) >> 10 & ~511ULL);
}
/// As threadmap::Plan::array_at.
__device__ unsigned array_at(Word address) {
    if constexpr (variant == Direct) return window_at(address);
    const Word offset = address - (1ULL << 44);
    const unsigned plot = offset >> 45 == 0 ? 256 + (offset >> 35) : 1280 + ((offset - (1ULL << 45)) >> 28);
    const unsigned place = offset >> 46 == 0 ? plot : window_at(address);
    return place < threadmap_launch.places ? __ldg((const unsigned*)threadmap_launch.array_in_place + place) : ~0U;
}
__device__ const Array& described(unsigned index) {
    if constexpr (variant == Direct) return threadmap_launch.arrays[index];
    const Array* const arrays = (const Array*)threadmap_launch.placed_arrays;
    __builtin_assume(__isGlobal(arrays));
    return arrays[index];
}
__device__ ArrayResult& result_of(unsigned index) { return ((ArrayResult*)(&results() + 1))[index]; }
__device__ unsigned char* stack_of(Thread* thread) { return (unsigned char*)(thread + 1); }
__device__ void leave() { asm volatile("exit;"); }

/// Atomics on one address queue up, so look first.
__device__ void raise_to(Word& most, Word value) {
    if (__ldcg(&most) < value) atomicMax(&most, value);
}

__device__ __noinline__ void fault(unsigned kind, unsigned line, Word address) {
    const Word key = Word(kind + 1) << 32 | line;
    if (kind == LoopBudget || kind == CallDepth) results().must_stop = 1;
    // As would_have_died has it. Threads still start, and leave only if they loop for long.
    if (variant == LiveOnly && (kind == WildRead || kind == WildWrite)) atomicCAS(&results().must_stop, 0, 2);
#pragma unroll 1
    for (unsigned i = 0; i < fault_slots; ++i) {
        Fault& slot = results().faults[(line * 8 + kind + i) % fault_slots];
        if (const Word owner = atomicCAS(&slot.key, 0, key); owner != 0 && owner != key) continue;
        atomicAdd(&slot.count, 1);
        if (atomicMax(&slot.inverted_thread, ~thread_id()) < ~thread_id()) slot.address = address;
        return;
    }
}

/// One thread takes the slots. The others wait only briefly and then take their own, so that no thread
/// depends on another being scheduled. Past the pool's end the host runs again.
__device__ __noinline__ unsigned take_slots(unsigned* entry, unsigned count) {
    const auto take = [&] {
        unsigned slot = atomicAdd(&results().slots_taken, count) + 1;
        if (slot - 1 + count > threadmap_launch.slots) slot = 1;
        const unsigned before = atomicCAS(entry, being_taken, slot);
        return before == being_taken ? slot : before;
    };
    unsigned slot = __ldcg(entry);
    if (slot == 0 && (slot = atomicCAS(entry, 0, being_taken)) == 0) slot = take();
#pragma unroll
    for (int looks = 0; looks < 10; ++looks)
        if (slot == being_taken) slot = atomicOr(entry, 0);
    return slot == being_taken ? take() : slot;
}

__device__ __forceinline__ Word* page_of(unsigned* entry, unsigned count) {
    unsigned slot = __ldca(entry);
    if (slot + 1 <= 1) slot = take_slots(entry, count);
    return (Word*)threadmap_launch.pool + Word(slot - 1) * page_cells;
}

__device__ __noinline__ void record_repeat(unsigned index, unsigned kind, long long cell, Word old, Word mark) {
    const Array& array = described(index);
    const Word place = cell + array.margin;
    Word* const repeats = page_of((unsigned*)array.pages[kind == Read] + place / page_cells * 2 + 1, 2) + place % page_cells * 2;
    const unsigned together = __match_any_sync(__activemask(), (Word)repeats);
    if (__ffs(together) - 1 == lane_number()) atomicAdd(&repeats[0], __popc(together));
    raise_to(repeats[1], ~((min(old, mark) >> 1) - 1));
    if (kind == Read) return;
    ArrayResult& result = result_of(index);
    if (!__ldcg(&result.has_writes[min(old, mark) & 1])) result.has_writes[min(old, mark) & 1] = 1;
    const Word other = (old >> 1) - 1, own = (mark >> 1) - 1;
    if (((old | mark) & 1) == 0 || other == own || other < threadmap_launch.first_thread || array.is_shared || Word(cell) >= array.cells) return;
    Clash& clash = result.clashes[other - (own - thread_in_block()) < block_size()];
    if (__ldcg(&clash.is_set) == 0 && atomicExch(&clash.is_set, 1) == 0) clash = {1, Word(cell), min(other, own), max(other, own)};
}

__device__ __forceinline__ void record_inline(unsigned index, unsigned kind, long long cell) {
    const Array& array = described(index);
    if (array.is_shared && block_number() != 0) return;
    const Word place = cell + array.margin;
    const Word mark = (thread_id() + 1) << 1 | (kind == Write);
    Word* const kept = page_of((unsigned*)array.pages[kind == Read] + place / page_cells * 2, 1) + place % page_cells;
    __builtin_assume(__isGlobal(kept));
    // Lanes on the cell of the warp's last lane are repeats of its access, and need not queue up for the mark.
    const unsigned lanes = __activemask(), last = 31 - __clz(lanes), behind = last - lane_number();
    const bool follows = __shfl_sync(lanes, Word(kept) | (kind == Write), last) == (Word(kept) | (kind == Write)) && behind != 0;
    if (const Word old = follows ? mark + 2 * behind : atomicMax(kept, mark)) record_repeat(index, kind, cell, old, mark);
}

/// For the rare paths, as the driver compiles every copy anew for each kernel.
__device__ __noinline__ void record(unsigned index, unsigned kind, long long cell) { record_inline(index, kind, cell); }

__device__ void record_stray(unsigned index, unsigned kind, long long cell) {
    const Array& array = described(index);
    Totals& totals = result_of(index).totals[kind == Read];
    atomicAdd(&totals.strays, 1);
    raise_to(totals.inverted_first_stray_thread, ~thread_id());
    raise_to(totals.inverted_lowest_stray, ~(cell ^ sign_bit));
    raise_to(totals.highest_stray, cell ^ sign_bit);
    if (const long long margin = unsigned(large_page_bytes) / array.element_size; cell < -margin || cell - margin > (long long)array.cells)
        results().has_strayed_far = threadmap_launch.is_a_program;
    if (variant != LiveOnly && array.keeps_strays && Word(cell) >= array.cells && cell + array.margin < array.cells + 2 * array.margin) record(index, kind, cell);
}

__device__ bool continues_piece(Piece& last, Word address, unsigned line, unsigned bytes) {
    const bool continues = last.address == address && last.line == line && (last.bytes & bytes) == 0;
    last = {address, line, (continues ? last.bytes : 0) | bytes};
    return continues;
}

__device__ void record_cell_by_cell(Thread* thread, unsigned index, unsigned kind, unsigned line, long long offset, unsigned bytes, unsigned inside) {
    const Array& array = described(index);
    const long long end = offset + bytes;
    const auto record_part = [&](long long cell, long long start, unsigned size) {
        const long long from = max(start, offset), to = min(start + size, end);
        if (from >= to) return;
        if (to - from < size && continues_piece(thread->pieces[kind == Read], array.base + start, line, ((1U << (to - from)) - 1) << (from - start))) return;
        if (to <= offset + inside) record(index, kind, cell);
        else record_stray(index, kind, cell);
    };
    if constexpr (all_arrays_are_plain) {
        const int shift = __ffs(array.cell_size) - 1;
#pragma unroll 1
        for (long long cell = offset >> shift; cell << shift < end; ++cell) record_part(cell, cell << shift, array.cell_size);
        return;
    }
    const Field* const fields = (const Field*)array.fields;
    const long long size = array.element_size;
    long long element = offset / size - (offset % size < 0);
    unsigned field = 0;
#pragma unroll 1
    for (unsigned beyond = array.field_count; field + 1 < beyond;) {
        const unsigned middle = (field + beyond) / 2;
        (fields[middle].offset <= offset - element * size ? field : beyond) = middle;
    }
#pragma unroll 1
    for (long long start; (start = element * size + fields[field].offset) < end; field + 1 == array.field_count ? (++element, field = 0) : ++field)
        record_part(element * array.field_count + field, start, fields[field].size);
}

__device__ unsigned char* data_of(const Array& array) { return array.is_shared ? threadmap_shared + array.data : (unsigned char*)array.data; }

__device__ __forceinline__ bool is_allowed(const Array& array, unsigned mode) {
    return (array.is_shared || (mode & shared_mode) == 0) && (!array.is_constant || mode % shared_mode / kind_mode == Read);
}

__device__ __forceinline__ void note_use(unsigned index, unsigned kind) {
    unsigned* const flag = kind == Read ? &result_of(index).has_reads : &result_of(index).has_writes[kind == Write];
    if (__ldca(flag) == 0) *flag = 1;
}

__device__ __noinline__ void* access_slowly(Thread* thread, Word address, unsigned mode, unsigned line, unsigned frame_end) {
    const unsigned bytes = mode % kind_mode, kind = mode % shared_mode / kind_mode, index = array_at(address);
    void* const nowhere = kind == Read ? results().zeros : results().dump;
    const bool is_local = is_local_address(address) && kind != Atomic;
    const bool is_wild = !is_local && (index >= threadmap_launch.array_count || !is_allowed(described(index), mode));
    if (is_wild || address % bytes != 0 || (is_local && address - local_base >= frame_end)) {
        fault(is_wild ? (kind == Read ? WildRead : WildWrite) : (address % bytes != 0 ? Misaligned : LocalOutOfBounds), line, address);
        return nowhere;
    }
    if (is_local) return stack_of(thread) + (address - local_base);

    const Array& array = described(index);
    const long long limit = array.limit, stride = array.segment_stride;
    long long within = address - array.base;
    const long long segment = !all_arrays_are_plain && array.segments > 1 ? max(0LL, min((within + stride / 2) / stride, (long long)array.segments - 1)) : 0;
    within -= segment * stride;
    const unsigned inside = within < 0 ? 0 : max(0LL, min(limit - within, (long long)bytes));
    if (kind != Read && !__ldcg(&result_of(index).has_writes[kind == Write])) result_of(index).has_writes[kind == Write] = 1;
    if constexpr (variant == LiveOnly) {
        note_use(index, kind);
        if (inside != bytes) record_stray(index, kind, within / (long long)array.element_size);
    } else if (array.pages[0] != 0) record_cell_by_cell(thread, index, kind, line, segment * limit + within, bytes, inside); else if (inside != bytes) fault(kind == Read ? WildRead : WildWrite, line, address);

    // Every allocation has room behind it for the rest of a write that starts inside.
    unsigned char* const real = data_of(array) + segment * array.real_segment_stride + within;
    if (inside == bytes || (inside != 0 && kind == Write)) return real;
    if (inside == 0 || kind == Atomic) return nowhere;
#pragma unroll 1
    for (unsigned i = 0; i < bytes; ++i) thread->scratch[i] = i < inside ? real[i] : 0;
    return thread->scratch;
}

} // namespace

extern "C" {

/// Returns the real address to use in place of a made-up one.
__device__ void* threadmap_access(Thread* thread, Word address, unsigned mode, unsigned line, unsigned frame_end) {
    const unsigned bytes = mode % kind_mode, index = array_at(address);
    if (index < threadmap_launch.array_count) {
        const Array& array = described(index);
        const Word offset = address - array.base;
        if ((variant == LiveOnly || bytes == array.cell_size) && offset < (array.limit & ~Word(bytes - 1)) && (offset & (bytes - 1)) == 0 && is_allowed(array, mode)) {
            if constexpr (variant == LiveOnly)
                note_use(index, mode % shared_mode / kind_mode);
            else
                record_inline(index, mode % shared_mode / kind_mode, offset >> (__ffs(bytes) - 1));
            return data_of(array) + offset;
        }
    }
    return access_slowly(thread, address, mode, line, frame_end);
}

__device__ void threadmap_begin(Thread* thread, unsigned frame_bytes) {
    // Stores to local memory cost as much as the record itself.
    if (threadmap_launch.has_pieces) thread->pieces[0].address = thread->pieces[1].address = 0;
    if (threadmap_launch.may_stop) thread->loops = 0;
#pragma unroll 1
    for (unsigned i = 0; i < frame_bytes; i += 16) *(uint4*)(stack_of(thread) + i) = {};
    if (threadmap_launch.shared_bytes != 0) {
#pragma unroll 1
        for (unsigned i = 16 * thread_in_block(); i < threadmap_launch.shared_bytes; i += 16 * block_size()) *(uint4*)(threadmap_shared + i) = {};
        __syncthreads();
    }
    if (threadmap_launch.may_stop && *(volatile unsigned*)&results().must_stop == 1) leave();
}

__device__ __noinline__ void threadmap_tick(Thread* thread, unsigned iterations, unsigned line) {
    const Word before = thread->loops;
    thread->loops += iterations;
    if (thread->loops > threadmap_launch.loop_budget) fault(LoopBudget, line, 0);
    if (before / iterations_a_tick == thread->loops / iterations_a_tick) return;
    if (thread->loops >= iterations_of_a_long_loop && *(volatile Word*)&results().has_strayed_far) results().must_stop = 1;
    if (*(volatile unsigned*)&results().must_stop) leave();
}

__device__ __noinline__ void threadmap_fail(unsigned kind, unsigned line, Word address) {
    fault(kind, line, address);
    leave();
}

__device__ __noinline__ void threadmap_print(Thread* thread, Word format, Word arguments, unsigned frame_end) {
    if (*(volatile unsigned*)&results().must_stop == 2) return; // it would print a value that it never got
    const Word number = atomicAdd(&results().prints, 1);
    if (number >= most_prints) return;
    Print& print = ((Print*)threadmap_launch.prints)[number];
    print.thread = thread_id();
    print.format = format;
    print.arguments = arguments;
#pragma unroll 1
    for (Word i = 0, at = arguments - local_base; i < sizeof print.bytes && at < frame_end; ++i, ++at) print.bytes[i] = stack_of(thread)[at];
}

__device__ Word threadmap_shared_to_generic(Word address) {
    const unsigned window = ((unsigned(address) + (1U << 23)) >> 24) - 2;
    return base_of_window(window) + (long long)int(unsigned(address) - ((window + 2) << 24));
}

__device__ Word threadmap_generic_to_shared(Word address) {
    const unsigned window = window_at(address);
    return ((window + 2) << 24) + unsigned(address - base_of_window(window));
}

/// As threadmap::ptx::Space.
__device__ Word threadmap_space_of(Word address) {
    const unsigned index = array_at(address);
    if (index >= threadmap_launch.array_count) return is_local_address(address) ? 4 : 1;
    return described(index).is_shared ? 2 : (described(index).is_constant ? 3 : 1);
}

__device__ Word threadmap_dynamic_shared_bytes() { return threadmap_launch.dynamic_shared_bytes; }

} // extern "C"
