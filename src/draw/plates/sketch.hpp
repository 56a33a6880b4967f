// What the layouts draw with. Each fits its panes into the room, and says what they mean.
#pragma once

#include "draw/plates/plate.hpp"

namespace threadmap::render {

// At a scale of 1.
constexpr double name_size = 16;
constexpr double label_size = 13;
constexpr double least_text_size = 9;
constexpr double largest_cell = 56;

/// Some of an array's cells, or some threads, in a row. A gap stands for those that are left out.
struct Strip {
    /// Ascending and distinct. `gap` is in cells.
    explicit Strip(const std::set<s64>& members, double gap = 0.8);

    std::map<s64, double> starts;
    std::vector<double> gaps; ///< their middles
    double length = 0;
};

class Sketch {
public:
    Sketch(Plate& on, const View& whole_view, const Box& within);

    double px(double length) const { return length * plate.scale; }
    /// The most that a cell may measure; it grows as the camera zooms.
    double largest_unit() const { return px(largest_cell) * std::max(view.camera.zoom, 1.0F); }
    /// The middle of the room, which is then noted as used.
    Box take(double width, double height);

    /// It shrinks to `most_width`, or else loses its start. Returns its box.
    Box label(std::string text, Point at, double size, Color color, double anchor = 0, Font font = Font::Regular,
              double most_width = INFINITY);
    /// Each that has room, from the left, centred on its place.
    void ticks(const std::vector<std::pair<std::string, Point>>& labels);
    /// The size at which all these fit a cell; 0 if that is too small to read.
    double number_size(const std::vector<std::string>& numbers, Point cell) const;
    Mark& tile(const Spot& spot, const Box& box, Code code, const std::string& number = {}, double size = 0,
               float paleness = 0);
    void link(const Spot& from, const Spot& to, Point start, Point end, Color color, double unit);
    /// A thread's colour as a thin line needs it.
    Color ink_of(u32 color) const;
    void add_gaps(const Strip& strip, double left, double middle, double unit);
    /// In place of a picture.
    void say(const std::string& words);
    /// Each text once.
    void key(Key entry);
    void thread_color_keys();

    Plate& plate;
    const Diagram& diagram;
    const Plan& plan;
    const View& view;
    const Palette& palette;
    Box room;
    ColorBy color_by; ///< one that a thread has
    ThreadColors colors;
};

void add_arrow(std::vector<Item>& items, Point start, Point end, Color color, double width);
/// A line of the source without its comment, cut to `ems` of the code font.
std::string shortened_code(const Plan& plan, int line, double ems, bool trims_indent);
/// "3", or "3,1" where the extent has more axes.
std::string index_label(Dim3 index, Dim3 extent);

void lay_out_panes(Sketch& sketch);
void lay_out_threads_in_a_row(Sketch& sketch);
void lay_out_flow(Sketch& sketch);
void lay_out_sectors(Sketch& sketch);
void lay_out_banks(Sketch& sketch);
void lay_out_branches(Sketch& sketch);
void lay_out_sheet(Sketch& sketch);

} // namespace threadmap::render
