// An outcome as text for a terminal, and as the JSON report of docs/command-line.md.
#pragma once

#include "base/diagnostic.hpp"
#include "pipeline/runner.hpp"

#include <string>

namespace threadmap {

std::string text_report(const Outcome& outcome, bool colored);
std::string json_report(const Outcome& outcome);
std::string json_refusal(const Refusal& refusal);

} // namespace threadmap
