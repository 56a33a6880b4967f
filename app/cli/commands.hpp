// The commands. Each prints its own result, and throws a Refusal for an input that it cannot run.
#pragma once

#include "cli/arguments.hpp"
#include "cli/terminal.hpp"
#include "judge/trace/trace.hpp"
#include "work/scene/scene.hpp"

namespace threadmap::cli {

enum class Status : u8 { Passed = 0, Failed = 1, Refused = 2, Interrupted = 130 };

/// The input, with the command line's flags laid over it.
Scene scene_from(const std::string& input, const Arguments& arguments);

/// The outcome's warnings and the command line's own, which the outcome then holds too. Throws a Refusal for an --arg
/// that looks misspelt, as the run would pass at a size that was not meant.
void account_for_flags(Outcome& outcome, const Arguments& arguments, Terminal& terminal);

/// With the view's flags laid over it.
View view_from(View view, const Arguments& arguments);

/// What `check` has to say of one input.
struct CheckReport {
    Outcome own;     ///< at the scene's own sizes
    Outcome outcome; ///< the one that is told
    std::optional<Refusal> too_partial;
    std::optional<Trace> trace;

    std::string json() const;
    std::string text(report::Ink ink) const;
};
CheckReport check_scene(const Scene& scene, const Arguments& arguments, Runner& runner, Terminal& terminal);

Status open_window(const Arguments& arguments);
Status check(const Arguments& arguments);
Status render(const Arguments& arguments);
Status sweep(const Arguments& arguments);
Status diff(const Arguments& arguments);
Status grade(const Arguments& arguments);
Status site(const Arguments& arguments);
Status list_lessons(const Arguments& arguments);
Status doctor(const Arguments& arguments);
Status serve();

} // namespace threadmap::cli
