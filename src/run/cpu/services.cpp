// The handlers that are neither arithmetic nor memory accesses.
#include "run/cpu/lanes.hpp"
#include "run/launch/address.hpp"
#include "run/record/loop_budget.hpp"

namespace threadmap::cpu {

void take_local_address(const Op& op, Warp& warp) {
    set_lanes<u64>(warp, op.result,
                   [address = local_base + warp.call().frame + op.offset](u32 /*lane*/) { return address; });
}

void convert_shared_to_generic(const Op& op, Warp& warp) {
    static const Handler convert = exact<u64>([](u64 address) { return shared_to_generic(static_cast<u32>(address)); });
    convert(op, warp);
}

void convert_generic_to_shared(const Op& op, Warp& warp) {
    static const Handler convert = exact<u64>([](u64 address) { return u64{generic_to_shared(address)}; });
    convert(op, warp);
}

void test_space(const Op& op, Warp& warp) {
    constexpr std::array spaces{ptx::Space::Global, ptx::Space::Const, ptx::Space::Shared};
    const std::deque<Storage>& arrays = warp.interpreter.machine.arrays;
    for (const u32 lane : each_lane(warp.active())) {
        const u64 address = warp.get(op.inputs[0], lane);
        const u32 index = warp.interpreter.machine.plan.array_at(address);
        const ptx::Space space = index < arrays.size()
                                     ? spaces[static_cast<u8>(arrays[index].array.space)]
                                     : (is_local_address(address) ? ptx::Space::Local : ptx::Space::Global);
        warp.set(op.result, lane, space == op.instruction->space ? 1 : 0);
    }
}

void call_external(const Op& op, Warp& warp) {
    Machine& machine = warp.interpreter.machine;
    Notes& notes = warp.interpreter.notes;
    for (const u32 lane : each_lane(warp.active())) {
        std::vector<u32> words(std::max<std::size_t>(op.values.size(), 4));
        std::ranges::transform(op.values, words.begin(), [&](Register word) { return warp.get(word, lane); });
        const auto address = [&](std::size_t i) { return u64{words[2 * i + 1]} << 32U | words[2 * i]; };
        const ByteReader read = [&](u64 at) {
            const u8* const byte = warp.byte_at(at, lane);
            return byte == nullptr ? std::nullopt : std::optional(*byte);
        };

        if (op.text == "__assertfail") {
            warp.fault(Fault::Kind::Assertion, op, lane_bits[lane], {.text = string_at(address(0), read)});
        } else if (would_have_died(machine.plan, notes.faults)) {
            // It would print a value that it never got.
        } else if (notes.printed_bytes >= machine.limits.printed_bytes) {
            ++notes.prints_left_out;
        } else {
            notes.printed_bytes +=
                notes.printed.emplace_back(warp.first_thread + lane, formatted(address(0), address(1), read))
                    .text.size() +
                1;
        }
        warp.set(op.result, lane, 0);
    }
}

void raise_fault(const Op& op, Warp& warp) {
    const auto kind = static_cast<Fault::Kind>(op.offset);
    warp.fault(
        kind, op, warp.active(),
        {.address = kind == Fault::Kind::WildRead ? warp.get(op.inputs[0], std::countr_zero(warp.active())) : 0});
}

void save_registers(const Op& op, Warp& warp) {
    for (const u32 lane : each_lane(warp.active()))
        for (const Register place : op.values) warp.saved_registers[lane].push_back(warp.get(place, lane));
}

void restore_registers(const Op& op, Warp& warp) {
    for (const u32 lane : each_lane(warp.active())) {
        std::vector<u64>& saved = warp.saved_registers[lane];
        const std::size_t first = saved.size() - op.values.size();
        for (std::size_t i = 0; i < op.values.size(); ++i) warp.set(op.values[i], lane, saved[first + i]);
        saved.resize(first);
    }
}

void read_active_mask(const Op& op, Warp& warp) {
    for (const u32 lane : each_lane(warp.active())) warp.set(op.result, lane, warp.active());
}

void read_clock(const Op& op, Warp& warp) {
    constexpr u64 cycles_between_readings = 10'000; // so that a kernel that waits for the clock soon goes on
    warp.clock += cycles_between_readings;
    for (const u32 lane : each_lane(warp.active())) warp.set(op.result, lane, warp.clock);
}

void report_fence(const Op& op, Warp& warp) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (Observer* const observer : warp.observe(op, warp.active())) observer->fence(warp);
}

void report_copy_step(const Op& op, Warp& warp) {
    for (Observer* const observer : warp.observe(op, warp.active())) observer->copy_step(warp);
}

void report_instruction(const Op& op, Warp& warp) {
    for (Observer* const observer : warp.observe(op, warp.active())) observer->instruction(warp);
}

} // namespace threadmap::cpu
