// A launch for a kernel that comes with none.
#pragma once

#include "code/module/compiled.hpp"
#include "run/launch/launch_spec.hpp"
#include "run/launch/plan.hpp"

namespace threadmap {

/// Fills in whatever `spec` leaves open with small values that suit the kernel and the rest of `spec`, and adds a
/// sentence to `notes`.
LaunchSpec guess_launch(const Compiled& code, LaunchSpec spec, std::vector<std::string>& notes);

/// Notes in the plan of `spec` what is a guess, as `known` does not say it.
void mark_guesses(Plan& plan, const LaunchSpec& spec, LaunchSpec known);

} // namespace threadmap
