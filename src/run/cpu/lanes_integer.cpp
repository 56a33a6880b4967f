// Vector code for the common calculations on integers and predicates.
#include "run/cpu/lanes.hpp"

namespace threadmap::cpu {
namespace {

using ptx::Opcode;
using enum ptx::Type;

/// The operations whose low bits depend only on the inputs' low bits, with or without a sign.
template <typename U> Handler wrapping(const Calculation& f) {
    switch (f.opcode) {
    case Opcode::Add: return exact<U, U>(std::plus<U>());
    case Opcode::Sub: return exact<U, U>(std::minus<U>());
    case Opcode::Mul: return exact<U, U>(std::multiplies<U>());
    case Opcode::Mad: return exact<U, U, U>([](U a, U b, U c) { return a * b + c; });
    case Opcode::Neg: return exact<U>(std::negate<U>());
    case Opcode::And: return exact<U, U>(std::bit_and<U>());
    case Opcode::Or: return exact<U, U>(std::bit_or<U>());
    case Opcode::Xor: return exact<U, U>(std::bit_xor<U>());
    case Opcode::Not: return f.type == Pred ? exact<u32>([](u32 a) { return a ^ 1U; }) : exact<U>(std::bit_not<U>());
    case Opcode::Shl:
        return exact<U, u32>(
            [](U a, u32 b) { return (a << (b % (8 * sizeof a))) & -static_cast<U>(b < 8 * sizeof a); });
    default: return nullptr;
    }
}

/// Processors have no vector division of integers, but a double holds a 32-bit quotient closely enough.
template <typename T> Word<T> quotient(T a, T b) {
    using U = Word<T>;
    const bool is_trivial = b == 0 || b == 1 || (std::is_signed_v<T> && b == static_cast<T>(-1));
    const T divisor = is_trivial ? 2 : b;
    U result = 0;
    if constexpr (sizeof(T) == 8)
        result = a / divisor;
    else
        result = static_cast<s32>(static_cast<double>(a) / static_cast<double>(divisor));
    return is_trivial ? static_cast<U>(a) * static_cast<U>(b) | -static_cast<U>(b == 0) : result;
}

/// Most divisors are one power of two for the whole warp, and a shift is many times quicker.
template <typename T, bool wants_the_rest> struct Division {
    using U = Word<T>;

    static void run(const Op& op, Warp& warp, std::index_sequence<0, 1> /*inputs*/) {
        const U* const a = warp.file<U>(op.inputs[0]);
        const U* const b = warp.file<U>(op.inputs[1]);
        U differences = 0;
        for (u32 lane = 0; lane < warp_size; ++lane) differences |= b[lane] ^ b[0];
        const auto give = [&](const auto& quotient_of) {
            set_lanes<U>(warp, op.result, [&](u32 lane) {
                const T x = from_word<T>(a[lane]), y = from_word<T>(b[lane]);
                const U rest = (static_cast<U>(x) - quotient_of(x, y) * static_cast<U>(y)) | -static_cast<U>(y == 0);
                return wants_the_rest ? rest : quotient_of(x, y);
            });
        };
        if (const T divisor = from_word<T>(b[0]);
            differences == 0 && divisor > 0 && std::has_single_bit(static_cast<U>(divisor)))
            give([shift = std::countr_zero(static_cast<U>(divisor))](T x, T y) {
                return static_cast<U>((x + (std::cmp_less(x, 0) ? y - 1 : 0)) >> shift);
            });
        else
            give([](T x, T y) { return quotient(x, y); });
    }
};

template <typename T> Handler widening(const Calculation& f) {
    using Wide = std::conditional_t<std::is_signed_v<T>, s64, u64>;
    static constexpr auto product = [](T a, T b) { return static_cast<u64>(Wide{a} * Wide{b}); };
    using Out = std::conditional_t<sizeof(T) == 4, u64, u32>;
    if (f.opcode == Opcode::Mad && f.part == Part::Wide)
        return exact<T, T, Out>([](T a, T b, Out c) { return static_cast<Out>(product(a, b) + c); });
    if (f.opcode != Opcode::Mul) return nullptr;
    if (f.part == Part::Wide) return exact<T, T>([](T a, T b) { return static_cast<Out>(product(a, b)); });
    return exact<T, T>([](T a, T b) { return static_cast<T>(product(a, b) >> (8 * sizeof a)); });
}

template <typename T> Handler of_type(const Calculation& f) {
    using U = Word<T>;
    static constexpr u32 last_bit = 8 * sizeof(T) - 1;
    if constexpr (sizeof(T) < 8)
        if (f.part != Part::Low) return widening<T>(f);
    if (f.part != Part::Low) return nullptr;
    switch (f.opcode) {
    case Opcode::Setp: return comparing<T>(f.comparison);
    case Opcode::Min: return exact<T, T>([](T a, T b) { return a < b ? a : b; });
    case Opcode::Max: return exact<T, T>([](T a, T b) { return a < b ? b : a; });
    case Opcode::Abs: return exact<T>([](T a) { return a > 0 ? static_cast<U>(a) : -static_cast<U>(a); });
    case Opcode::Shr:
        return exact<T, u32>(
            [](T a, u32 b) { return static_cast<T>(a >> std::min(b, last_bit) >> (b > last_bit ? 1 : 0)); });
    case Opcode::Div: return for_this_processor<Division<T, false>, 2>();
    case Opcode::Rem: return for_this_processor<Division<T, true>, 2>();
    case Opcode::Popc:
        return exact<T>([](T a) { return static_cast<u32>(std::popcount(static_cast<std::make_unsigned_t<T>>(a))); });
    default: return wrapping<U>(f);
    }
}

} // namespace

Handler integer_handler(const Calculation& f) {
    switch (f.type) {
    case B16:
    case U16: return of_type<u16>(f);
    case S16: return of_type<std::int16_t>(f);
    case Pred:
    case B32:
    case U32: return of_type<u32>(f);
    case S32: return of_type<s32>(f);
    case B64:
    case U64: return of_type<u64>(f);
    case S64: return of_type<s64>(f);
    default: return nullptr;
    }
}

} // namespace threadmap::cpu
