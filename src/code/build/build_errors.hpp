// Why a program cannot be built, at the user's lines.
#pragma once

#include "code/build/supplements.hpp"

namespace threadmap {

/// At least one. The missing headers come first, as the rest may only follow from them.
std::vector<Diagnostic> explain_errors(const std::vector<BuildMessage>& errors, const Supplements& supplements,
                                       const ProgramText& text);

} // namespace threadmap
