// A fix, as a person reads it and as `patch` applies it.
#pragma once

#include "judge/pipeline/job.hpp"

namespace threadmap {

/// A unified diff, with no context, of the source's file as it is on disk; then of the launch flags.
std::string diff_between(const Job& before, const Job& after);

/// One edit that turns one text into the other.
TextEdit edit_between(std::string_view before, std::string_view after);

struct DiffLine {
    char mark = ' ';
    std::string text;

    bool operator==(const DiffLine&) const = default;
};
/// For a narrow panel: with no headers and no indentation. A line that is only indented anew stands once, unmarked.
std::vector<DiffLine> lines_to_show(std::string_view diff);

} // namespace threadmap
