// The controls above the picture: what is shown, and how.
#pragma once

#include "work/workspace/live_run.hpp"

namespace threadmap::window {

void take_next_color(View& view, const workspace::LiveRun& run);
void draw_view_toolbar(View& view, const workspace::LiveRun& run);

} // namespace threadmap::window
