#include "work/handout/site.hpp"

#include "base/files.hpp"
#include "draw/figures/figure.hpp"
#include "work/handout/html.hpp"
#include "work/handout/pictured.hpp"
#include "work/handout/web_page.hpp"
#include "work/scene/changes.hpp"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>

namespace threadmap::handout {
namespace {

namespace fs = std::filesystem;

constexpr const char* contents_name = "index.html";

std::string thumbnail_of(const Scene& whole, Runner& runner, const RunOptions& options, Progress& progress) {
    const Scene scene = whole.course.steps.empty() ? whole : scenes_of_steps(whole).front();
    View view = scene.view;
    view.labels = CellLabel::None;
    view.show_title = view.show_legend = view.show_axes = view.show_launch = view.show_source = false;
    const Outcome outcome = runner.run(job_of(scene), options, progress);
    render::Figure figure(picture_of(outcome, view, runner, options, progress), view, {480, 270}, render::Format::Png,
                          {}, runner, progress);
    while (figure.advance(progress)) {
    }
    return "data:image/png;base64," + base64_of(figure.take_bytes());
}

} // namespace

std::vector<Lesson> lessons_in(const std::string& folder) {
    std::vector<std::string> files;
    std::error_code error;
    for (const fs::path& file : fs::directory_iterator(folder, error))
        if (has_ending(file.string(), ".toml") && !file.filename().string().starts_with('.')) files.push_back(file);
    if (error) throw Refusal(fmt::format("cannot read the folder '{}': {}", folder, error.message()));
    if (files.empty()) throw Refusal(fmt::format("the folder '{}' has no .toml scene", folder));
    // So 2-tiles comes before 10-scan.
    std::ranges::sort(files,
                      [](const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
    std::vector<Lesson> all;
    for (const std::string& file : files) {
        std::string name = valid_utf8(lesson_name_of(file));
        while (name == "index" || std::ranges::contains(all, name, &Lesson::name)) name += "_";
        Scene& scene = all.emplace_back(name, open_input(file)).scene;
        if (scene.lesson.title.empty()) scene.lesson.title = name;
    }
    return all;
}

void write_site(const std::vector<Lesson>& lessons, const std::string& title, const std::string& folder, Runner& runner,
                const RunOptions& options, Progress& progress) {
    const auto file_of = [&](std::size_t i) { return i < lessons.size() ? lessons[i].name + ".html" : ""; };
    std::vector<Setting> files;
    web::Json contents{{"kind", "contents"}, {"title", title}};
    for (std::size_t i = 0; i < lessons.size(); ++i) {
        const Scene& scene = lessons[i].scene;
        Progress quiet(&progress);
        progress.begin("Making pages");
        progress.report(static_cast<double>(i) / static_cast<double>(lessons.size()));
        refuse_with_place(lessons[i].name, [&] {
            files.push_back(
                {file_of(i), web_page(scene, runner, options, quiet, {contents_name, file_of(i - 1), file_of(i + 1)})});
            contents["lessons"].push_back({{"file", file_of(i)},
                                           {"title", scene.lesson.title},
                                           {"chapter", scene.lesson.chapter},
                                           {"picture", thumbnail_of(scene, runner, options, quiet)}});
        });
    }
    files.push_back({contents_name, html_of(contents, lessons.front().scene.view.theme)});
    std::error_code ignored; // write_file names the cause
    fs::create_directories(folder, ignored);
    for (const auto& [name, html] : files) write_file(fs::path(folder) / name, html);
}

} // namespace threadmap::handout
