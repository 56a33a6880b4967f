#include "code/lower/local_casts.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace threadmap::ptx {
namespace {

/// The register of an integer may be wider than its type, which cvt allows and mov does not.
bool is_an_integer(Type type) {
    return name_of(type).starts_with('u') || name_of(type).starts_with('s');
}

void load_in_pieces(Rewrite& r, const std::string& value, const std::string& address, u32 start, u32 piece) {
    const Type type = r.instruction.type();
    const u32 bits = 8 * size_of(type);
    std::string whole = "0";
    for (u32 at = 0; at < size_of(type); at += piece) {
        const std::string part =
            r.make("b64", fmt::format("ld.u{}", 8 * piece), {fmt::format("[{}+{}]", address, start + at)});
        whole = r.make("b64", "or.b64", {r.make("b64", "shl.b64", {part, std::to_string(8 * at)}), whole});
    }
    if (is_an_integer(type)) return r.add("cvt.{}.u64 {}, {};", name_of(type), value, whole);
    r.add("mov.b{} {}, {};", bits, value, r.make(fmt::format("b{}", bits), fmt::format("cvt.u{}.u64", bits), {whole}));
}

void store_in_pieces(Rewrite& r, const std::string& value, const std::string& address, u32 start, u32 piece) {
    const Type type = r.instruction.type();
    const u32 bits = 8 * size_of(type);
    const std::string own =
        is_an_integer(type) ? value : r.make(fmt::format("b{}", bits), fmt::format("mov.b{}", bits), {value});
    const std::string whole = r.make("b64", fmt::format("cvt.u64.u{}", bits), {own});
    for (u32 at = 0; at < size_of(type); at += piece)
        r.add("st.u{} [{}+{}], {};", 8 * piece, address, start + at,
              r.make("b64", "shr.b64", {whole, std::to_string(8 * at)}));
}

} // namespace

LocalCasts::LocalCasts(const Function& function) : offsets_(function.registers.size()) {
    for (const Instruction& instruction : function.body) {
        if (!std::ranges::contains(std::array{Opcode::Mov, Opcode::Cvta, Opcode::Add}, instruction.opcode) ||
            instruction.operands.empty() || instruction.operands[0].kind != Operand::Kind::Register)
            continue;
        std::optional<s64> base;
        u64 step = 0;
        for (const Operand& input : std::span(instruction.operands).subspan(1)) {
            if (!base) base = offset_of(input);
            if (input.kind == Operand::Kind::Integer) step += input.value;
        }
        if (base) offsets_[instruction.operands[0].index] = static_cast<s64>(*base + step);
    }
}

std::optional<s64> LocalCasts::offset_of(const Operand& operand) const {
    if (operand.kind == Operand::Kind::Local) return operand.value;
    return operand.kind == Operand::Kind::Register ? offsets_[operand.index] : std::nullopt;
}

u32 LocalCasts::piece_of(const Instruction& instruction) const {
    if (instruction.space != Space::Generic || instruction.operands.size() != 2 ||
        (instruction.opcode != Opcode::Ld && instruction.opcode != Opcode::St))
        return 0;
    const Operand& address = instruction.operands[instruction.opcode == Opcode::Ld ? 1 : 0];
    if (address.kind != Operand::Kind::Address || address.parts[0].kind != Operand::Kind::Register) return 0;
    const std::optional<s64> base = offset_of(address.parts[0]);
    const u32 size = size_of(instruction.type());
    if (!base || size == 0 || size > sizeof(u64)) return 0;
    return 1U << std::countr_zero((static_cast<u64>(*base) + address.value) | size);
}

bool LocalCasts::needs_splitting(const Instruction& instruction) const {
    const u32 piece = piece_of(instruction);
    return piece != 0 && (instruction.vector_width > 1 || piece < size_of(instruction.type()));
}

void LocalCasts::split(Rewrite& r) const {
    const bool loads = r.instruction.opcode == Opcode::Ld;
    const Type type = r.instruction.type();
    const u32 piece = piece_of(r.instruction);
    const std::string address = r.address_in(loads ? 1 : 0);
    for (u32 i = 0; const std::string& value : r.parts_of(loads ? 0 : 1)) {
        const u32 start = size_of(type) * i++;
        const std::string place = fmt::format("[{}+{}]", address, start);
        if (value == "_") continue;
        if (piece < size_of(type))
            (loads ? load_in_pieces : store_in_pieces)(r, value, address, start, piece);
        else
            r.add("{}.{} {}, {};", r.words.front(), name_of(type), loads ? value : place, loads ? place : value);
    }
}

} // namespace threadmap::ptx
