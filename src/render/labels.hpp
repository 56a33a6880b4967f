// The text on and beside the cells: axes, the frames' names, and numbers. A label that would collide is left out.
#pragma once

#include "render/caster.hpp"
#include "render/drawing.hpp"

namespace threadmap::render {

struct Stage {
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

void add_axes(Drawing& drawing, const Stage& stage);

// numbers.cpp
bool has_room_for_numbers(const Stage& stage);
/// `caster` says which cells can be seen.
void add_numbers(Drawing& drawing, const Stage& stage, const Caster& caster);

// marks.cpp
/// The array's own edges, which show where faults lie when nothing else is drawn.
void add_outline(Drawing& drawing, const Stage& stage);
/// An outline for the marked cell, and a ring around each fault that is too small or too deep to see.
void add_marks(Drawing& drawing, const Stage& stage, std::optional<s64> marked);

} // namespace threadmap::render
