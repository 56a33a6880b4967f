// Which way each axis runs, and which part of it is shown.
#pragma once

#include "window/desk.hpp"

namespace threadmap::window {

/// Rows of the View popup.
void draw_axis_options(Desk& desk);
/// The sliders below the picture.
void draw_slice_bar(Desk& desk);

} // namespace threadmap::window
