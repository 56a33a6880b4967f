// Marks a class on all cores. Each submission is copied to a folder of its own, where it sees no other, and is marked
// by a process of its own, which may hang or crash.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "work/homework/gradebook.hpp"

#include <functional>

namespace threadmap::homework {

struct ClassSetup {
    Scene assignment;
    RunOptions options;
    u64 seconds_each = 0;
    /// Where each student's files and the gradebook go; empty for none.
    std::string output_folder;
    /// The command that makes a process call mark_one with the three words that follow it.
    std::vector<std::string> command;
};

/// `on_result` is called for one at a time, in order.
std::vector<Result> mark_class(const ClassSetup& setup, const std::vector<Submission>& submissions, Runner& runner,
                               Progress& progress, const std::function<void(const Result&)>& on_result);

/// Keeps its marks so far in `results_folder` and then, if there is an output folder, the student's page.
void mark_one(const ClassSetup& setup, const std::string& file, const std::string& answers_folder,
              const std::string& results_folder, Runner& runner, Progress& progress);

} // namespace threadmap::homework
