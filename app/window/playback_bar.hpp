// Steps or plays through a run.
#pragma once

#include "window/desk.hpp"

namespace threadmap::window {

void draw_playback_bar(Desk& desk);
void toggle_playing(Desk& desk);
void step_playback(Desk& desk, s64 steps);

} // namespace threadmap::window
