#include "work/grade/assignment.hpp"

#include "base/files.hpp"
#include "code/compile/compiler.hpp"
#include "code/source/outline.hpp"
#include "code/syntax/syntax.hpp"
#include "judge/pipeline/contents.hpp"
#include "judge/pipeline/unused_flags.hpp"
#include "work/grade/requirements.hpp"
#include "work/scene/overrides.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace threadmap {
namespace {

Scene at_size(const Scene& scene, const std::vector<Setting>& size, const std::vector<Setting>& expected = {}) {
    return with_flags(scene, {.launch = {.args = size}, .expect = expected});
}

std::string sizes_text(const Scene& scene) {
    const std::vector<Setting> args = job_of(scene).launch.args;
    return args.empty() ? "" : " at " + to_string(args, ", ");
}

std::string what_is_wrong(const Outcome& outcome) {
    const Analysis& analysis = outcome.analysis;
    if (!analysis.has_errors()) return "Not checked: " + uncapitalised(analysis.unchecked.front().what);
    const Finding& first = analysis.findings.front();
    return (first.line > 0 ? capitalised(outcome.plan->line_name(first.line)) + ": " : "") + first.message;
}

void note_refusal(Marks& marks, const Refusal& refusal) {
    const Diagnostic& first = refusal.diagnostics().front();
    marks.problem = first.line > 0 ? fmt::format("Line {}: {}", first.line, first.message) : capitalised(first.message);
    for (const Diagnostic& diagnostic : refusal.diagnostics()) marks.compiler_output += to_string(diagnostic) + "\n";
}

std::string signature_of(const Source& source, const std::string& function) {
    const Outline at(source.text);
    const Declaration* const found = at.function_named(function);
    return found == nullptr ? function : at.text_of(found->begin, found->body);
}

std::vector<std::string> parameter_kinds(const Compiled& code, const Kernel& kernel) {
    std::vector<std::string> kinds;
    for (const Parameter& parameter : kernel.parameters) {
        const debug::Type& type = code.debug.types[parameter.type];
        const bool is_real = type.kind == debug::Type::Kind::Scalar && is_float(type.scalar);
        kinds.emplace_back(type.kind == debug::Type::Kind::Pointer ? "pointer" : (is_real ? "real" : "other"));
    }
    return kinds;
}

std::vector<Renaming> renamings_of_entry(const Job& reference, const Source& attempt) {
    const std::string& name = reference.program.entry;
    const auto wanted = syntax_of(reference.source, reference.compiler), given = syntax_of(attempt, reference.compiler);
    const Node* const model = wanted->function_named(name);
    const Node* const own = given->function_named(name);
    if (model == nullptr) return {};
    if (own == nullptr || own->parameters().size() != model->parameters().size())
        throw Refusal("there is no function like " + signature_of(reference.source, name));
    std::vector<Renaming> renamings;
    for (const Node* const parameter : model->parameters())
        renamings.push_back(
            {{parameter->name, own->parameters()[renamings.size()]->name}, parameter->indirections > 0});
    return renamings;
}

} // namespace

Assignment::Assignment(const Scene& scene, const std::string& folder, Runner& runner, const RunOptions& options,
                       Progress& progress)
    : scene_(scene), runner_(runner), options_(options), progress_(progress), sizes_(scene.sizes) {
    sizes_.insert(sizes_.begin(), std::vector<Setting>());
    const bool has_a_reference = !folder.empty() && scene.job.expect.empty();
    for (std::size_t size = 0; size < sizes_.size(); ++size) {
        expected_.push_back(has_a_reference ? answers_at(size, folder) : std::vector<Setting>());
        blank_.each.push_back({"Right" + sizes_text(at_size(scene, sizes_[size])),
                               scene.course.points / static_cast<double>(sizes_.size())});
    }
    for (const Requirement& requirement : scene.course.requirements)
        blank_.each.push_back({name_of(requirement, job_of(scene).launch.args), requirement.points});
}

