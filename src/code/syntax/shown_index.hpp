// The index that a kernel prints, or only computes, so that it can be drawn though nothing is written.
#pragma once

#include "code/syntax/syntax.hpp"

#include <optional>

namespace threadmap {

struct ShownIndex {
    struct Coordinate {
        std::string expression;
        /// The sizes that its guards give it, or give its parts. Their product is its extent; empty if it has none.
        std::vector<std::string> bounds;
    };

    /// One flat index, or several that share no term, such as a row and a column. Slowest first.
    std::vector<Coordinate> coordinates;
    std::string place; ///< of a probe
    int line = 0;
    bool is_printed = false;
    /// Whether the kernel stores through a subscript or a pointer, and so was meant to write something.
    bool tries_to_write = false;
};

/// Unset if the kernel has nothing that depends on the thread.
std::optional<ShownIndex> shown_index(const Syntax& syntax, std::string_view kernel);

} // namespace threadmap
