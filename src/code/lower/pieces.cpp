#include "code/lower/pieces.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace threadmap::ptx {

LanePlace::LanePlace(Rewrite& r)
    : lane(r.make("b32", "mov.u32", {"%laneid"})), row(r.make("b32", "shr.u32", {lane, "2"})),
      quarter(r.make("b32", "and.b32", {lane, "3"})) {}

std::string from_lane(Rewrite& r, const std::string& value, const std::string& lane) {
    return r.make("b32", "shfl.sync.idx.b32", {value, lane, "31", "-1"});
}

std::string transposed(Rewrite& r, const LanePlace& at, const std::string& piece) {
    const std::string upper = r.scaled(at.quarter, 8, r.make("b32", "shr.u32", {at.row, "1"}));
    const std::string halves = r.scaled(r.make("b32", "and.b32", {at.row, "1"}), 0x2222, "0x5410");
    return r.make("b32", "prmt.b32",
                  {from_lane(r, piece, upper), from_lane(r, piece, r.scaled(upper, 1, "4")), halves});
}

Registers part_of(const Registers& all, std::size_t first, std::size_t count) {
    require(first + count <= all.size());
    const auto part = std::span(all).subspan(first, count);
    return {part.begin(), part.end()};
}

void multiply_part(Rewrite& r, const std::string& spelling, const ProductPart& at, const Registers& sums,
                   const Registers& first, const Registers& second) {
    r.add("{0}.{1}{2} {3}, {4}, {5}, {3};", spelling, mark::part,
          fmt::join(std::array{at.row, at.column, at.depth, at.of_first, at.of_second, at.of_sum, at.is_swapped}, "_"),
          in_braces(sums), in_braces(first), in_braces(second));
}

void Mover::move(const RowAt& row_at, u32 size, u32 count, bool transposes, const Registers& registers) {
    const u32 bits = std::max(8 * size, 32U);
    if (!transposes) return access(row_at(at.row), at.quarter, size * count, bits, registers);
    if (size == 2 && keeps_requests_) {
        const std::string piece = loads_ ? r_.new_register("b32") : transposed(r_, at, copy_of(registers[0], bits));
        access(row_at(at.row), at.quarter, 4, bits, {piece});
        if (loads_) r_.add("mov.b32 {}, {};", registers[0], transposed(r_, at, piece));
        return;
    }
    std::string packed = loads_ ? "0" : registers[0];
    for (u32 i = 0; i < count; ++i) {
        const std::string row = row_at(r_.scaled(at.quarter, count, std::to_string(i)));
        const std::string shift = std::to_string(8 * size * i);
        if (size >= 4) {
            access(row, at.row, size, bits, {registers[i]});
        } else if (loads_) {
            const std::string value = r_.new_register("b32");
            access(row, at.row, size, 8 * size, {value});
            packed = r_.make("b32", "or.b32", {r_.make("b32", "shl.b32", {value, shift}), packed});
        } else {
            access(row, at.row, size, 8 * size, {r_.make("b32", "shr.b32", {copy_of(packed, 32), shift})});
        }
    }
    if (size < 4 && loads_) r_.add("mov.b32 {}, {};", registers[0], packed);
}

void Mover::require_alignment(const std::string& row, const std::string& applies) {
    const std::string is_off =
        r_.make("pred", "setp.ne.and.u64", {r_.make("b64", "and.b64", {row, "15"}), "0", applies});
    const Registers unused{r_.new_register("b64"), r_.new_register("b64")};
    r_.add("@{} ld{}.v2.b64 {}, [{}];", is_off, modifiers_, in_braces(unused), row);
}

std::string Mover::copy_of(const std::string& value, u32 bits) {
    return r_.make(fmt::format("b{}", bits), fmt::format("mov.b{}", bits), {value});
}

void Mover::access(const std::string& row, const std::string& place, u32 step, u32 bits, Registers values) {
    const std::string address = r_.make("b64", "mad.wide.u32", {place, std::to_string(step), row});
    for (std::string& value : values)
        if (!loads_) value = copy_of(value, std::max(bits, 32U));
    const std::string form =
        fmt::format("{}{}.{}{}", modifiers_, values.size() > 1 ? ".v2" : "", bits < 32 ? 'u' : 'b', bits);
    const std::string data = values.size() > 1 ? in_braces(values) : values[0];
    if (loads_)
        r_.add("ld{} {}, [{}];", form, data, address);
    else
        r_.add("st{} [{}], {};", form, address, data);
}

} // namespace threadmap::ptx
