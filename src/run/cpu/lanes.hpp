// Makes a handler from what one lane computes: a loop over 32 lanes that the compiler turns into vector code, once for
// AVX2 and once for any x86-64. The processor decides between them when a kernel is decoded.
#pragma once

#include "run/cpu/warp.hpp"

#include <emmintrin.h>

#include <bit>
#include <cmath>

namespace threadmap::cpu {

/// Each returns null for a calculation that has no vector code.
Handler integer_handler(const Calculation& calculation);
Handler floating_handler(const Calculation& calculation);
Handler conversion_handler(const Calculation& calculation);

bool has_avx2();
void set_rounding(Rounding rounding);
/// By evaluate(), which defines every calculation.
Outputs evaluate_lane(const Op& op, const Warp& warp, u32 lane);

/// Of 32 aligned words that are 0 or 1.
[[gnu::always_inline]] inline LaneMask mask_of(const u32* truths) {
    LaneMask mask = 0;
#pragma GCC unroll 8
    for (u32 lane = 0; lane < warp_size; lane += 4)
        mask |= static_cast<u32>(_mm_movemask_ps(_mm_castsi128_ps(
                    _mm_slli_epi32(_mm_load_si128(reinterpret_cast<const __m128i*>(truths + lane)), 31))))
                << lane;
    return mask;
}

template <typename T> using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <typename T> [[gnu::always_inline]] inline T from_word(Word<T> word) {
    if constexpr (sizeof(T) < sizeof word)
        return static_cast<T>(word);
    else
        return std::bit_cast<T>(word);
}

template <typename T> [[gnu::always_inline]] inline Word<T> to_word(T value) {
    if constexpr (std::is_same_v<T, bool>)
        return value ? 1 : 0;
    else if constexpr (std::is_same_v<T, float>)
        return std::isnan(value) ? 0x7FFFFFFFU : std::bit_cast<u32>(value);
    else if constexpr (sizeof(T) < sizeof(u32))
        return static_cast<std::make_unsigned_t<T>>(value);
    else
        return std::bit_cast<Word<T>>(value);
}

/// Sets the active lanes of a register to `value_of(lane)`, which is asked for the others too.
template <typename Out, typename ValueOf>
[[gnu::always_inline]] inline void set_lanes(Warp& warp, Register place, const ValueOf& value_of) {
    Out* const out = warp.file<Out>(place);
    if (warp.is_whole()) {
#pragma GCC ivdep // a result may be an input, but only lane for lane
#pragma GCC unroll 8
        for (u32 lane = 0; lane < warp_size; ++lane) out[lane] = value_of(lane);
        return;
    }
    const LaneMask mask = warp.active();
#pragma GCC ivdep
    for (u32 lane = 0; lane < warp_size; ++lane) {
        const Out chosen = -static_cast<Out>((mask & lane_bits[lane]) != 0);
        out[lane] = (static_cast<Out>(value_of(lane)) & chosen) | (out[lane] & ~chosen);
    }
}

/// For a function that is right whatever its inputs.
template <auto function, typename... In> struct Exact {
    template <std::size_t... index> static void run(const Op& op, Warp& warp, std::index_sequence<index...>) {
        const std::tuple inputs{warp.file<Word<In>>(op.inputs[index])...};
        set_lanes<Word<decltype(function(In{}...))>>(warp, op.result, [&](u32 lane) {
            return to_word(function(from_word<In>(std::get<index>(inputs)[lane])...));
        });
    }
};

/// A NaN, or so near zero that flushing might change it.
template <typename T> [[gnu::always_inline]] inline u32 is_odd(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        constexpr auto least_ordinary = std::bit_cast<Word<T>>(2 * std::numeric_limits<T>::min());
        constexpr auto infinity = std::bit_cast<Word<T>>(std::numeric_limits<T>::infinity());
        const auto size = std::bit_cast<Word<T>>(std::abs(value));
        return size != 0 && size - least_ordinary > infinity - least_ordinary ? 1 : 0;
    } else {
        return 0;
    }
}

/// For a function that is right for ordinary numbers, in the calculation's rounding mode. A lane that meets an odd one
/// is left to evaluate().
template <auto function, typename... In> struct Ordinary {
    template <std::size_t... index> static void run(const Op& op, Warp& warp, std::index_sequence<index...>) {
        using Out = Word<decltype(function(In{}...))>;
        const std::tuple inputs{warp.file<Word<In>>(op.inputs[index])...};
        alignas(32) std::array<Out, warp_size> results;
        alignas(32) std::array<u32, warp_size> odd;
        const Rounding rounding = op.calculation.rounding;
        if (rounding != Rounding::Nearest) set_rounding(rounding);
#pragma GCC ivdep
        for (u32 lane = 0; lane < warp_size; ++lane) {
            const auto value = function(from_word<In>(std::get<index>(inputs)[lane])...);
            results[lane] = to_word(value);
            odd[lane] = (is_odd(value) | ... | is_odd(from_word<In>(std::get<index>(inputs)[lane])));
        }
        asm volatile("" : : "r"(results.data()) : "memory"); // the compiler does not know that the mode matters
        if (rounding != Rounding::Nearest) set_rounding(Rounding::Nearest);
        for (const u32 lane : each_lane(mask_of(odd.data()) & warp.active()))
            results[lane] = static_cast<Out>(evaluate_lane(op, warp, lane).first);
        set_lanes<Out>(warp, op.result, [&](u32 lane) { return results[lane]; });
    }
};

template <typename Loop, std::size_t inputs> [[gnu::flatten]] void with_sse2(const Op& op, Warp& warp) {
    Loop::run(op, warp, std::make_index_sequence<inputs>());
}

template <typename Loop, std::size_t inputs>
[[gnu::flatten, gnu::target("avx2,fma,bmi2")]] void with_avx2(const Op& op, Warp& warp) {
    Loop::run(op, warp, std::make_index_sequence<inputs>());
}

template <typename Loop, std::size_t inputs = 0> Handler for_this_processor() {
    return has_avx2() ? with_avx2<Loop, inputs> : with_sse2<Loop, inputs>;
}

template <typename... In, typename Function> Handler exact(Function /*stateless*/) {
    return for_this_processor<Exact<Function{}, In...>, sizeof...(In)>();
}

template <typename... In, typename Function> Handler ordinary(Function /*stateless*/) {
    return for_this_processor<Ordinary<Function{}, In...>, sizeof...(In)>();
}

template <typename T> Handler comparing(Comparison comparison) {
    switch (comparison) {
    case Comparison::Eq: return exact<T, T>(std::equal_to<T>());
    case Comparison::Ne: return exact<T, T>([](T a, T b) { return a < b || a > b; });
    case Comparison::Lt: return exact<T, T>(std::less<T>());
    case Comparison::Le: return exact<T, T>(std::less_equal<T>());
    case Comparison::Gt: return exact<T, T>(std::greater<T>());
    case Comparison::Ge: return exact<T, T>(std::greater_equal<T>());
    default: return nullptr;
    }
}

} // namespace threadmap::cpu
