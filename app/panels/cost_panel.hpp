// What each line's accesses cost. A click on one draws its sectors or banks.
#pragma once

#include "state/focus.hpp"

namespace threadmap::window {

void draw_costs(const workspace::LiveRun& run, Focus& focus);

} // namespace threadmap::window
