// Students rename parameters, so a task speaks of them by position.
#pragma once

#include "code/module/compiled.hpp"
#include "work/scene/scene.hpp"

namespace threadmap {

struct Renaming {
    Setting names; ///< the old one, and the new
    bool is_a_pointer = false;
};
Scene with_parameters_renamed(Scene scene, const std::vector<Renaming>& renamings);

/// Each of `kernel`'s parameter names to its position: "n" becomes "#3".
std::vector<Renaming> positions_of(const Compiled& code, const Kernel& kernel);

} // namespace threadmap
