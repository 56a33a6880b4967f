// Why the scene cannot be run, or what is wrong with its run; and what one click can do about it.
#pragma once

#include "window/desk.hpp"

namespace threadmap::window {

void draw_findings(Desk& desk);

} // namespace threadmap::window
