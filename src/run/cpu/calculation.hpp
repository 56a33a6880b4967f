// What one arithmetic instruction computes for one lane, by PTX's rules and never by the host's undefined behaviour.
#pragma once

#include "code/ptx/module.hpp"

#include <array>

namespace threadmap::cpu {

enum class Rounding : u8 { Nearest, Zero, Down, Up };
enum class Comparison : u8 { Eq, Ne, Lt, Le, Gt, Ge, Ordered, Unordered };
enum class Part : u8 { Low, High, Wide };
enum class Combine : u8 { None, And, Or, Xor };

struct Calculation {
    ptx::Opcode opcode = ptx::Opcode::Mov;
    ptx::Type type = ptx::Type::B32;   ///< the first named
    ptx::Type source = ptx::Type::B32; ///< the last named
    Rounding rounding = Rounding::Nearest;
    bool rounds_to_integer = false;
    bool flushes = false; ///< .ftz
    bool saturates = false;
    bool is_relu = false;
    bool keeps_nan = false;
    Comparison comparison = Comparison::Eq;
    bool if_unordered = false; ///< what the comparison gives for a NaN
    Combine combine = Combine::None;
    Part part = Part::Low;
    bool sets_carry = false;
    bool clamps = false; ///< .clamp, not .wrap
    bool is_left = false;
    bool gives_shift = false; ///< .shiftamt
    std::string_view test;    ///< of testp

    bool operator==(const Calculation&) const = default;
};

/// Values are zero-extended bits. A carry comes in as the last input, and goes out as `second`.
using Inputs = std::array<u64, 4>;
struct Outputs {
    u64 first = 0;
    u64 second = 0;
};

/// Nothing if the instruction has a type or a modifier that is not supported.
std::optional<Calculation> calculation_of(const ptx::Instruction& instruction);
/// Of the result, and of each input.
std::vector<ptx::Type> operand_types(const Calculation& calculation);

Outputs evaluate(const Calculation& calculation, const Inputs& in);

/// For std::fesetround.
int host_mode_of(Rounding rounding);

bool is_floating(ptx::Type type);
bool is_signed(ptx::Type type);
/// Sign- or zero-extends the type's bits to 64.
u64 extended(ptx::Type type, u64 bits);

// The parts of evaluate().
Outputs evaluate_integer(const Calculation& calculation, const Inputs& in);
u64 evaluate_floating(const Calculation& calculation, const Inputs& in);
u64 convert(const Calculation& calculation, const Inputs& in);
/// Of a floating type that is not a pair.
double real_value(ptx::Type type, u64 bits, bool flushes);

} // namespace threadmap::cpu
