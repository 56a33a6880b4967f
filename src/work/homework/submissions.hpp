// Who handed in what, in a folder as a course system unpacks it.
#pragma once

#include "work/scene/scene.hpp"

namespace threadmap::homework {

struct Submission {
    std::string student; ///< the name of the file without its ending, or of the folder; no two are alike
    std::string path;    ///< of the file to mark; empty if there is a problem
    std::string folder;  ///< the student's own, whose headers the file may use; empty if there is none
    std::string problem;
};

/// A file is one submission. In a folder, so is each file and each folder, which is searched for the one that holds
/// the work. Links and hidden files are passed over. Throws a Refusal if there is no submission at all.
std::vector<Submission> find_submissions(const std::vector<std::string>& paths, const Scene& assignment);

/// In a folder and all under it, sorted.
std::vector<std::string> headers_in(const std::string& folder);

} // namespace threadmap::homework