std::vector<Setting> Assignment::answers_at(std::size_t size, const std::string& folder) const {
    const std::string list = fmt::format("{}/{}.txt", folder, size);
    const auto file_of = [&](std::size_t array) { return fmt::format("{}/{}-{}.npy", folder, size, array); };
    if (!std::filesystem::exists(list)) {
        const Scene reference = at_size(scene_, sizes_[size]);
        if (trim(job_of(reference).source.text).empty())
            throw Refusal("the assignment has nothing to compare with", "Give it a [source], or [check.expect].");
        RunOptions options = options_;
        options.depth = Depth::Errors;
        Job job = job_of(reference);
        job.deny.clear(); // a reference may be plain, so that it gives no solution away
        const Outcome outcome = runner_.run(job, options, progress_);
        for (const Setting& arg : sizes_[size]) require_used(outcome, arg.name, "the scene's sizes");
        if (outcome.analysis.status() != CheckStatus::Passed)
            throw Refusal(
                fmt::format("the reference is not right{}. {}", sizes_text(reference), what_is_wrong(outcome)));
        const Plan& plan = *outcome.plan;
        std::vector<std::string> names = scene_.course.outputs;
        for (std::size_t i = 0; i < plan.arrays.size() && scene_.course.outputs.empty(); ++i)
            if (plan.arrays[i].space == Space::Global && outcome.record->arrays[i].writes->totals.touched > 0)
                names.push_back(plan.arrays[i].name);
        for (std::size_t i = 0; i < names.size(); ++i)
            write_file(file_of(i), to_npy(final_cells(plan, *outcome.record, array_named(plan, names[i], "outputs"))));
        write_file(list, join(names, ","));
    }
    std::vector<Setting> expected;
    for (const std::string& name : split_list(read_text_file(list)))
        expected.push_back({name, file_of(expected.size())});
    return expected;
}

std::vector<Renaming> Assignment::fit_to_its_code(Scene& attempt) const {
    const Job reference = job_of(scene_);
    if (!reference.program.entry.empty()) return renamings_of_entry(reference, attempt.job.source);
    if (reference.launch.grid.empty() || reference.launch.kernel.contains('<')) return {};
    const auto code = runner_.compiler().compile({attempt.job.source, reference.compiler}, progress_);
    if (trim(reference.source.text).empty()) {
        if (code->kernels.size() == 1) attempt.job.launch.kernel.clear();
        return {};
    }
    const Outcome model = runner_.prepare(reference, options_, progress_);
    const Compiled& model_code = *model.plan->code;
    const Kernel& wanted = model_code.kernels[model.plan->launches.front().kernel];
    std::vector<std::string> fitting;
    for (const Kernel& kernel : code->kernels)
        if (parameter_kinds(*code, kernel) == parameter_kinds(model_code, wanted)) fitting.push_back(kernel.name);
    if (fitting.empty()) throw Refusal("there is no kernel like " + signature_of(reference.source, wanted.name));
    if (fitting.size() > 1 && !std::ranges::contains(fitting, wanted.name))
        throw Refusal(
            fmt::format("any of the kernels {} could be meant; call one {}", join(fitting, ", "), wanted.name));
    attempt.job.launch.kernel = fitting.size() == 1 ? fitting.front() : wanted.name;
    return positions_of(model_code, wanted);
}

Marking Assignment::mark(const Source& source, const OnMark& on_mark) const {
    Scene attempt = scene_;
    attempt.job = job_of(scene_);
    attempt.formula.reset();
    attempt.job.source = source;
    try {
        const std::vector<Renaming> renamings = fit_to_its_code(attempt);
        return mark(attempt, renamings, on_mark);
    } catch (const Refusal& refusal) {
        Marking marking{blank_};
        note_refusal(marking.marks, refusal);
        return marking;
    }
}

Marking Assignment::mark(const Scene& attempt) const {
    return mark(attempt, {}, {});
}

Marking Assignment::mark(const Scene& attempt, const std::vector<Renaming>& renamings, const OnMark& on_mark) const {
    const std::vector<Requirement>& requirements = scene_.course.requirements;
    Marking marking{blank_};
    std::vector<Mark>& marks = marking.marks.each;
    std::optional<Outcome> first;
    try {
        for (std::size_t size = 0; size < sizes_.size(); ++size) {
            RunOptions options = options_;
            options.depth = size == 0 && !requirements.empty() ? Depth::Full : Depth::Errors;
            const Scene scene = with_parameters_renamed(at_size(attempt, sizes_[size], expected_[size]), renamings);
            const Outcome outcome = runner_.run(job_of(scene), options, progress_);
            marks[size].is_met = outcome.analysis.status() == CheckStatus::Passed;
            marks[size].detail = marks[size].is_met ? outcome.analysis.verdict + "." : what_is_wrong(outcome);
            if (!marks[size].is_met && !marking.failure) marking.failure = outcome;
            for (std::size_t i = 0; i < requirements.size() && size == 0; ++i) {
                Requirement own = requirements[i];
                own.deny = with_parameters_renamed({.job = {.deny = {own.deny}}}, renamings).job.deny.front();
                const Judgement judged = marks[0].is_met ? judge(own, job_of(attempt).launch.args, outcome, progress_)
                                                         : Judgement{false, "It counts only if the result is right."};
                marks[sizes_.size() + i].is_met = judged.is_met;
                marks[sizes_.size() + i].detail = judged.detail;
            }
            if (size == 0) first = outcome;
            if (on_mark) on_mark(marking.marks);
        }
    } catch (const Refusal& refusal) {
        note_refusal(marking.marks, refusal);
    }
    if (!marking.failure && !marking.marks.are_all_met()) marking.failure = first;
    return marking;
}

} // namespace threadmap
