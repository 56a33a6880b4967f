// One file that any browser opens offline. Every run that it can show is recorded here; the page computes none.
#pragma once

#include "work/grade/assignment.hpp"

namespace threadmap::handout {

/// Where a page stands in a site: the names of files, each empty if there is none.
struct Links {
    std::string contents;
    std::string previous;
    std::string next;
};

/// Its steps, or else its variants and its task's code, become tabs. Throws a Refusal for a run that is too large, with
/// a size that is not.
std::string web_page(const Scene& scene, Runner& runner, const RunOptions& options, Progress& progress,
                     const Links& links = {});

/// A student's marks, with the picture of the first run that failed.
std::string feedback_page(const Scene& assignment, const Marking& marking, Runner& runner, Progress& progress);

} // namespace threadmap::handout
