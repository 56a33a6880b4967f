// FIRST..LAST or FIRST..LAST:STEP, as --arg and --vary take it. Both ends count.
#pragma once

#include "base/numbers.hpp"

#include <functional>
#include <string_view>

namespace threadmap {

struct Range {
    s64 first = 0;
    u64 step = 1;
    u64 steps = 0; ///< one fewer than the values, whose number might not fit

    s64 operator[](u64 index) const { return static_cast<s64>(static_cast<u64>(first) + index * step); }
};

inline bool is_range(std::string_view text) {
    return text.contains("..");
}

/// `integer` gives the value of each part. `flag` is for the Refusal: "--arg n".
Range range_from(std::string_view text, std::string_view flag, const std::function<s64(std::string_view)>& integer);

} // namespace threadmap
