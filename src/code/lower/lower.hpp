// What moves a matrix or a copy becomes loads, stores and shuffles, and an mbarrier becomes atomics. Of all these
// instructions, an engine meets only mma, and the commits and waits of cp.async. The device runtime is added as PTX.
#pragma once

#include "code/ptx/module.hpp"

namespace threadmap::ptx {

/// As parse. Lines keep their numbers, and the target rises to what the instructions need. A form that is not known
/// stays as it is, for an engine to refuse.
Module parse_and_lower(std::string text, std::string_view main_file);

} // namespace threadmap::ptx
