#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "work/report/json.hpp"
#include "work/report/text.hpp"

#include "judge/pipeline/unused_flags.hpp"
#include <algorithm>

namespace threadmap::cli {

Status sweep(const Arguments& arguments) {
    std::vector<Variation> variations(arguments.variations.size());
    std::ranges::transform(arguments.variations, variations.begin(), variation_from);
    Job job = job_of(scene_from(arguments.inputs.front(), arguments));
    // A size that is varied needs no --arg as well. Without a grid, the sizes are those of a program's main.
    for (const Variation& variation : variations)
        if (!job.launch.grid.empty() && find_setting(job.launch.args, variation.name) == nullptr &&
            find_setting(job.compiler.defines, variation.name) == nullptr)
            job.launch.args.insert(job.launch.args.begin(), {variation.name, std::to_string(variation.values.back())});

    Terminal terminal;
    Runner runner;
    RunOptions options = arguments.run;
    options.expects_other_sizes = true;
    options.depth = std::min(options.depth, Depth::Errors);
    Outcome start = runner.prepare(job, options, terminal.progress());
    for (const Variation& variation : variations) require_used(start, variation.name, "--vary " + variation.name);
    account_for_flags(start, arguments, terminal);
    if (variations.empty()) variations = awkward_variations(start);
    if (variations.empty())
        throw Refusal("this launch has no size to vary",
                      "Name one with --arg n=100, and use it in --grid and --array.");

    const Sweep result = threadmap::sweep(start, variations, runner, options, terminal.progress(), {});
    const auto refused = [](const Trial& trial) { return trial.result == Trial::Result::Refused; };
    if (!result.trials.empty() && std::ranges::all_of(result.trials, refused))
        throw Refusal("none of the sizes could be run: " + result.trials.front().verdict);
    terminal.print(arguments.json ? report::as_json(result, start.warnings) : report::as_text(result, ink_for(stdout)));
    return result.smallest_failure ? Status::Failed : Status::Passed;
}

} // namespace threadmap::cli
