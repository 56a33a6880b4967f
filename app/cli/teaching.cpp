// The commands `grade` and `site`.
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "draw/render/headless_gl.hpp"
#include "work/handout/site.hpp"
#include "work/homework/class_marking.hpp"
#include "work/scene/changes.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace threadmap::cli {
namespace {

namespace fs = std::filesystem;

void require_a_folder(const std::string& output, std::span<const std::string> inputs) {
    if (fs::exists(output) && !fs::is_directory(output))
        throw Refusal(fmt::format("-o takes a folder, and '{}' is a file", output));
    const fs::path whole = fs::weakly_canonical(whole_path(output));
    for (const std::string& input : inputs)
        if (fs::is_directory(input) && !whole.lexically_relative(fs::canonical(input)).string().starts_with(".."))
            throw Refusal(fmt::format("-o lies in '{}', where it would be taken for a submission", input),
                          "Give a folder beside it.");
}

homework::ClassSetup setup_from(const Arguments& arguments) {
    const std::string& input = arguments.inputs.front();
    if (!names_a_scene(input))
        throw Refusal(fmt::format("'{}' is no assignment", input),
                      "The first input is a .toml scene or a lesson's name.");
    homework::ClassSetup setup{with_task_solved(open_input(input)), arguments.run, arguments.seconds_each,
                               arguments.output};
    // Small runs are quicker there, and many processes at once would crowd a GPU.
    const bool is_on_the_gpu = arguments.run.backend == BackendChoice::Cuda;
    setup.options.backend = is_on_the_gpu ? BackendChoice::Cuda : BackendChoice::Cpu;
    setup.command = {"/proc/self/exe", "grade", "--mark-one", "--backend", is_on_the_gpu ? "cuda" : "cpu"};
    if (arguments.run.is_unconfined) setup.command.emplace_back("--unconfined");
    if (!arguments.output.empty()) setup.command.insert(setup.command.end(), {"-o", whole_path(arguments.output)});
    setup.command.push_back(has_ending(input, ".toml") ? whole_path(input) : input);
    return setup;
}

std::string text_of(const homework::Result& result, bool in_full, report::Ink ink) {
    const Marks& marks = result.marks;
    const std::string score = fmt::format("{:>11}", homework::score_text(marks));
    const auto one_line = [](const std::string& text) { return printable(replace_all(text, "\n", " ")); };
    std::string text = fmt::format("{}  {}", marks.are_all_met() ? ink.good(score) : ink.bad(score),
                                   ink.strong(result.submission.student));
    if (!in_full) return text + (marks.are_all_met() ? "" : "  " + one_line(marks.summary())) + "\n";
    for (const Mark& mark : marks.each)
        text += fmt::format("\n  {} {}{}", mark.is_met ? ink.good("✓") : ink.bad("✗"), one_line(mark.name),
                            mark.detail.empty() ? "" : ink.dim("  " + mark.detail));
    return text + "\n" +
           printable(marks.compiler_output.empty() && !marks.problem.empty() ? marks.problem + "\n"
                                                                             : marks.compiler_output);
}

} // namespace

Status grade(const Arguments& arguments) {
    const std::vector<std::string>& inputs = arguments.inputs;
    const homework::ClassSetup setup = setup_from(arguments);
    Terminal terminal;
    Runner runner;
    if (arguments.marks_one) {
        homework::mark_one(setup, inputs.at(1), inputs.at(2), inputs.at(3), runner, terminal.progress());
        return Status::Passed;
    }
    if (inputs.size() < 2) throw Refusal("grade needs a file or a folder to mark", "See `threadmap grade --help`.");
    const std::vector<std::string> paths(inputs.begin() + 1, inputs.end());
    if (!arguments.output.empty()) require_a_folder(arguments.output, paths);
    const std::vector<homework::Submission> submissions = homework::find_submissions(paths, setup.assignment);
    const std::vector<homework::Result> results =
        homework::mark_class(setup, submissions, runner, terminal.progress(), [&](const homework::Result& result) {
            if (!arguments.json) terminal.print(text_of(result, submissions.size() == 1, ink_for(stdout)));
        });
    const auto right = std::ranges::count_if(results, &Marks::are_all_met, &homework::Result::marks);
    if (arguments.json)
        terminal.print(homework::as_json(results));
    else if (results.size() > 1)
        terminal.print(fmt::format("{} of {} meet everything\n", right, counted(results.size(), "submission")));
    return right == std::ssize(results) ? Status::Passed : Status::Failed;
}

Status site(const Arguments& arguments) {
    require_a_folder(arguments.output, {});
    std::vector<Lesson> all = arguments.inputs.empty() ? lessons() : handout::lessons_in(arguments.inputs.front());
    for (Lesson& lesson : all) lesson.scene.view = view_from(lesson.scene.view, arguments);
    const std::string usual_title = arguments.inputs.empty() ? "A first course in CUDA" : "Lessons";
    Terminal terminal;
    const render::HeadlessGl gl;
    Runner runner(gl.for_engine());
    handout::write_site(all, arguments.site_title.empty() ? usual_title : arguments.site_title, arguments.output,
                        runner, arguments.run, terminal.progress());
    terminal.print(fmt::format("Wrote {}. Open {}\n", counted(all.size(), "lesson"),
                               printable((fs::path(arguments.output) / "index.html").string())));
    return Status::Passed;
}

} // namespace threadmap::cli
