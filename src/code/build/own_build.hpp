// A program that the user built: its device code, its libraries, and the flags that it lacks.
#pragma once

#include "code/build/program_builder.hpp"
#include "confine/scratch.hpp"

namespace threadmap {

/// Throws a Refusal if threadmap cannot run it.
std::shared_ptr<const Executable> inspect_own_build(const std::string& path,
                                                    std::shared_ptr<const confine::Scratch> runtime, bool is_confined,
                                                    const Progress& progress);

} // namespace threadmap
