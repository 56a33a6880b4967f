// The verdict on the run, in one line above the picture.
#pragma once

#include "work/workspace/live_run.hpp"

namespace threadmap::window {

/// `own_path` is that of the source in the editor. Returns whether it was clicked.
bool draw_verdict(const workspace::LiveRun& run, const std::string& own_path);

} // namespace threadmap::window
