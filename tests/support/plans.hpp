// From kernel text to a plan, for the tests of every later stage.
#pragma once

#include "compile/compiler.hpp"
#include "launch/launch_spec.hpp"
#include "launch/plan.hpp"

namespace threadmap::test {

/// One for the whole test program, so that its child process stays warm.
Compiler& compiler();

std::shared_ptr<const Plan> plan_of(std::string source, const LaunchSpec& spec, const CompileOptions& options = {});

} // namespace threadmap::test
