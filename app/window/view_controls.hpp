// The controls above the picture: what is shown, and how.
#pragma once

#include "window/desk.hpp"

namespace threadmap::window {

void draw_view_toolbar(Desk& desk);

} // namespace threadmap::window
