#include "work/homework/class_marking.hpp"

#include "base/files.hpp"
#include "confine/scratch.hpp"
#include "judge/diagnose/diagnose.hpp"
#include "work/grade/assignment.hpp"
#include "work/handout/web_page.hpp"

#include <fmt/format.h>
#include <reproc++/reproc.hpp>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <filesystem>
#include <future>

namespace threadmap::homework {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* marks_name = "/marks.json";
constexpr const char* page_name = "/feedback.html";
/// A cause is a help and earns nothing, so it may not hold the class up.
constexpr auto time_for_a_cause = 2s;
constexpr std::size_t longest_folder_name = 120;

std::string folder_name_of(const Submission& submission, std::size_t number) {
    std::string name = submission.student;
    std::ranges::replace_if(name, [](char c) { return std::string_view("/\\:*?\"<>|\n").contains(c); }, '_');
    if (name == submission.student && name.size() <= longest_folder_name && !name.starts_with('.') && !name.empty())
        return name;
    return valid_utf8(fmt::format("{} {}", number + 1, name.substr(0, longest_folder_name)));
}

/// Returns its path there.
std::string copy_into(const confine::Scratch& scratch, const Submission& submission) {
    const fs::path root =
        submission.folder.empty() ? fs::path(submission.path).parent_path() : fs::path(submission.folder);
    const auto copy = [&](const fs::path& file) {
        const fs::path name = root.empty() ? file : file.lexically_relative(root);
        scratch.write("work/" + name.string(), read_file(file, max_text_file_bytes));
        return (name.string().starts_with('-') ? "./" : "") + name.string();
    };
    if (!submission.folder.empty()) std::ranges::for_each(headers_in(submission.folder), copy);
    return copy(submission.path);
}

/// Returns why it did not come to its end, if it did not.
std::string run_to_its_end(const std::vector<std::string>& words, const std::string& folder, u64 seconds,
                           const Progress& progress) {
    reproc::options options;
    options.redirect.discard = true;
    options.working_directory = folder.c_str();
    options.stop.first = {reproc::stop::kill, reproc::infinite};
    reproc::process process;
    if (const std::error_code error = process.start(words, options))
        throw std::system_error(error, "cannot start a process to mark with");
    for (const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
         std::chrono::steady_clock::now() < end;) {
        progress.throw_if_cancelled();
        if (const auto [status, error] = process.wait(reproc::milliseconds(100)); !error)
            return status == 0 ? "" : fmt::format("The process that marked it ended with status {}.", status);
    }
    return fmt::format("It did not end within {} s.", seconds);
}

struct Marked {
    Result result;
    std::string page;
};

Marked marked(const ClassSetup& setup, const Submission& submission, const Marks& blank, const std::string& answers,
              const Progress& progress) {
    Marked done{{submission, blank}};
    Marks& marks = done.result.marks;
    marks.problem = submission.problem;
    if (!marks.problem.empty()) return done;
    try {
        const confine::Scratch scratch;
        std::vector<std::string> words = setup.command;
        words.insert(words.end(), {copy_into(scratch, submission), answers, scratch.path()});
        const std::string why_unfinished =
            run_to_its_end(words, scratch.path() + "/work", setup.seconds_each, progress);
        if (const std::string file = scratch.path() + marks_name; fs::exists(file))
            marks = unpacked(read_file(file, max_own_file_bytes));
        if (marks.problem.empty() && std::ranges::contains(marks.each, "", &Mark::detail))
            marks.problem = why_unfinished;
        if (const std::string file = scratch.path() + page_name; fs::exists(file))
            done.page = read_file(file, max_own_file_bytes);
    } catch (const Refusal& refusal) {
        marks.problem = capitalised(refusal.diagnostics().front().message);
    }
    return done;
}

void write_files_of(const Marked& done, const ClassSetup& setup, const std::string& folder, Runner& runner,
                    Progress& progress) {
    fs::create_directories(folder);
    write_file(folder + "/results.json", for_gradescope(done.result.marks));
    write_file(folder + page_name, done.page.empty()
                                       ? handout::feedback_page(setup.assignment, {done.result.marks}, runner, progress)
                                       : done.page);
}

void look_for_a_cause(Outcome& outcome, Runner& runner, const Progress& progress) {
    Progress limited(&progress);
    Outcome diagnosed = outcome;
    std::future<void> search = std::async(std::launch::async, [&] { diagnose(diagnosed, runner, limited); });
    if (search.wait_for(time_for_a_cause) != std::future_status::ready) return limited.cancel();
    search.get();
    outcome = diagnosed;
}

} // namespace

std::vector<Result> mark_class(const ClassSetup& setup, const std::vector<Submission>& submissions, Runner& runner,
                               Progress& progress, const std::function<void(const Result&)>& on_result) {
    const confine::Scratch answers;
    const Marks blank = Assignment(setup.assignment, answers.path(), runner, setup.options, progress).blank_marks();
    const std::string& output = setup.output_folder;
    if (!output.empty()) fs::create_directories(output);
    progress.begin("Marking");
    std::vector<Result> results;
    std::size_t next = 0;
    const auto take = [&](tbb::flow_control& flow) {
        if (next == submissions.size()) flow.stop();
        return next++;
    };
    const auto mark = [&](std::size_t i) { return marked(setup, submissions[i], blank, answers.path(), progress); };
    const auto keep = [&](const Marked& done) {
        if (!output.empty())
            write_files_of(done, setup, output + "/students/" + folder_name_of(done.result.submission, results.size()),
                           runner, progress);
        on_result(results.emplace_back(done.result));
        progress.report(static_cast<double>(results.size()) / static_cast<double>(submissions.size()));
    };
    // Many may wait their turn to be kept, so that a slow one does not leave the other cores idle.
    tbb::parallel_pipeline(64 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
                           tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, take) &
                               tbb::make_filter<std::size_t, Marked>(tbb::filter_mode::parallel, mark) &
                               tbb::make_filter<Marked, void>(tbb::filter_mode::serial_in_order, keep));
    if (output.empty()) return results;
    write_file(output + "/grades.csv", as_csv(results));
    write_file(output + "/junit.xml", as_junit(results));
    if (results.size() == 1) write_file(output + "/results.json", for_gradescope(results.front().marks));
    return results;
}

void mark_one(const ClassSetup& setup, const std::string& file, const std::string& answers_folder,
              const std::string& results_folder, Runner& runner, Progress& progress) {
    const auto keep = [&](const Marks& marks) { write_file(results_folder + marks_name, packed(marks)); };
    const Assignment assignment(setup.assignment, answers_folder, runner, setup.options, progress);
    Marking marking{assignment.blank_marks()};
    try {
        marking = assignment.mark({file, read_text_file(file)}, keep);
    } catch (const Refusal& refusal) {
        marking.marks.problem = capitalised(refusal.diagnostics().front().message);
    }
    keep(marking.marks);
    if (setup.output_folder.empty() || !marking.failure) return;
    if (marking.failure->analysis.has_errors()) look_for_a_cause(*marking.failure, runner, progress);
    write_file(results_folder + page_name, handout::feedback_page(setup.assignment, marking, runner, progress));
}

} // namespace threadmap::homework
