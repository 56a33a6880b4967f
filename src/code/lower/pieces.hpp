// A fragment is made of pieces of 8 rows. Of each, lane L holds a quarter of row L / 4.
#pragma once

#include "code/lower/rewrite.hpp"
#include "code/ptx/marks.hpp"

#include <functional>

namespace threadmap::ptx {

struct LanePlace {
    explicit LanePlace(Rewrite& r);

    std::string lane, row, quarter;
};

std::string from_lane(Rewrite& r, const std::string& value, const std::string& lane);
/// Of 8 x 8 16-bit values.
std::string transposed(Rewrite& r, const LanePlace& at, const std::string& piece);
Registers part_of(const Registers& all, std::size_t first, std::size_t count);
/// Adds the product of two fragments to `sums`, as one part of a larger product.
void multiply_part(Rewrite& r, const std::string& spelling, const ProductPart& at, const Registers& sums,
                   const Registers& first, const Registers& second);

/// Moves pieces between registers and memory.
class Mover {
public:
    /// Gives a 64-bit register with the address at which a row of the piece starts in memory.
    using RowAt = std::function<std::string(const std::string& row)>;

    /// `modifiers` follow ld or st: the space, and any marks.
    Mover(Rewrite& rewrite, bool loads, std::string modifiers, bool keeps_requests)
        : at(rewrite), r_(rewrite), loads_(loads), modifiers_(std::move(modifiers)), keeps_requests_(keeps_requests) {}

    /// A lane has `count` values of `size` bytes: packed in one register, or each in its own.
    void move(const RowAt& row_at, u32 size, u32 count, bool transposes, const Registers& registers);
    /// A GPU takes a row as 16 bytes. Where `applies`, one that is not aligned so makes the fault that it would there.
    void require_alignment(const std::string& row, const std::string& applies);

    const LanePlace at;

private:
    std::string copy_of(const std::string& value, u32 bits);
    void access(const std::string& row, const std::string& place, u32 step, u32 bits, Registers values);

    Rewrite& r_;
    bool loads_;
    std::string modifiers_;
    bool keeps_requests_;
};

} // namespace threadmap::ptx
