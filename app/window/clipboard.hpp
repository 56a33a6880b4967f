// GLFW's clipboard holds only text, so a picture goes through the desktop's own program.
#pragma once

#include <string>

namespace threadmap::window {

/// Through wl-copy or xclip. Throws a Refusal that names the one that is missing.
void copy_png(const std::string& bytes, bool is_wayland);

} // namespace threadmap::window
