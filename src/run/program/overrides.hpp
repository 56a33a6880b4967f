// What the launch flags change in the launches that a program makes.
#pragma once

#include "code/module/compiled.hpp"
#include "code/source/outline.hpp"
#include "run/launch/launch_spec.hpp"
#include "run/launch/plan.hpp"
#include "run/launch/sizes.hpp"

namespace threadmap {

/// Whether --kernel leaves it in. An empty flag leaves in all.
bool is_named(const Kernel& kernel, const std::string& flag);

/// The flags' sizes, and the launch's own integer arguments where they give none.
Sizes sizes_in(const Compiled& code, const Launch& launch, LaunchSpec spec);

/// Lays the flags over the arguments and the shape, but for the arguments in `set_in_main`, which the source already
/// has.
void override_launch(Plan& plan, Launch& launch, const LaunchSpec& spec, const Names& set_in_main);

} // namespace threadmap
