// Which way each axis runs, and which part of it is shown.
#pragma once

#include "draw/panes/picture.hpp"

namespace threadmap::window {

/// Rows of the View popup.
void draw_axis_options(View& view, const render::PicturePtr& picture);
/// The sliders below the picture.
/// Unless `is_first`, it goes on beside the last control while there is room.
void draw_slice_bar(View& view, const render::PicturePtr& picture, bool is_first);

} // namespace threadmap::window
