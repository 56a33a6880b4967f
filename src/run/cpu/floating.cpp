#include "base/scalar.hpp"
#include "run/cpu/calculation.hpp"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

namespace threadmap::cpu {
namespace {

using ptx::Opcode;
using enum ptx::Type;

Scalar scalar_of(ptx::Type type) {
    switch (type) {
    case F16: return Scalar::F16;
    case BF16: return Scalar::BF16;
    case F32: return Scalar::F32;
    default: return Scalar::F64;
    }
}

u64 sign_bit(ptx::Type type) {
    return u64{1} << (8 * size_of(type) - 1);
}

double least_normal(ptx::Type type) {
    return type == F64 ? 0x1p-1022 : (type == F16 ? 0x1p-14 : 0x1p-126);
}

/// Rounds to nearest, then steps to the neighbour if that went the wrong way. A long double holds any
/// 64-bit integer exactly.
u64 rounded(ptx::Type type, long double exact, Rounding rounding) {
    if (std::isnan(exact)) return type == F64 ? 0xFFF8000000000000 : sign_bit(type) - 1;
    const u64 nearest = type == F32 ? std::bit_cast<u32>(static_cast<float>(exact))
                                    : from_double(scalar_of(type), static_cast<double>(exact));
    const long double got = to_double(scalar_of(type), nearest);
    if (rounding == Rounding::Nearest || got == exact) return nearest;
    const bool wants_larger = rounding != Rounding::Zero && (rounding == Rounding::Up) == (exact > 0);
    const bool is_larger = std::abs(got) > std::abs(exact);
    return wants_larger == is_larger ? nearest : (wants_larger ? nearest + 1 : nearest - 1);
}

u64 finished(const Calculation& f, ptx::Type type, long double value) {
    if (f.saturates) value = value > 0 ? std::min(value, 1.0L) : 0;
    if (f.is_relu && value <= 0) value = 0;
    const u64 bits = rounded(type, value, f.rounding);
    const bool flushes = f.flushes && (f.opcode != Opcode::Cvt || type == F32);
    return flushes && std::abs(to_double(scalar_of(type), bits)) < least_normal(type) ? bits & sign_bit(type) : bits;
}

/// The operations that IEEE 754 rounds correctly, in the host's matching mode.
template <typename T> T correctly_rounded(const Calculation& f, double first, double second, double third) {
    const volatile T a = static_cast<T>(first), b = static_cast<T>(second), c = static_cast<T>(third);
    if (f.rounding != Rounding::Nearest) std::fesetround(host_mode_of(f.rounding));
    if (f.flushes) std::feclearexcept(FE_UNDERFLOW);
    volatile T result = 0;
    switch (f.opcode) {
    case Opcode::Add: result = a + b; break;
    case Opcode::Sub: result = a - b; break;
    case Opcode::Mul: result = a * b; break;
    case Opcode::Div: result = a / b; break;
    case Opcode::Rcp: result = 1 / a; break;
    case Opcode::Sqrt: result = std::sqrt(a); break;
    default: result = std::fma(a, b, c); break;
    }
    if (f.rounding != Rounding::Nearest) std::fesetround(FE_TONEAREST);
    // A result is flushed even if, as a subnormal, it would round up to the least normal number.
    return f.flushes && std::fetestexcept(FE_UNDERFLOW) != 0 ? std::copysign(T{0}, result) : result;
}

/// For 16-bit types, whose product is exact. What the sum loses must still break a tie in the next rounding.
double fused(double a, double b, double c) {
    const double product = a * b, sum = product + c;
    const double lost = std::abs(product) > std::abs(c) ? c - (sum - product) : product - (sum - c);
    const bool is_even = (std::bit_cast<u64>(sum) & 1U) == 0;
    return std::isfinite(sum) && lost != 0 && is_even ? std::nextafter(sum, lost * INFINITY) : sum;
}

double least_or_most(const Calculation& f, double a, double b) {
    if (std::isunordered(a, b)) return f.keeps_nan ? a + b : (std::isnan(a) ? b : a);
    const bool a_is_less = a < b || (a == b && std::signbit(a));
    return a_is_less == (f.opcode == Opcode::Min) ? a : b;
}

bool passes(std::string_view test, ptx::Type type, double a) {
    const bool is_subnormal = a != 0 && std::abs(a) < least_normal(type);
    if (test == "number" || test == "notanumber") return std::isnan(a) == (test == "notanumber");
    if (test == "infinite") return std::isinf(a);
    return test == "subnormal" ? is_subnormal : std::isfinite(a) && (test == "finite" || !is_subnormal);
}

u64 clamped_to(ptx::Type type, long double value) {
    const long double span = std::ldexp(1.0L, static_cast<int>(8 * size_of(type)));
    const long double whole =
        is_signed(type) ? std::clamp(value, -span / 2, span / 2 - 1) : std::clamp(value, 0.0L, span - 1);
    return whole < 0 ? static_cast<u64>(static_cast<s64>(whole)) : static_cast<u64>(whole);
}

} // namespace

int host_mode_of(Rounding rounding) {
    constexpr std::array modes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    return modes[static_cast<u8>(rounding)];
}

double real_value(ptx::Type type, u64 bits, bool flushes) {
    const double value = to_double(scalar_of(type), extended(type, bits));
    return flushes && std::abs(value) < least_normal(type) ? std::copysign(0.0, value) : value;
}

u64 evaluate_floating(const Calculation& f, const Inputs& in) {
    const double a = real_value(f.type, in[0], f.flushes);
    const double b = real_value(f.type, in[1], f.flushes);
    const double c = real_value(f.type, in[2], f.flushes);
    const auto give = [&](double value) { return finished(f, f.type, value); };
    switch (f.opcode) {
    case Opcode::Abs: return give(std::abs(a));
    case Opcode::Neg: return give(-a);
    case Opcode::Copysign: return (in[0] & sign_bit(f.type)) | (in[1] & (sign_bit(f.type) - 1));
    case Opcode::Min:
    case Opcode::Max: return give(least_or_most(f, a, b));
    case Opcode::Testp: return passes(f.test, f.type, a) ? 1 : 0;
    case Opcode::Rsqrt: return give(1 / std::sqrt(a));
    case Opcode::Sin: return give(std::sin(a));
    case Opcode::Cos: return give(std::cos(a));
    case Opcode::Ex2: return give(std::exp2(a));
    case Opcode::Lg2: return give(std::log2(a));
    case Opcode::Tanh: return give(std::tanh(a));
    case Opcode::Fma:
        if (f.type == F16 || f.type == BF16) return give(fused(a, b, c));
        [[fallthrough]];
    default: return give(f.type == F32 ? correctly_rounded<float>(f, a, b, c) : correctly_rounded<double>(f, a, b, c));
    }
}

u64 convert(const Calculation& f, const Inputs& in) {
    if (f.type == F16x2 || f.type == BF16x2) {
        Calculation half = f;
        half.type = f.type == F16x2 ? F16 : BF16;
        return convert(half, {in[0]}) << 16U | convert(half, {in[1]});
    }
    const u64 bits = extended(f.source, in[0]);
    if (!is_floating(f.source) && !is_floating(f.type) && !f.saturates) return extended(f.type, bits);
    long double value = is_signed(f.source) ? static_cast<long double>(static_cast<s64>(bits)) : bits;
    if (is_floating(f.source)) value = real_value(f.source, bits, f.flushes && f.source == F32);
    if (f.rounds_to_integer)
        value = f.rounding == Rounding::Nearest
                    ? std::nearbyint(value)
                    : (f.rounding == Rounding::Zero
                           ? std::trunc(value)
                           : (f.rounding == Rounding::Down ? std::floor(value) : std::ceil(value)));
    if (is_floating(f.type)) return finished(f, f.type, value);
    if (std::isnan(value)) return f.source == F64 || size_of(f.type) == 8 ? extended(f.type, sign_bit(f.type)) : 0;
    return clamped_to(f.type, value);
}

} // namespace threadmap::cpu
