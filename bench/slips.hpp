// Single slips, such as people make, to be planted in a program that is right.
#pragma once

#include "base/text.hpp"

#include <map>

namespace threadmap::bench {

/// By kind: "operator", "axis", "extent", "guard", "barrier" and "size".
std::map<std::string, std::vector<TextEdit>> slips_in(std::string_view program);

} // namespace threadmap::bench
