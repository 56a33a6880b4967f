#include "run/cpu/lanes.hpp"

#include <cfenv>

namespace threadmap::cpu {
namespace {

using ptx::Opcode;

void evaluate_each_lane(const Op& op, Warp& warp) {
    for (const u32 lane : each_lane(warp.active())) {
        const Outputs out = evaluate_lane(op, warp, lane);
        warp.set(op.result, lane, out.first);
        warp.set(op.second_result, lane, out.second);
    }
}

template <typename U> Handler moving(const Calculation& f) {
    return f.opcode == Opcode::Mov ? exact<U>([](U a) { return a; })
                                   : exact<U, U, u32>([](U a, U b, u32 c) { return c != 0 ? a : b; });
}

Handler vector_handler(const Calculation& f) {
    if (f.opcode == Opcode::Mov || f.opcode == Opcode::Selp)
        return size_of(f.type) == 8 ? moving<u64>(f) : moving<u32>(f);
    if (f.is_relu || f.combine != Combine::None || f.opcode == Opcode::Set || f.opcode == Opcode::Slct) return nullptr;
    if (f.opcode == Opcode::Cvt) return conversion_handler(f);
    if (f.saturates) return nullptr;
    return is_floating(f.type) ? floating_handler(f) : integer_handler(f);
}

} // namespace

bool has_avx2() {
    static const bool has =
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    return has;
}

void set_rounding(Rounding rounding) {
    // Setting the x87 unit's mode is slow, and only the C library's stand-ins for AVX2 instructions go by it.
    if (has_avx2())
        _MM_SET_ROUNDING_MODE(static_cast<u32>(host_mode_of(rounding)) << 3U);
    else
        std::fesetround(host_mode_of(rounding));
}

Outputs evaluate_lane(const Op& op, const Warp& warp, u32 lane) {
    return evaluate(op.calculation, {warp.get(op.inputs[0], lane), warp.get(op.inputs[1], lane),
                                     warp.get(op.inputs[2], lane), warp.get(op.inputs[3], lane)});
}

Handler handler_for(const Calculation& calculation, bool has_second_result) {
    const Handler quick = has_second_result ? nullptr : vector_handler(calculation);
    return quick != nullptr ? quick : evaluate_each_lane;
}

void join_words(const Op& op, Warp& warp) {
    static const Handler join = exact<u32, u32>([](u32 low, u32 high) { return u64{high} << 32U | low; });
    join(op, warp);
}

void split_words(const Op& op, Warp& warp) {
    const u64* const from = warp.file<u64>(op.inputs[0]);
    set_lanes<u32>(warp, op.result, [&](u32 lane) { return static_cast<u32>(from[lane]); });
    set_lanes<u32>(warp, op.second_result, [&](u32 lane) { return static_cast<u32>(from[lane] >> 32U); });
}

} // namespace threadmap::cpu
