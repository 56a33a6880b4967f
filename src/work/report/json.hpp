// Results as JSON. docs/command-line.md is the contract: keys may be added, and never removed or changed.
#pragma once

#include "judge/diagnose/compare.hpp"
#include "judge/diagnose/sweep.hpp"
#include "judge/trace/trace.hpp"
#include "work/grade/grade.hpp"

namespace threadmap::report {

/// With `refusal`, the report has an "error" too.
std::string as_json(const Outcome& outcome, const std::optional<Refusal>& refusal = {},
                    const std::optional<Trace>& trace = {});
std::string as_json(const Refusal& refusal);
std::string as_json(const std::vector<Grade>& grades);
std::string as_json(const Sweep& sweep, const std::vector<Diagnostic>& warnings);
std::string as_json(const Comparison& comparison, const Outcome& first, const Outcome& second);
std::string as_json(const std::vector<Lesson>& lessons);

} // namespace threadmap::report
