// Many programs check their result, say how it went, and return 0 either way.
#pragma once

#include <string_view>

namespace threadmap {

/// The first line that says that the result is wrong; empty if none does.
std::string_view printed_failure(std::string_view output);

} // namespace threadmap
