// One pane of cells on a plate, with its name and its axes around it.
#pragma once

#include "draw/plates/sketch.hpp"

namespace threadmap::render {

/// What a pane takes if each of its cells measures `unit`.
struct PaneSize {
    PaneSize(const Sketch& sketch, const CellPane& pane, double unit);

    double cell;
    Point cells;
    Box margins; ///< the width of each

    Point whole() const { return cells + Point{margins.left + margins.right, margins.top + margins.bottom}; }
};

/// `corner` is the top left of its margins.
void place_pane(Sketch& sketch, const CellPane& pane, const PaneSize& size, Point corner);
void add_pane_keys(Sketch& sketch, const CellPane& pane);

/// This is the slow part, so it waits until the places are final.
void draw_pane_cells(Sketch& sketch, PlacedPane& placed);
/// One voxel over whatever lies in front of it.
void add_lit_voxel(Drawing& drawing, const PlacedPane& placed, const Voxel& voxel, Color color, const Plate& plate);

} // namespace threadmap::render
