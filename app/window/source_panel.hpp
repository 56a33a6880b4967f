// The kernel's source, with its errors and findings at their lines.
#pragma once

#include "window/desk.hpp"

namespace threadmap::window {

void draw_source_panel(Desk& desk);

} // namespace threadmap::window
