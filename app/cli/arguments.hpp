// The command line, parsed. docs/command-line.md describes it, and it is a contract.
#pragma once

#include "judge/diagnose/sweep.hpp"
#include "judge/pipeline/runner.hpp"

#include <optional>
#include <string>
#include <vector>

namespace threadmap::cli {

enum class Command : u8 { Window, Check, Run, Render, Sweep, Diff, Lessons, Doctor, Grade, Site, Serve };

struct Arguments {
    Command command = Command::Window;
    std::vector<std::string> inputs; ///< for Command::Run, the path of the program
    Job flags;                       ///< to lay over each input
    std::optional<double> tolerance;
    RunOptions run;
    bool json = false;

    bool strict = false;
    std::vector<Setting> dumps;
    std::string junit;
    std::string trace;

    std::string output;
    std::string size;
    std::string animate;
    std::vector<Setting> view; ///< by the keys of view_settings()

    u64 slide = 0; ///< a step of a lecture, from 1

    std::vector<Setting> variations;

    std::string site_title;
    u64 seconds_each = 60;
    bool marks_one = false; ///< it is one of the processes that `grade` starts

    /// About flags that undo one another, or that the command has no use for.
    std::vector<Diagnostic> warnings;
};

/// Unset if it printed the help or the version. Throws a Refusal for a mistake.
std::optional<Arguments> parse_arguments(int argc, char** argv);

/// An input and the flags of `check`, with those of a view among them.
Arguments parse_served_arguments(const std::vector<std::string>& words);

/// Known without parsing, since a bad command line is reported as JSON too.
bool asks_for_json(int argc, char** argv);

} // namespace threadmap::cli
