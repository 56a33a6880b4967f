// What the host's build of a source depends on: its text without the bodies of its device functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace threadmap {

struct HostText {
    explicit HostText(std::string_view source);

    std::string text;
    std::string prints;         ///< the calls of printf in those bodies, whose formats only nvcc checks
    std::vector<int> body_ends; ///< the line on which each body that is left out ends

    /// Where a line of the host code stands in `edited`, whose text is the same.
    int line_in(const HostText& edited, int line) const;
};

} // namespace threadmap
