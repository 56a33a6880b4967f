#include "base/range.hpp"

#include "base/diagnostic.hpp"
#include "base/text.hpp"

#include <fmt/format.h>

namespace threadmap {

Range range_from(std::string_view text, std::string_view flag, const std::function<s64(std::string_view)>& integer) {
    const std::size_t dots = text.find("..");
    const std::vector<std::string_view> rest = split(text.substr(dots + 2), ':');
    const s64 first = integer(text.substr(0, dots));
    const s64 last = integer(rest.front());
    const s64 step = rest.size() > 1 ? integer(rest[1]) : 1;
    if (last < first || step < 1 || rest.size() > 2)
        throw Refusal(fmt::format("{}={} has no values", flag, text),
                      "Write FIRST..LAST or FIRST..LAST:STEP, going up.");
    return {first, static_cast<u64>(step), (static_cast<u64>(last) - static_cast<u64>(first)) / static_cast<u64>(step)};
}

} // namespace threadmap
