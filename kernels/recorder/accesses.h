// From a made-up address to a real one, recording on the way. It mirrors src/run/cpu/access.cpp, and tests compare the
// two bit for bit.
#pragma once

#include "marks.h"
#include "stamps.h"

constexpr Word sign_bit = 1ULL << 63;

INLINE unsigned char* stack_of(Thread* thread) { return (unsigned char*)(thread + 1); }

LINKED void threadmap_fault(unsigned kind, unsigned line, Word address) {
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

INLINE void record_stray(unsigned index, unsigned kind, long long cell) {
    const Array& array = described(index);
    Totals& totals = result_of(index).totals[kind == Read];
    atomicAdd(&totals.strays, 1);
    raise_to(totals.inverted_first_stray_thread, ~thread_id());
    raise_to(totals.inverted_lowest_stray, ~(cell ^ sign_bit));
    raise_to(totals.highest_stray, cell ^ sign_bit);
    if (const long long margin = unsigned(large_page_bytes) / array.element_size; cell < -margin || cell - margin > (long long)array.cells)
        results().has_strayed_far = threadmap_launch.is_a_program;
    if (records && array.keeps_strays && Word(cell) >= array.cells && cell + array.margin < array.cells + 2 * array.margin) threadmap_record(index, kind, cell);
}

INLINE bool continues_piece(Piece& last, Word address, unsigned line, unsigned bytes) {
    const bool continues = last.address == address && last.line == line && (last.bytes & bytes) == 0;
    last = {address, line, (continues ? last.bytes : 0) | bytes};
    return continues;
}

INLINE void record_cell_by_cell(Thread* thread, unsigned index, unsigned kind, unsigned line, long long offset, unsigned bytes, unsigned inside) {
    const Array& array = described(index);
    const long long end = offset + bytes;
    const auto record_part = [&](long long cell, long long start, unsigned size) {
        const long long from = max(start, offset), to = min(start + size, end);
        if (from >= to) return;
        if (to - from < size && continues_piece(thread->pieces[kind == Read], array.base + start, line, ((1U << (to - from)) - 1) << (from - start))) return;
        if (to <= offset + inside) threadmap_record(index, kind, cell);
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

INLINE unsigned char* data_of(const Array& array) { return array.is_shared ? threadmap_shared + array.data : (unsigned char*)array.data; }

INLINE bool is_allowed(const Array& array, unsigned mode) {
    return (array.is_shared || (mode & shared_mode) == 0) && (!array.is_constant || mode % shared_mode / kind_mode == Read);
}

INLINE void note_use(unsigned index, unsigned kind) { set_flag(kind == Read ? result_of(index).has_reads : result_of(index).has_writes[kind == Write]); }

LINKED void* threadmap_access_slowly(Thread* thread, Word address, unsigned mode, unsigned line, unsigned frame_end) {
    const unsigned bytes = mode % kind_mode, kind = mode % shared_mode / kind_mode, index = array_at(address);
    void* const nowhere = kind == Read ? results().zeros : results().dump;
    const bool is_local = is_local_address(address) && kind != Atomic;
    const bool is_wild = !is_local && (index >= threadmap_launch.array_count || !is_allowed(described(index), mode));
    if (is_wild || address % bytes != 0 || (is_local && address - local_base >= frame_end)) {
        threadmap_fault(is_wild ? (kind == Read ? WildRead : WildWrite) : (address % bytes != 0 ? Misaligned : LocalOutOfBounds), line, address);
        return nowhere;
    }
    if (is_local) return stack_of(thread) + (address - local_base);

    const Array& array = described(index);
    const long long limit = array.limit, stride = array.segment_stride;
    long long within = address - array.base;
    const long long segment = !all_arrays_are_plain && array.segments > 1 ? max(0LL, min((within + stride / 2) / stride, (long long)array.segments - 1)) : 0;
    within -= segment * stride;
    const unsigned inside = within < 0 ? 0 : max(0LL, min(limit - within, (long long)bytes));
    if (kind != Read || variant == LiveOnly) note_use(index, kind);
    if constexpr (variant == Screen || variant == Count) {
        if (inside != bytes) suspect();
        else if (variant == Screen) threadmap_watch(thread, index, kind, segment * limit + within, bytes);
    } else if constexpr (variant == LiveOnly) {
        if (inside != bytes) record_stray(index, kind, within / (long long)array.element_size);
    } else if (!array.is_internal) {
        if (inside != bytes || (mode & unrecorded_mode) == 0) record_cell_by_cell(thread, index, kind, line, segment * limit + within, bytes, inside);
    } else if (inside != bytes) {
        threadmap_fault(kind == Read ? WildRead : WildWrite, line, address);
    }

    // Every allocation has room behind it for the rest of a write that starts inside.
    unsigned char* const real = data_of(array) + segment * array.real_segment_stride + within;
    if (inside == bytes || (inside != 0 && kind == Write)) return real;
    if (inside == 0 || kind == Atomic) return nowhere;
#pragma unroll 1
    for (unsigned i = 0; i < bytes; ++i) thread->scratch[i] = i < inside ? real[i] : 0;
    return thread->scratch;
}

/// Takes the usual case: one whole cell, in bounds.
INLINE void* access(Thread* thread, Word address, unsigned mode, unsigned line, unsigned frame_end) {
    const unsigned bytes = mode % kind_mode, kind = mode % shared_mode / kind_mode, index = array_at(address);
    if (index < threadmap_launch.array_count) {
        const Array& array = described(index);
        const Word offset = address - array.base;
        if ((!records || bytes == array.cell_size) && offset < (array.limit & ~Word(bytes - 1)) && (offset & (bytes - 1)) == 0 && is_allowed(array, mode)) {
            if (variant == LiveOnly) note_use(index, kind);
            if (variant == Screen) threadmap_watch(thread, index, kind, offset, bytes);
            if (records && (mode & unrecorded_mode) == 0 && (!array.is_shared || is_block_0())) record_inline(index, kind, offset >> (__ffs(bytes) - 1));
            return data_of(array) + offset;
        }
    }
    return threadmap_access_slowly(thread, address, mode, line, frame_end);
}

LINKED void* threadmap_access(Thread* thread, Word address, unsigned mode, unsigned line, unsigned frame_end) { return access(thread, address, mode, line, frame_end); }
