#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "judge/pipeline/contents.hpp"
#include "work/grade/grade.hpp"
#include "work/report/json.hpp"
#include "work/report/junit.hpp"
#include "work/report/text.hpp"

#include "cli/outputs.hpp"
#include "judge/analysis/excerpt.hpp"
#include <algorithm>

namespace threadmap::cli {
namespace {

Status check_one(const Arguments& arguments, Runner& runner, Terminal& terminal) {
    const CheckedScene checked = check_at_all_sizes(scene_from(arguments.inputs.front(), arguments), runner,
                                                    arguments.run, terminal.progress(), [&](const Analysis& analysis) {
                                                        if (analysis.has_errors()) terminal.announce(analysis.verdict);
                                                    });
    Outcome outcome = checked.telling;
    outcome.analysis.verdict.insert(0, checked.at_sizes);
    account_for_flags(outcome, arguments, terminal);
    const Plan& plan = *checked.own.plan;
    for (const auto& [array, file] : arguments.dumps)
        write_file(file, to_npy(final_cells(plan, *checked.own.record, array_named(plan, array, "--dump"))));

    const std::optional<Refusal> too_partial = arguments.strict ? strict_refusal(outcome.analysis) : std::nullopt;
    std::optional<Trace> trace;
    if (!arguments.trace.empty()) {
        const Plan& reported = *outcome.plan;
        const CellRef cell = cell_named(reported, arguments.trace, "--trace");
        terminal.progress().begin("Tracing");
        trace = trace_of(reported, *outcome.record, cell, first_user_of(reported, *outcome.record, cell.array),
                         terminal.progress());
    }
    terminal.print(arguments.json ? report::as_json(outcome, too_partial, trace)
                                  : report::as_text(outcome, ink_for(stdout)) +
                                        (trace ? "\n" + printable(trace_text(*outcome.plan, *trace)) + "\n" : ""));
    if (too_partial && !arguments.json) throw Refusal(*too_partial);
    if (too_partial) return Status::Refused;
    return outcome.analysis.has_errors() ? Status::Failed : Status::Passed;
}

Status check_many(const Arguments& arguments, Runner& runner, Terminal& terminal) {
    if (!arguments.dumps.empty()) throw Refusal("--dump takes one input, and no --junit");
    if (!arguments.trace.empty()) throw Refusal("--trace takes one input, and no --junit");
    Progress& progress = terminal.progress();
    std::vector<std::string> inputs = arguments.inputs;
    std::string suite = "threadmap";
    std::optional<Scene> task;
    if (inputs.size() > 1 && std::ranges::count_if(inputs, names_a_scene) == 1) {
        const auto scene = std::ranges::find_if(inputs, names_a_scene);
        suite = *scene;
        task = task_of(scene_from(*scene, arguments), runner, arguments.run, progress);
        inputs.erase(scene);
    }

    std::vector<Grade> grades;
    for (const std::string& input : inputs) {
        const auto open = [&] {
            return task ? submission(*task, input, runner, progress) : scene_from(input, arguments);
        };
        grades.push_back(threadmap::grade(input, open, arguments.strict, runner, arguments.run, progress));
        if (grades.back().outcome) account_for_flags(*grades.back().outcome, arguments, terminal);
        if (!arguments.json) terminal.print(report::as_text(grades.back(), ink_for(stdout)));
    }
    if (!arguments.junit.empty()) write_file(arguments.junit, report::as_junit(grades, suite));
    terminal.print(arguments.json ? report::as_json(grades) : report::as_text(grades, ink_for(stdout)));
    return static_cast<Status>(std::ranges::max_element(grades, {}, &Grade::result)->result);
}

} // namespace

Status check(const Arguments& arguments) {
    require_harmless_outputs(arguments);
    Terminal terminal;
    Runner runner;
    const bool is_one = arguments.inputs.size() == 1 && arguments.junit.empty();
    return is_one ? check_one(arguments, runner, terminal) : check_many(arguments, runner, terminal);
}

} // namespace threadmap::cli
