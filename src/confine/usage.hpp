// What a running process holds, where the kernel's own limits cannot be relied on.
#pragma once

#include "confine/command.hpp"

#include <optional>

namespace threadmap::confine {

std::optional<Way> limit_passed(int process, const Command& command);

/// Whether none of its threads runs, or waits for a core or a disk.
bool is_asleep(int process);

} // namespace threadmap::confine
