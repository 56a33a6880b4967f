// Which of an array's axes go where in the picture.
#pragma once

#include "draw/panes/picture.hpp"

namespace threadmap::render {

enum class Role : u8 {
    Across,
    Down,
    Depth,
    Frames,
    Held,   ///< at one index
    Fields, ///< of a struct, side by side within each element; named "field"
};

struct AxisRole {
    std::string name;
    s64 extent = 1;
    s64 stride = 1; ///< in cells
    Role role = Role::Held;
    s64 first = 0; ///< the indices that are shown, after View::cuts and View::frame
    s64 last = 0;
};

/// Slowest first. Names in the view that the array lacks are ignored, and indices are clamped.
std::vector<AxisRole> axis_roles(const Array& array, const View& view);
/// Of its array. With Layout::Auto, a volume that would hide its first fault is cut open there.
std::vector<AxisRole> axis_roles(const Picture& picture, const View& view);

} // namespace threadmap::render
