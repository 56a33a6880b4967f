#include "work/grade/grade.hpp"

#include "base/files.hpp"
#include "judge/diagnose/diagnose.hpp"
#include "work/grade/by_position.hpp"
#include "work/scene/overrides.hpp"

#include "code/compile/compiler.hpp"
#include "judge/pipeline/unused_flags.hpp"
#include <fmt/format.h>

namespace threadmap {
namespace {

/// "At n=33: ", with positions put back into the student's own names.
std::string at_sizes(std::vector<Setting> sizes, const Plan& plan) {
    if (sizes.empty() || plan.launches.empty()) return {};
    const std::vector<Parameter>& parameters = plan.code->kernels[plan.launches.front().kernel].parameters;
    for (Setting& size : sizes)
        for (std::size_t i = 0; i < parameters.size(); ++i)
            if (size.name == fmt::format("#{}", i + 1)) size.name = parameters[i].name;
    return "At " + to_string(sizes, ", ") + ": ";
}

std::string first_cause(const Analysis& analysis) {
    for (const Finding& finding : analysis.findings)
        if (finding.is_error() && !finding.cause.empty()) return " [" + finding.cause + "]";
    return {};
}

} // namespace

Outcome check(const Job& job, Runner& runner, const RunOptions& options, Progress& progress,
              const OnVerdict& on_verdict) {
    Outcome outcome = runner.run(job, options, progress);
    if (on_verdict) on_verdict(outcome.analysis);
    if (options.depth != Depth::Map) diagnose(outcome, runner, progress);
    return outcome;
}

std::optional<Refusal> strict_refusal(const Analysis& analysis) {
    if (analysis.status() != CheckStatus::Incomplete && !analysis.is_sampled()) return std::nullopt;
    std::vector<Diagnostic> parts;
    parts.reserve(analysis.unchecked.size());
    for (const Unchecked& part : analysis.unchecked)
        parts.push_back({.message = "--strict: not checked: " + uncapitalised(part.what), .hint = part.how});
    return Refusal(parts);
}

CheckedScene check_at_all_sizes(const Scene& scene, Runner& runner, const RunOptions& options, Progress& progress,
                                const OnVerdict& on_verdict) {
    const Outcome own = check(job_of(scene), runner, options, progress, on_verdict);
    CheckedScene checked{own, own};
    for (const std::vector<Setting>& sizes : scene.sizes) {
        if (checked.telling.analysis.has_errors()) break;
        const Outcome outcome =
            check(job_of(with_flags(scene, {.launch = {.args = sizes}})), runner, options, progress);
        for (const Setting& size : sizes) require_used(outcome, size.name, "the scene's sizes");
        if (outcome.analysis.status() > checked.telling.analysis.status())
            checked = {own, outcome, at_sizes(sizes, *outcome.plan)};
    }
    return checked;
}

Scene task_of(const Scene& scene, Runner& runner, const RunOptions& options, Progress& progress) {
    Scene task = scene;
    task.job = job_of(scene);
    task.formula.reset();
    if (task.job.source.text.empty()) return task;
    const Outcome model = runner.prepare(task.job, options, progress);
    if (model.followed_main || model.plan->launches.empty()) return task;
    const Compiled& code = *model.plan->code;
    return with_parameters_renamed(task, positions_of(code, code.kernels[model.plan->launches.front().kernel]));
}

Scene submission(Scene task, const std::string& file, Runner& runner, Progress& progress) {
    Job& job = task.job;
    job.source = {file, read_text_file(file)};
    // Students rename kernels too. A template needs its name, for the arguments.
    if (!job.launch.kernel.empty() && !job.launch.kernel.contains('<') &&
        runner.compiler().compile({job.source, job.compiler}, progress)->kernels.size() == 1)
        job.launch.kernel.clear();
    return task;
}

Grade grade(const std::string& input, const std::function<Scene()>& open, bool strict, Runner& runner,
            const RunOptions& options, Progress& progress) {
    try {
        const Scene scene = open();
        const CheckedScene checked = check_at_all_sizes(scene, runner, options, progress);
        const Analysis& analysis = checked.telling.analysis;
        if (const std::optional<Refusal> refusal = strict ? strict_refusal(analysis) : std::nullopt)
            throw Refusal(*refusal);
        std::string summary = checked.at_sizes + analysis.verdict + first_cause(analysis);
        if (!analysis.has_errors() && !scene.sizes.empty())
            summary += fmt::format(" ({} tried)", counted(scene.sizes.size() + 1, "size"));
        return {input, analysis.has_errors() ? Grade::Result::Failed : Grade::Result::Passed, summary, checked.telling};
    } catch (const Refusal& refusal) {
        const Diagnostic& first = refusal.diagnostics().front();
        const std::string place = first.line > 0 ? fmt::format("line {}: ", first.line) : "";
        return {.input = input, .result = Grade::Result::Refused, .summary = place + first.message, .refusal = refusal};
    }
}

} // namespace threadmap
