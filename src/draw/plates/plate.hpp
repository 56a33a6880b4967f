// A diagram that has been laid out. The window and every kind of figure draw the same plate. A light changes no place
// on it: the plate fades, and what is lit is drawn over it.
#pragma once

#include "draw/diagrams/diagram.hpp"
#include "draw/panes/drawing.hpp"
#include "draw/panes/legend.hpp"
#include "draw/panes/projection.hpp"

namespace threadmap::render {

struct Mark {
    Spot spot;
    Box box;
    std::vector<Item> items;
};

/// A value's way: from a cell to the thread that reads it, from a thread to a cell, or between two versions.
struct Link {
    Spot from, to;
    Point start, end;
    std::vector<Item> items;
};

struct PlacedPane {
    const CellPane* pane = nullptr;
    Projection projection;
    Box box;
    std::map<u64, Text> numbers; ///< by voxel

    /// A cell, or in a pane of threads or an overhang, a thread.
    Spot spot_of(const Voxel& voxel) const;
    std::optional<Voxel> voxel_of(const Spot& spot) const;
    Box box_of(const Voxel& voxel) const;
    /// The less, the nearer the eye.
    double depth_of(const Voxel& voxel) const;
};

struct Plate {
    std::shared_ptr<const Diagram> diagram;
    Size size;
    double scale = 1;
    Theme theme = Theme::Dark;
    bool is_transparent = false;

    Box clip;   ///< what the captions leave
    Box fitted; ///< the room that a camera at rest gives the diagram
    Box used;   ///< what it takes
    Box footer; ///< for the legend and the light's caption
    std::vector<PlacedPane> panes;
    std::vector<Mark> marks;
    std::vector<Link> links;
    std::map<int, Box> source_lines;

    Drawing cells;    ///< the panes', which fade as marks and links do
    Drawing labels;   ///< these do not
    Drawing callouts; ///< over everything
    Drawing captions;
    std::vector<Key> keys;
    std::vector<std::string> notes;
    /// The user's notes on something that the picture does not show.
    std::vector<std::string> lost_notes;

    std::optional<Spot> spot_at(Point pixel) const;
    std::optional<Box> place_of(const Spot& spot) const;
    bool has_a_volume() const;
};

/// `is_live` keeps room for the words of any light.
Plate lay_out_plate(const std::shared_ptr<const Diagram>& diagram, const View& view, Size size, double scale,
                    bool is_live = false);

/// All that does not depend on which things are lit.
Drawing ground_of(const Plate& plate, bool is_faded);
/// What goes over that.
Drawing highlights_of(const Plate& plate, const Light& light);
/// Both, in the diagram's own light.
Drawing drawing_of(const Plate& plate);

Color color_of(Glow glow, Theme theme);

} // namespace threadmap::render
