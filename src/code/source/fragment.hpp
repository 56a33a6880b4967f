// Code that is less than a file: a notebook's cell, or a few statements with no kernel around them.
#pragma once

#include "code/source/outline.hpp"

namespace threadmap {

/// Blanks a notebook's %% and ! lines before the code, and Markdown's fences.
std::string without_magic(std::string text);

/// Whether it uses a thread's index outside any function. `kernel_marks` are __global__ and the macros for it.
bool is_fragment(const Outline& outline, const Names& kernel_marks = {"__global__"});

/// A fragment as a kernel's body: the host's statements blanked, and the last one closed. Offsets stay.
std::string as_kernel_body(const std::string& text);

} // namespace threadmap
