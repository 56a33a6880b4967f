#include "run/cpu/warp.hpp"

#include <cmath>

namespace threadmap::cpu {
namespace {

constexpr u32 passes_before_another_lane = 1 << 12;
constexpr u64 iterations_between_looks = 1 << 12;
/// Of all the warps of a launch together: loops that count to an end within this may outlast the default budget.
constexpr double most_counted_iterations = 0x1p32;

double number_in(const Warp& warp, const Op& comparison, std::size_t side, u32 lane) {
    const ptx::Type type = comparison.calculation.type;
    const u64 bits = warp.get(comparison.inputs[side], lane);
    if (is_floating(type)) return real_value(type, bits, false);
    return is_signed(type) ? static_cast<double>(static_cast<s64>(extended(type, bits)))
                           : static_cast<double>(extended(type, bits));
}

} // namespace

bool LoopWatch::is_endless(Warp& warp, u32 head, u32 call, u64 iterations) {
    if ((warp.active() & lane_bits[lane_]) == 0) {
        if (++passes_without_the_lane_ < passes_before_another_lane) return false;
        lane_ = std::countr_zero(warp.active());
        stays_.clear();
    }
    passes_without_the_lane_ = 0;
    Stay& stay = stay_in(warp, head, call);
    if (++stay.passes == 1 || iterations - stay.iterations >= iterations_between_looks)
        look_at_counters(warp, stay, iterations);
    return stay.slice->is_closed && repeats(warp, stay);
}

double LoopWatch::far_end() const {
    return stays_.empty() ? 0 : std::ranges::max(stays_, {}, &Stay::far_end).far_end;
}

LoopWatch::Stay& LoopWatch::stay_in(Warp& warp, u32 head, u32 call) {
    Interpreter& interpreter = warp.interpreter;
    const auto encloses_it = [&](const Stay& stay) {
        u32 op = head;
        u32 node = call;
        for (; interpreter.calls[node].depth > interpreter.calls[stay.call].depth;
             node = interpreter.calls[node].parent)
            op = interpreter.calls[node].call;
        return node == stay.call && stay.slice->holds(interpreter.program.ops[op]);
    };
    // The only way back into a loop is a jump back outside it, so none is left and entered again unseen.
    while (!stays_.empty() && !encloses_it(stays_.back())) stays_.pop_back();
    if (!stays_.empty() && stays_.back().head == head && stays_.back().call == call) return stays_.back();
    const auto [entry, is_new] = interpreter.loops.try_emplace(head);
    // A program's loop that walks off its array is ended by the GPU, and is reported as that.
    if (is_new) entry->second = slice_of_loop(interpreter.program, head, interpreter.machine.plan.program != nullptr);
    return stays_.emplace_back(&entry->second, head, call);
}

bool LoopWatch::repeats(const Warp& warp, Stay& stay) const {
    const auto value = [&](LoopSlice::Variable variable) { return warp.get(variable.place, lane_) & variable.bits; };
    if (stay.passes > 1 && std::ranges::equal(stay.state, stay.slice->state, {}, {}, value)) return true;
    if (std::has_single_bit(stay.passes)) {
        stay.state.resize(stay.slice->state.size());
        std::ranges::transform(stay.slice->state, stay.state.begin(), value);
    }
    return false;
}

void LoopWatch::look_at_counters(const Warp& warp, Stay& stay, u64 iterations) {
    const u64 elapsed = iterations - std::exchange(stay.iterations, iterations);
    stay.distances.resize(stay.slice->comparisons.size());
    double end = INFINITY;
    for (std::size_t i = 0; i < stay.distances.size(); ++i) {
        const Op& comparison = *stay.slice->comparisons[i];
        const double distance = std::abs(number_in(warp, comparison, 0, lane_) - number_in(warp, comparison, 1, lane_));
        const double gain = stay.distances[i] - distance;
        if (gain > 0)
            end = std::min(end, static_cast<double>(iterations) + distance / gain * static_cast<double>(elapsed));
        if (gain > 0 || stay.passes == 1) stay.distances[i] = distance;
    }
    const Interpreter& interpreter = warp.interpreter;
    const auto warps = static_cast<double>(interpreter.launch.grid.volume() *
                                           ceil_div<u64>(interpreter.launch.block.volume(), warp_size));
    const bool is_in_reach = !interpreter.machine.limits.loop_budget && end * warps <= most_counted_iterations;
    if (is_in_reach) {
        forgiven_ = std::max(forgiven_, stay.forgiven + elapsed);
        ++interpreter.machine.advances;
    }
    stay.far_end = is_in_reach || std::isinf(end) ? 0 : end;
    stay.forgiven = forgiven_;
}

} // namespace threadmap::cpu
