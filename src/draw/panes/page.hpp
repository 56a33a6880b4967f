// A page that is filled from its edges inwards: paragraphs, a legend and the source. What is left is for the picture.
#pragma once

#include "draw/panes/drawing.hpp"
#include "draw/panes/legend.hpp"

#include <map>

namespace threadmap::render {

/// In the colours of code. `at` is the start of the first line.
void add_code(Drawing& drawing, const std::string& code, Point at, double size, const Palette& palette);

class Page {
public:
    Page(Drawing& drawing, const View& view, double scale);

    /// Lines from the top down, or from the bottom up.
    void add_paragraph(const std::string& words, double size, Color color, Font font, bool at_top);
    void add_legend(const std::vector<Key>& keys);
    /// At the right, with `footnote` under it. Returns where each line stands, by its number in the plan.
    std::map<int, Box> add_source(const Outcome& outcome, u32 launch, const std::string& footnote = {});

    Box room;

private:
    double take_row(double height, bool at_top);
    /// Returns its width.
    double add_key(Drawing& drawing, const Key& key, Point at) const;

    Drawing& drawing_;
    const Palette& palette_;
    double scale_;
};

} // namespace threadmap::render
