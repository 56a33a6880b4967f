// Where the host's blocks from malloc and new start, so that a copy which overruns one can be named.
#pragma once

#include "channel.hpp"

#include <optional>

namespace threadmap::runtime {

/// What was asked for. Unset if the address starts no block, or one that has been forgotten.
std::optional<u64> room_in_the_heap_at(u64 address);
/// Whether malloc or new has failed at any time.
bool has_run_out_of_heap();

} // namespace threadmap::runtime
