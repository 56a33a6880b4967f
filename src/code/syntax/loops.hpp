// Which way a loop counts, and whether it may end.
#pragma once

#include "code/syntax/node.hpp"

namespace threadmap {

/// 1 if a step raises a positive counter, -1 if it lowers it, and 0 if that cannot be told.
int direction_of(const Node& step);

/// Whether every loop around the line, or around a call that leads there, counts to a bound or leaves by a test of what
/// it changes. If the line has no code, every loop of the file must; an empty model says no.
bool runs_only_in_loops_that_may_end(const Node& file, int line);

} // namespace threadmap
