// Where in the program the calling thread is.
#pragma once

#include "run/wire/wire.hpp"

namespace threadmap::runtime {

/// Fills `frames` as it goes, so that they are of use even if a smashed stack makes it fault.
void find_frames(wire::Frames& frames);

} // namespace threadmap::runtime
