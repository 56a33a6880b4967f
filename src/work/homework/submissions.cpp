#include "work/homework/submissions.hpp"

#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "code/source/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace threadmap::homework {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_files_of_a_student = 2000;

bool has_any_ending(const fs::path& file, std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) { return has_ending(file.string(), ending); });
}

bool is_a_header(const fs::path& file) {
    return has_any_ending(file, {".h", ".hh", ".hpp", ".cuh", ".inl", ".inc"});
}

/// A link could lead to another student's work.
std::vector<fs::path> entries_of(const fs::path& folder) {
    static const Names clutter{"__MACOSX", "Thumbs.db", "desktop.ini"};
    std::vector<fs::path> entries;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
        if (const std::string name = entry.path().filename();
            !name.starts_with('.') && !clutter.contains(name) && !entry.is_symlink(ignored) &&
            (entry.is_directory(ignored) || entry.is_regular_file(ignored)))
            entries.push_back(entry.path());
    std::ranges::sort(entries);
    return entries;
}

std::vector<fs::path> files_under(const fs::path& folder) {
    std::vector<fs::path> files;
    for (std::vector<fs::path> folders{folder}; !folders.empty() && files.size() < most_files_of_a_student;) {
        const std::vector<fs::path> entries = entries_of(folders.back());
        folders.pop_back();
        for (const fs::path& entry : entries) (fs::is_directory(entry) ? folders : files).push_back(entry);
    }
    std::ranges::sort(files);
    return files;
}

std::string why_it_is_no_source(const fs::path& file) {
    if (has_any_ending(file, {".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"}))
        return fmt::format("{} is an archive, which must be unpacked first.", file.filename().string());
    if (has_any_ending(file, {".pdf", ".doc", ".docx", ".rtf", ".png", ".jpg", ".ipynb", ".toml", ".csv", ".xlsx"}))
        return fmt::format("{} is no source file.", file.filename().string());
    return {};
}

/// The higher, the likelier that it is the work; 0 if it cannot be.
int likelihood_of(const fs::path& file, const std::string& text, const std::string& wanted_name) {
    const bool has_the_name = !wanted_name.empty() && Outline(text).function_named(wanted_name) != nullptr;
    const bool is_cuda = has_any_ending(file, {".cu"});
    if (has_any_ending(file, {".md", ".html"})) return 0;
    return (text.contains("__global__") ? 4 : 0) + (has_the_name ? 2 : 0) + (is_cuda ? 1 : 0);
}

Submission submission_in(const fs::path& folder, const std::string& wanted_name) {
    Submission submission{.student = folder.filename(), .folder = folder, .problem = "There is no CUDA source."};
    std::map<std::string, fs::path> likeliest; // by text, as a copy is no second answer
    int best = 1;
    for (const fs::path& file : files_under(folder)) {
        try {
            if (const std::string why = why_it_is_no_source(file); !why.empty()) throw Refusal(why);
            const std::string text = read_text_file(file);
            const int likelihood = likelihood_of(file, text, wanted_name);
            if (likelihood > best) likeliest.clear();
            best = std::max(best, likelihood);
            if (likelihood == best) likeliest.try_emplace(text, file);
        } catch (const Refusal& refusal) {
            submission.problem = capitalised(refusal.diagnostics().front().message);
        }
    }
    std::vector<std::string> names;
    names.reserve(likeliest.size());
    for (const auto& [text, file] : likeliest) names.push_back(file.lexically_relative(folder));
    std::ranges::sort(names);
    if (names.size() == 1) return {submission.student, folder / names.front(), folder};
    if (names.size() > 1) submission.problem = "Any of these could be the answer: " + join(names, ", ") + ".";
    return submission;
}

Submission submission_of(const fs::path& file) {
    const std::string problem = why_it_is_no_source(file);
    return {.student = file.stem(), .path = problem.empty() ? file.string() : "", .problem = problem};
}

std::string wanted_name_of(const Job& job) {
    if (!job.program.entry.empty()) return job.program.entry;
    if (!job.launch.kernel.empty()) return job.launch.kernel;
    const Outline at(job.source.text);
    for (const Declaration& declaration : at.declarations)
        if (declaration.body != 0 && at.is_marked(declaration, {"__global__"}) && !declaration.names.empty())
            return *declaration.names.begin();
    return {};
}

} // namespace

std::vector<Submission> find_submissions(const std::vector<std::string>& paths, const Scene& assignment) {
    const std::string wanted_name = wanted_name_of(job_of(assignment));
    std::vector<Submission> all;
    for (const fs::path path : paths) {
        if (!fs::exists(path)) throw Refusal(fmt::format("there is no file or folder called '{}'", path.string()));
        if (!fs::is_directory(path)) {
            all.push_back(submission_of(path));
            continue;
        }
        // An archive is often unpacked into a folder of its own name.
        std::vector<fs::path> entries = entries_of(path);
        while (entries.size() == 1 && std::ranges::any_of(entries_of(entries.front()), [](const fs::path& entry) {
                   return fs::is_directory(entry) || entries_of(entry.parent_path()).size() > 1;
               }))
            entries = entries_of(entries.front());
        for (const fs::path& entry : entries)
            all.push_back(fs::is_directory(entry) ? submission_in(entry, wanted_name) : submission_of(entry));
    }
    if (all.empty()) throw Refusal("there is no submission in " + join(paths, ", "));
    Names taken;
    for (Submission& submission : all) {
        const std::string name = valid_utf8(submission.student);
        submission.student = name;
        for (int copy = 2; !taken.insert(lower_case(submission.student)).second; ++copy)
            submission.student = fmt::format("{} ({})", name, copy);
    }
    return all;
}

std::vector<std::string> headers_in(const std::string& folder) {
    std::vector<std::string> headers;
    for (const fs::path& file : files_under(folder))
        if (is_a_header(file)) headers.push_back(file);
    return headers;
}

} // namespace threadmap::homework
