// Text and lines leave most of a picture clear, and sending all of it to OpenGL would take longer than the rest of a
// frame.
#pragma once

#include "draw/panes/drawing.hpp"

namespace threadmap::render {

class OverlayTiles {
public:
    static constexpr int side = 32; ///< as in cast.comp

    /// Paints a band of the drawing. For each tile, by rows, the result has where its pixels start, or 0 if it is
    /// clear; then it has those pixels, as Cairo's. It is valid until the next call.
    std::span<const u32> paint(const Drawing& drawing, int first_row, int rows);

private:
    // Both are kept, as the system is slow to supply fresh memory.
    std::vector<u32> blank_;
    std::vector<u32> packed_;
};

} // namespace threadmap::render
