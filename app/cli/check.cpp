#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "code/syntax/size_constants.hpp"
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

std::string advice_on_sizes(const Job& job) {
    if (!job.launch.args.empty()) return {};
    const auto syntax = syntax_of(job.source, job.compiler);
    const std::string way = syntax->function_named("main") == nullptr ? "" : way_to_shrink(*syntax);
    return way.empty() ? way : way + "--arg changes a size.";
}

Status check_one(const Arguments& arguments, Runner& runner, Terminal& terminal) {
    const CheckReport report =
        check_scene(scene_from(arguments.inputs.front(), arguments), arguments, runner, terminal);
    terminal.print(arguments.json ? report.json() : report.text(ink_for(stdout)));
    if (report.too_partial && !arguments.json) throw Refusal(*report.too_partial);
    if (report.too_partial) return Status::Refused;
    return report.outcome.analysis.has_errors() ? Status::Failed : Status::Passed;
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

std::string CheckReport::json() const {
    return report::as_json(outcome, too_partial, trace);
}

std::string CheckReport::text(report::Ink ink) const {
    return report::as_text(outcome, ink) + (trace ? "\n" + printable(trace_text(*outcome.plan, *trace)) + "\n" : "");
}

CheckReport check_scene(const Scene& scene, const Arguments& arguments, Runner& runner, Terminal& terminal) {
    terminal.advise_if_slow([job = scene.job] { return advice_on_sizes(job); });
    const CheckedScene checked =
        check_at_all_sizes(scene, runner, arguments.run, terminal.progress(), [&](const Analysis& analysis) {
            terminal.advise_if_slow({}); // what is left is the search, which shrinks a run by itself
            if (analysis.has_errors()) terminal.announce(analysis.verdict);
        });
    CheckReport report{checked.own, checked.telling};
    Outcome& outcome = report.outcome;
    outcome.analysis.verdict.insert(0, checked.at_sizes);
    account_for_flags(outcome, arguments, terminal);
    for (const auto& [what, file] : arguments.dumps)
        write_file(file, to_npy(dump_of(*checked.own.plan, *checked.own.record, what)));
    if (arguments.strict) report.too_partial = strict_refusal(outcome.analysis);
    if (!arguments.trace.empty()) {
        const Plan& plan = *outcome.plan;
        const CellRef cell = cell_named(plan, arguments.trace, "--trace");
        terminal.progress().begin("Tracing");
        report.trace = trace_of(plan, *outcome.record, cell, first_user_of(plan, *outcome.record, cell.array),
                                terminal.progress());
    }
    return report;
}

Status check(const Arguments& arguments) {
    require_harmless_outputs(arguments);
    Terminal terminal;
    Runner runner;
    const bool is_one = arguments.inputs.size() == 1 && arguments.junit.empty();
    return is_one ? check_one(arguments, runner, terminal) : check_many(arguments, runner, terminal);
}

} // namespace threadmap::cli
