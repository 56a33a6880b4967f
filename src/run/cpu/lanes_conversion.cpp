// Vector code for conversions between integers, floats and doubles.
#include "run/cpu/lanes.hpp"

namespace threadmap::cpu {
namespace {

using enum ptx::Type;

/// Calls `visit` with a zero of the host's type for `type`.
template <typename Visit> Handler as_host_type(ptx::Type type, const Visit& visit) {
    switch (type) {
    case U8: return visit(u8{});
    case S8: return visit(std::int8_t{});
    case U16: return visit(u16{});
    case S16: return visit(std::int16_t{});
    case U32: return visit(u32{});
    case S32: return visit(s32{});
    case U64: return visit(u64{});
    case S64: return visit(s64{});
    case F32: return visit(float{});
    case F64: return visit(double{});
    default: return nullptr;
    }
}

/// Towards zero. A NaN gives 0.
template <typename To, typename From> To clamped(From a) {
    using Limits = std::numeric_limits<To>;
    constexpr From too_large = static_cast<From>(To{1} << (Limits::digits - 1)) * 2;
    const From inside = a >= too_large || std::isnan(a) ? 0 : std::max(a, static_cast<From>(Limits::min()));
    return a >= too_large ? Limits::max() : static_cast<To>(inside);
}

template <typename To, typename From> Handler converting(const Calculation& f) {
    constexpr bool is_to_integer = std::is_integral_v<To>;
    constexpr bool is_from_integer = std::is_integral_v<From>;
    if constexpr (std::is_same_v<To, float> && std::is_same_v<From, float>)
        if (f.saturates && !f.rounds_to_integer)
            return ordinary<float>([](float a) { return a > 0 ? std::min(a, 1.0F) : 0; });
    if (f.saturates) return nullptr;

    if constexpr (is_to_integer && is_from_integer) {
        // A result is extended to fill a register that is wider than its type.
        return exact<From>([](From a) { return static_cast<Word<To>>(static_cast<To>(a)); });
    } else if constexpr (is_to_integer && sizeof(To) < 4) {
        return nullptr;
    } else if constexpr (is_to_integer) {
        if constexpr (sizeof(To) == 4 && sizeof(From) == 4)
            if (f.rounding == Rounding::Zero) return exact<From>([](From a) { return clamped<To>(a); });
        return ordinary<From>([](From a) { return clamped<To>(std::nearbyint(a)); });
    } else if constexpr (std::is_same_v<To, From>) {
        return f.rounds_to_integer ? ordinary<From>([](From a) { return std::nearbyint(a); }) : nullptr;
    } else {
        if (f.rounding != Rounding::Nearest || f.rounds_to_integer) return nullptr;
        constexpr auto cast = [](From a) { return static_cast<To>(a); };
        if constexpr (!is_from_integer)
            if (f.flushes) return ordinary<From>(cast);
        return exact<From>(cast);
    }
}

} // namespace

Handler conversion_handler(const Calculation& f) {
    return as_host_type(f.type, [&]<typename To>(To) {
        return as_host_type(f.source, [&]<typename From>(From) { return converting<To, From>(f); });
    });
}

} // namespace threadmap::cpu
