// Where a line of a result lies. A program may have several sources.
#pragma once

#include "judge/pipeline/runner.hpp"

#include <filesystem>

namespace threadmap::report {

/// line_within() gives the line's number there.
inline const Source& source_at(const Outcome& outcome, int line) {
    return line < lines_a_source ? outcome.job.source : outcome.plan->source_of(line);
}

/// For a table: "12" in the main source, "kernels.cu:12" in another, and "-" if it is not known.
inline std::string short_place(const Outcome& outcome, int line) {
    if (line_within(line) == 0) return "-";
    std::string number = std::to_string(line_within(line));
    if (line < lines_a_source) return number;
    return std::filesystem::path(source_at(outcome, line).path).filename().string() + ":" + number;
}

} // namespace threadmap::report
