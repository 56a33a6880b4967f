// What an instrumented kernel calls.
//
// The driver's compiler inlines almost nothing, so the host pastes the functions that are marked PASTED into the kernel.
// They take their arguments from the registers %in0 and on, and leave their result in %t64.
#include "accesses.h"
#include "tallies.h"

#define PASTED(name) extern "C" __device__ void threadmap_pasted_##name()

template <int number, typename T = unsigned> INLINE T in() {
    Word value;
    asm("mov.b64 %0, %%in%1;" : "=l"(value) : "n"(number));
    return T(value);
}
template <typename T> INLINE void give(T result) { asm volatile("mov.b64 %%t64, %0;" : : "l"(Word(result))); }

INLINE void leave() { asm volatile("exit;"); }

LINKED void threadmap_prepare(Thread* thread, unsigned frame_bytes) {
    thread->pieces[0].address = thread->pieces[1].address = 0;
    thread->loops = 0;
    thread->barriers = thread->warp_syncs = 0;
    thread->has_worked = false;
#pragma unroll 1
    for (unsigned i = 0; i < frame_bytes; i += 16) *(uint4*)(stack_of(thread) + i) = {};
    if (threadmap_launch.shared_bytes != 0) {
#pragma unroll 1
        for (unsigned i = 16 * thread_in_block(); i < threadmap_launch.shared_bytes; i += 16 * block_size()) *(uint4*)(threadmap_shared + i) = {};
        __syncthreads();
    }
}

/// The driver leaves out the wait of a barrier, a shuffle or a vote where it sees no branch that could have split the
/// warp, though a call to the recorder may have. It cannot leave this one out.
LINKED void threadmap_join(unsigned lanes) { __syncwarp(lanes); }

LINKED void threadmap_tick(Thread* thread, unsigned iterations, unsigned line) {
    const Word before = thread->loops;
    thread->loops += iterations;
    if (thread->loops > threadmap_launch.loop_budget) threadmap_fault(LoopBudget, line, 0);
    if (before / iterations_a_tick == thread->loops / iterations_a_tick) return;
    if (thread->loops >= iterations_of_a_long_loop && *(volatile Word*)&results().has_strayed_far) results().must_stop = 1;
    if (*(volatile unsigned*)&results().must_stop) leave();
}

/// A GPU has no barrier to spare for it. Waiting counts as a loop, so it ends if a warp never comes.
LINKED void threadmap_meet_warpgroup(Thread* thread, unsigned line) {
    unsigned& arrivals = block_state().warpgroup_arrivals[thread_in_block() / 128];
    __threadfence_block();
    const unsigned round = atomicAdd(&arrivals, 1) / 128;
    while (*(volatile unsigned*)&arrivals / 128 == round) threadmap_tick(thread, 1, line);
    __threadfence_block();
}

LINKED void threadmap_fail(unsigned kind, unsigned line, Word address) {
    threadmap_fault(kind, line, address);
    leave();
}

LINKED void threadmap_print(Thread* thread, Word format, Word arguments, unsigned frame_end) {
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

/// Stores to local memory cost as much as the record itself, so the simplest kernels do without.
PASTED(begin) {
    if (in<1>() != 0 || threadmap_launch.needs_preparing) threadmap_prepare(in<0, Thread*>(), in<1>());
}

/// The arguments of an access are the thread, the address, its mode, the line and the end of the frame.
INLINE Word generic_address() { return (in<2>() & shared_mode) != 0 ? shared_to_generic(in<1>()) : in<1, Word>(); }

PASTED(access) {
    give(access(in<0, Thread*>(), generic_address(), in<2>(), in<3>(), in<4>()));
}

/// Slower to run, and much quicker to compile.
PASTED(access_by_call) {
    give(threadmap_access(in<0, Thread*>(), generic_address(), in<2>(), in<3>(), in<4>()));
}

/// One more argument is the base of the shared array that the address was computed from.
PASTED(access_shared) {
    const unsigned bytes = in<2>() % kind_mode, index = array_at(in<5, Word>());
    const Word offset = (in<2>() & shared_mode) != 0 ? in<1>() - generic_to_shared(in<5, Word>()) : in<1, Word>() - in<5, Word>();
    const Array& array = described(index);
    const bool is_noted = (records || variant == LiveOnly) && is_block_0();
    if (offset >= (is_noted ? 0 : unsigned(unchanging(array.limit)) & ~(bytes - 1)) || (unsigned(offset) & (bytes - 1)) != 0)
        return give(threadmap_access(in<0, Thread*>(), generic_address(), in<2>(), in<3>(), in<4>()));
    if (variant == Screen) threadmap_watch(in<0, Thread*>(), index, in<2>() % shared_mode / kind_mode, offset, bytes);
    give(threadmap_shared + unsigned(unchanging(array.data) + offset));
}

PASTED(block_index) { give(block_index(in<0>())); }
PASTED(grid_size) { give(threadmap_launch.grid[in<0>()]); }
PASTED(dynamic_shared_bytes) { give(threadmap_launch.dynamic_shared_bytes); }
PASTED(shared_to_generic) { give(shared_to_generic(in<0>())); }
PASTED(generic_to_shared) { give(generic_to_shared(in<0, Word>())); }

/// As threadmap::ptx::Space.
PASTED(space_of) {
    const unsigned index = array_at(in<0, Word>());
    if (index >= threadmap_launch.array_count) return give(is_local_address(in<0, Word>()) ? 4 : 1);
    give(described(index).is_shared ? 2 : (described(index).is_constant ? 3 : 1));
}

// Only Count needs these. In place of the frame's end, a request has the lanes that make it.
PASTED(count_request) { threadmap_count_request(in<0, Thread*>(), in<4>(), generic_address(), in<2>(), in<3>()); }
PASTED(wait_for_turn) { give(threadmap_wait_for_turn(in<0>(), in<1>(), in<2>())); }
PASTED(give_up) { suspect(), leave(); }

// Only Screen needs these.
PASTED(arrive_at_barrier) { arrive_at_barrier(in<0, Thread*>(), in<1>()); }
PASTED(pass_barrier) { pass_barrier(in<0, Thread*>(), in<1>()); }
PASTED(leave_block) { leave_block(in<0, Thread*>()); }
