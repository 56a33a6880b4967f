#include "cli/commands.hpp"

#include "cli/outputs.hpp"
#include "cli/terminal.hpp"
#include "judge/pipeline/unused_flags.hpp"
#include "window/window.hpp"
#include "work/report/json.hpp"
#include "work/report/text.hpp"
#include "work/scene/overrides.hpp"
#include "work/scene/scene_text.hpp"

namespace threadmap::cli {

namespace {

/// About the command line, and about the scene that it names. A scene that cannot be read is refused elsewhere.
std::vector<Diagnostic> warnings_of(const Arguments& arguments) {
    std::vector<Diagnostic> warnings = arguments.warnings;
    for (const std::string& input : arguments.inputs) {
        try {
            std::ranges::move(warnings_about(input), std::back_inserter(warnings));
        } catch (const Refusal&) {
            continue;
        }
    }
    return warnings;
}

} // namespace

Scene scene_from(const std::string& input, const Arguments& arguments) {
    Scene scene =
        with_flags(arguments.command == Command::Run ? Scene{} : open_input(input, arguments.flags), arguments.flags);
    scene.job.tolerance = arguments.tolerance.value_or(scene.job.tolerance);
    require_harmless_outputs(arguments, scene.job);
    return scene;
}

void account_for_flags(Outcome& outcome, const Arguments& arguments, Terminal& terminal) {
    const std::vector<Setting>& given = arguments.flags.launch.args;
    const std::vector<std::string> sizes =
        outcome.unused_args.empty() ? std::vector<std::string>() : sizes_in_use(outcome);
    for (const Setting& arg : given)
        for (const std::string& size : sizes)
            if (looks_misspelt(arg.name, size) && find_setting(given, size) == nullptr)
                require_used(outcome, arg.name, "--arg " + arg.name);
    const std::vector<Diagnostic> own = warnings_of(arguments);
    outcome.warnings.insert(outcome.warnings.begin(), own.begin(), own.end());
    if (arguments.tolerance && outcome.job.expect.empty())
        outcome.warnings.push_back({.message = "--tolerance has no effect without --expect", .is_warning = true});
    terminal.warn(outcome.warnings);
}

View view_from(View view, const Arguments& arguments) {
    for (const auto& [key, value] : arguments.view) {
        try {
            set_view_setting(view, key, value);
        } catch (const Refusal& refusal) {
            throw Refusal("--" + replace_all(key, "_", "-") + ": " + refusal.diagnostics().front().message,
                          refusal.diagnostics().front().hint);
        }
    }
    return view;
}

Status open_window(const Arguments& arguments) {
    window::Start start{.run = arguments.run};
    if (!arguments.inputs.empty()) {
        start.input = arguments.inputs.front();
        const bool needs_a_choice =
            arguments.flags == Job{} && holds_embedded_code(start.input) && embedded_code_in(start.input).size() > 1;
        if (needs_a_choice)
            start.pieces = embedded_code_in(std::exchange(start.input, {}));
        else
            start.scene = scene_from(start.input, arguments);
    } else if (arguments.flags != Job{} || arguments.tolerance) {
        throw Refusal("launch flags need a file, a scene or a lesson to apply to", "See `threadmap --help`.");
    }
    Terminal().warn(warnings_of(arguments));
    window::run(start);
    return Status::Passed;
}

Status diff(const Arguments& arguments) {
    Terminal terminal;
    Runner runner;
    const auto run = [&](const std::string& input) {
        Outcome outcome = runner.run(job_of(scene_from(input, arguments)), arguments.run, terminal.progress());
        account_for_flags(outcome, arguments, terminal);
        return outcome;
    };
    const Outcome first = run(arguments.inputs[0]);
    const Outcome second = run(arguments.inputs[1]);
    const Comparison comparison = compare(first, second);
    terminal.print(arguments.json ? report::as_json(comparison, first, second)
                                  : report::as_text(comparison, ink_for(stdout)));
    return comparison.same ? Status::Passed : Status::Failed;
}

Status list_lessons(const Arguments& arguments) {
    Terminal terminal;
    terminal.warn(arguments.warnings);
    terminal.print(arguments.json ? report::as_json(lessons()) : report::as_text(lessons(), ink_for(stdout)));
    return Status::Passed;
}

} // namespace threadmap::cli
