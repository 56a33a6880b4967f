// One picture, laid out for a wide screen and for a phone, with all that pointing, turning and stepping will need.
#pragma once

#include "draw/web/stock.hpp"

namespace threadmap::web {

constexpr std::array board_widths{900, 400};
/// Of one block, or of playback; a longer one is sampled.
constexpr s64 most_steps = 48;

struct Shown {
    render::PicturePtr picture;
    View view;
    /// Only the picture as it stands is kept, which any run is small enough for.
    bool is_still = false;
};

/// A `Plate` of web/data.d.ts, for a picture that has a diagram.
Json plate_of(const Shown& shown, Stock& stock, Runner& runner, Progress& progress);
/// And `Cubes`, for one that has none.
Json cubes_of(const Shown& shown, Stock& stock, Progress& progress);

} // namespace threadmap::web
