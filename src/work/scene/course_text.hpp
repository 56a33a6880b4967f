// The tables of a scene's file that hold its Course.
#pragma once

#include "work/scene/scene_keys.hpp"
#include "work/scene/section.hpp"

#include <functional>

namespace threadmap {

/// `check_tables` reads the tables of a change as a scene's own, and refuses what is wrong in them.
Course read_course(Section& top, const std::function<void(Section)>& check_tables);

std::vector<SceneKey> keys_of(const Course& course);
/// A [[step]] table that makes this change.
std::string as_a_step(const Change& change);

} // namespace threadmap
