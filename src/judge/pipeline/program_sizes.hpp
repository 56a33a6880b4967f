// The sizes that a source has no parameter for: those that main sets, and those that nothing declares.
#pragma once

#include "judge/pipeline/job.hpp"
#include "run/launch/plan.hpp"

namespace threadmap {

struct SizedProgram {
    Source source;
    /// The same, but it reads the sizes from `environment`, so one build serves for all. It compiles only if no size is
    /// needed as a constant, or in a kernel. Empty if no size was set.
    std::string adjustable_text;
    std::vector<Setting> environment;
};

/// The program with each --arg in place of the first value of the variable or macro that it names, or that main passes
/// for the parameter that it names. It leaves the `undeclared` alone.
/// Adds the --arg names that it used to `taken`, and a sentence for each to `notes`.
SizedProgram with_args_in_main(const Job& job, const std::vector<Setting>& undeclared, std::vector<std::string>& taken,
                               std::vector<std::string>& notes);

/// The value of an --arg, if it is one whole number that depends on nothing but the other flags.
std::optional<s64> whole_arg(const Job& job, const std::string& name);

/// One value for all of `count` unknown sizes, at which the launch has a thread for each cell; unset if there is none.
std::optional<s64> size_that_fits(const Launch& launch, std::size_t count);

} // namespace threadmap
