// Names and types for what the debug information leaves out, so that every Compiled reads alike.
#pragma once

#include "code/module/compiled.hpp"

namespace threadmap {

/// Lists the kernels, and gives every parameter and variable a name and a type: from the debug information,
/// from `debug_build` (the same source, compiled with it; may be null), or from how the PTX uses them.
void describe_kernels(Compiled& code, const Compiled* debug_build);

/// Gives every kernel the names and types of CompileOptions::parameters, if there are any.
void declare_parameters(Compiled& code);

} // namespace threadmap
