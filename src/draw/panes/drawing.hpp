// Shapes and text in pixels, which become a bitmap, a PDF or an SVG.
#pragma once

#include "draw/panes/geometry.hpp"
#include "draw/panes/palette.hpp"

#include <span>
#include <variant>

namespace threadmap::render {

/// Closed and filled if `fill` is not clear.
struct Shape {
    std::vector<Point> points;
    Color fill;
    Color stroke;
    double width = 1;
};

enum class Font : u8 { Regular, Medium, Code };

struct Text {
    std::string text;
    Point at; ///< at the middle of a capital's height
    double size = 14;
    Color color;
    double anchor = 0; ///< 0 starts there, 0.5 is centred, 1 ends there
    Font font = Font::Regular;

    double baseline() const { return at.y + 0.35 * size; }
    double width() const;
    Box box() const;
    /// The shapes of its glyphs, as the steps of an SVG path.
    std::string outline() const;
};

/// Limits what follows to a box; an empty one lifts the limit.
struct Clip {
    Box box;
};

using Item = std::variant<Shape, Text, Clip>;

struct Drawing {
    Size size;
    std::vector<Item> items;

    void add_box(const Box& box, Color fill, Color stroke = {}, double width = 1);
};

/// RGBA, top row first, not premultiplied.
struct Image {
    Size size;
    std::vector<u8> pixels;
};

/// Cairo's ARGB32: premultiplied, blue first. It paints over what `rows` hold, which start at `first_row`.
void paint_rows(const Drawing& drawing, int first_row, std::span<u32> rows);
std::vector<u32> to_pixels(const Drawing& drawing, int first_row, int rows);
Image to_image(const Drawing& drawing, int first_row, int rows);
/// A page for each, and all of one size.
std::string to_pdf(std::span<const Drawing> pages);
std::string to_svg(const Drawing& drawing);

} // namespace threadmap::render
