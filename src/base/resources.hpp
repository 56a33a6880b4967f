// Files embedded at build time: all of kernels/ and shaders/, and the fonts.
#pragma once

#include <string_view>
#include <vector>

namespace threadmap {

struct Resource {
    std::string_view path;  ///< "shaders/cast.comp", "fonts/Ubuntu-R.ttf"
    std::string_view bytes; ///< followed by a zero byte
};

/// Throws std::out_of_range if there is none.
std::string_view resource(std::string_view path);
/// Sorted by path.
std::vector<Resource> resources_under(std::string_view folder);

} // namespace threadmap
