// The controls around the picture: what is shown and how above it, slices and playback below.
#pragma once

#include "window/desk.hpp"

namespace threadmap::window {

void draw_view_toolbar(Desk& desk);
void draw_slice_bar(Desk& desk);

} // namespace threadmap::window
