// A lesson's text, which notices when a puzzle is solved.
#pragma once

#include "window/desk.hpp"

namespace threadmap::window {

void draw_lesson(Desk& desk);

} // namespace threadmap::window
