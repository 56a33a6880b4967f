// An event is a reading of the host's clock, or a place in a capture.
#pragma once

#include "calls.hpp"

namespace threadmap::runtime {

/// The work of recording the event. It does nothing once the event is destroyed.
Work record_work(cudaEvent_t event);

} // namespace threadmap::runtime
