// Which way a loop counts, and whether it must end.
#pragma once

#include "code/syntax/node.hpp"

namespace threadmap {

/// 1 if a step raises a positive counter, -1 if it lowers it, and 0 if that cannot be told.
int direction_of(const Node& step);

/// Whether there is code on the line, and every loop around it, or around a call that leads there, counts to a bound.
bool runs_only_in_counted_loops(const Node& file, int line);

} // namespace threadmap
