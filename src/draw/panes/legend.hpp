// What a picture's colours, patterns and numbers mean.
#pragma once

#include "draw/panes/codes.hpp"

namespace threadmap::render {

struct Key {
    std::vector<Code> swatches;
    std::string text;
    std::optional<std::pair<std::string, std::string>> ramp; ///< its ends
    std::optional<Color> patch;                              ///< a swatch in a colour that no cell has
};

std::vector<Key> legend_of(const Picture& picture, const View& view, bool has_numbers);

// Its parts.
std::vector<Key> color_keys(const Picture& picture, const Coloring& coloring);
std::vector<Key> state_keys(const Picture& picture, const Coloring& coloring);
std::string numbers_text(const Picture& picture, const View& view);

/// What the numbers in cells are, with Auto resolved.
CellLabel label_kind(const Picture& picture, const View& view);

} // namespace threadmap::render
