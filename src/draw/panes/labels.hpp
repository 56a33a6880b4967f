// The text on and beside the cells: axes, the frames' names, and numbers. A label that would collide is left out.
#pragma once

#include "draw/panes/codes.hpp"
#include "draw/panes/drawing.hpp"
#include "draw/panes/projection.hpp"

#include <functional>

namespace threadmap::render {

struct RayHit {
    Voxel voxel{};
    Code code; ///< Absent if the ray hit nothing
};

/// What is seen at each of some points of the picture.
using RayCaster = std::function<std::vector<RayHit>(std::span<const Point>)>;

/// A picture that has been given its place on a page.
struct LaidOut {
    const Picture& picture;
    const View& view;
    const Lattice& lattice;
    const Projection& projection;
    Box room; ///< for cells and labels
    Box clip; ///< for cells
    double scale = 1;
};

// axes.cpp
/// The part of `room` that leaves space for the axes.
Box inside_axes(const Box& room, const Lattice& lattice, const View& view, double scale);

void add_axes(Drawing& drawing, const LaidOut& laid_out);

// numbers.cpp
/// Short enough for a cell.
std::string value_text(Scalar type, u64 bits);
/// For text on that colour.
Color ink_on(Color fill);
std::string number_in(const Picture& picture, const View& view, s64 index, Code code);
bool has_room_for_numbers(const LaidOut& laid_out);
void add_numbers(Drawing& drawing, const LaidOut& laid_out, const RayCaster& hits_at);

// marks.cpp
/// The array's own edges, which show where faults lie when nothing else is drawn.
void add_outline(Drawing& drawing, const LaidOut& laid_out);
/// An outline for the marked cell, and a ring around each fault that is too small or too deep to see.
void add_marks(Drawing& drawing, const LaidOut& laid_out, std::optional<s64> marked);

} // namespace threadmap::render
