// Vector code for the condition of a branch, which gives a mask and sets no register.
#include "run/cpu/lanes.hpp"

#include <immintrin.h>

namespace threadmap::cpu {
namespace {

template <typename T, typename Compare> LaneMask test_with_sse2(const Op& op, Warp& warp) {
    alignas(32) std::array<u32, warp_size> truths;
    for (u32 lane = 0; lane < warp_size; ++lane)
        truths[lane] = Compare()(warp.file<T>(op.inputs[0])[lane], warp.file<T>(op.inputs[1])[lane]) ? 1 : 0;
    return mask_of(truths.data());
}

template <typename T, Comparison comparison> [[gnu::target("avx2")]] LaneMask test_with_avx2(const Op& op, Warp& warp) {
    using enum Comparison;
    using Eight [[gnu::vector_size(32), gnu::may_alias]] = T;
    const auto* const a = reinterpret_cast<const Eight*>(warp.file<T>(op.inputs[0]));
    const auto* const b = reinterpret_cast<const Eight*>(warp.file<T>(op.inputs[1]));
    LaneMask mask = 0;
#pragma GCC unroll 4
    for (u32 i = 0; i < 4; ++i) {
        const auto truths = comparison == Eq || comparison == Ne
                                ? a[i] == b[i]
                                : (comparison == Lt || comparison == Ge ? a[i] < b[i] : a[i] > b[i]);
        mask |= static_cast<u32>(_mm256_movemask_ps(reinterpret_cast<__m256>(truths))) << (8 * i);
    }
    return comparison == Ne || comparison == Ge || comparison == Le ? ~mask : mask;
}

template <typename T, Comparison comparison, typename Compare> Test chosen() {
    return has_avx2() ? test_with_avx2<T, comparison> : test_with_sse2<T, Compare>;
}

template <typename T> Test of_type(Comparison comparison) {
    using enum Comparison;
    switch (comparison) {
    case Eq: return chosen<T, Eq, std::equal_to<>>();
    case Ne: return chosen<T, Ne, std::not_equal_to<>>();
    case Lt: return chosen<T, Lt, std::less<>>();
    case Le: return chosen<T, Le, std::less_equal<>>();
    case Gt: return chosen<T, Gt, std::greater<>>();
    case Ge: return chosen<T, Ge, std::greater_equal<>>();
    default: return nullptr;
    }
}

[[gnu::target("avx2")]] LaneMask test_predicate_with_avx2(const Op& op, Warp& warp) {
    const auto* const truths = reinterpret_cast<const __m256i*>(warp.file<u32>(op.inputs[0]));
    LaneMask mask = 0;
#pragma GCC unroll 4
    for (u32 i = 0; i < 4; ++i)
        mask |= static_cast<u32>(_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(truths[i], 31)))) << (8 * i);
    return mask;
}

} // namespace

Test plain_test() {
    if (has_avx2()) return test_predicate_with_avx2;
    return [](const Op& op, Warp& warp) { return mask_of(warp.file<u32>(op.inputs[0])); };
}

Test test_for(const Calculation& comparison) {
    if (comparison.combine != Combine::None) return nullptr;
    if (comparison.type == ptx::Type::S32) return of_type<s32>(comparison.comparison);
    const bool is_unsigned = comparison.type == ptx::Type::U32 || comparison.type == ptx::Type::B32;
    return is_unsigned ? of_type<u32>(comparison.comparison) : nullptr;
}

} // namespace threadmap::cpu
