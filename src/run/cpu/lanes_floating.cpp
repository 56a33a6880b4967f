// Vector code for the common calculations on floats and doubles.
#include "run/cpu/lanes.hpp"

namespace threadmap::cpu {
namespace {

using ptx::Opcode;

template <typename T> Handler comparing_unordered(Comparison comparison) {
    switch (comparison) {
    case Comparison::Eq: return exact<T, T>([](T a, T b) { return !(a < b || a > b); });
    case Comparison::Ne: return exact<T, T>(std::not_equal_to<T>());
    case Comparison::Lt: return exact<T, T>([](T a, T b) { return !(a >= b); });
    case Comparison::Le: return exact<T, T>([](T a, T b) { return !(a > b); });
    case Comparison::Gt: return exact<T, T>([](T a, T b) { return !(a <= b); });
    case Comparison::Ge: return exact<T, T>([](T a, T b) { return !(a < b); });
    case Comparison::Unordered: return exact<T, T>([](T a, T b) { return std::isunordered(a, b); });
    default: return nullptr;
    }
}

/// The host rounds these as IEEE 754 says, so without modifiers no number is odd.
template <typename... In, typename Function> Handler standard(const Calculation& f, Function function) {
    return f.flushes || f.rounding != Rounding::Nearest ? ordinary<In...>(function) : exact<In...>(function);
}

template <typename T> Handler of_type(const Calculation& f) {
    switch (f.opcode) {
    case Opcode::Setp:
        if (f.flushes) return nullptr;
        return f.if_unordered ? comparing_unordered<T>(f.comparison) : comparing<T>(f.comparison);
    case Opcode::Add: return standard<T, T>(f, std::plus<T>());
    case Opcode::Sub: return standard<T, T>(f, std::minus<T>());
    case Opcode::Mul: return standard<T, T>(f, std::multiplies<T>());
    case Opcode::Div: return standard<T, T>(f, std::divides<T>());
    case Opcode::Fma: return standard<T, T, T>(f, [](T a, T b, T c) { return std::fma(a, b, c); });
    case Opcode::Neg: return standard<T>(f, std::negate<T>());
    case Opcode::Sqrt: return standard<T>(f, [](T a) { return std::sqrt(a); });
    case Opcode::Rcp: return ordinary<T>([](T a) { return 1 / a; });
    case Opcode::Abs: return ordinary<T>([](T a) { return std::abs(a); });
    case Opcode::Copysign: return ordinary<T, T>([](T a, T b) { return std::copysign(b, a); });
    // Equal numbers differ at most in the sign of a zero.
    case Opcode::Min:
        return ordinary<T, T>([](T a, T b) {
            return a == b ? from_word<T>(std::bit_cast<Word<T>>(a) | std::bit_cast<Word<T>>(b)) : std::min(a, b);
        });
    case Opcode::Max:
        return ordinary<T, T>([](T a, T b) {
            return a == b ? from_word<T>(std::bit_cast<Word<T>>(a) & std::bit_cast<Word<T>>(b)) : std::max(a, b);
        });
    case Opcode::Rsqrt: return ordinary<T>([](T a) { return static_cast<T>(1 / std::sqrt(double{a})); });
    case Opcode::Sin: return ordinary<T>([](T a) { return static_cast<T>(std::sin(double{a})); });
    case Opcode::Cos: return ordinary<T>([](T a) { return static_cast<T>(std::cos(double{a})); });
    case Opcode::Ex2: return ordinary<T>([](T a) { return static_cast<T>(std::exp2(double{a})); });
    case Opcode::Lg2: return ordinary<T>([](T a) { return static_cast<T>(std::log2(double{a})); });
    case Opcode::Tanh: return ordinary<T>([](T a) { return static_cast<T>(std::tanh(double{a})); });
    default: return nullptr;
    }
}

} // namespace

Handler floating_handler(const Calculation& f) {
    if (f.type == ptx::Type::F32) return of_type<float>(f);
    return f.type == ptx::Type::F64 ? of_type<double>(f) : nullptr;
}

} // namespace threadmap::cpu
