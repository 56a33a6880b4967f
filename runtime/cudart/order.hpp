// Work is done at once, but a GPU could run launches of different streams side by side. This keeps track of which
// launches nothing orders, so that threadmap can look for races between them. Where it is unsure, it orders them.
#pragma once

#include "calls.hpp"

#include <map>

namespace threadmap::runtime {

/// For each stream, its last launch that is known to have ended. Launches are numbered through the whole program.
using Ended = std::map<u64, u64>;

/// Around work that is done in a stream.
void begin_work_in(const CUstream_st& stream);
void end_work();
/// Within such work: what comes before it.
const Ended& ended_before_this_work();
/// Likewise: counts a launch.
wire::LaunchOrder order_of_a_new_launch();

void make_wait(const CUstream_st& stream, const Ended& launches);
void note_that_the_host_waited_for(const Ended& launches);
void note_that_the_host_waited_for(const CUstream_st& stream);
void note_that_all_work_has_ended();

} // namespace threadmap::runtime
