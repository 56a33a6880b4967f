#include "work/scene/scene.hpp"

#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "base/resources.hpp"
#include "work/scene/embedded_code.hpp"

#include "run/wire/wire.hpp"
#include <algorithm>
#include <filesystem>

namespace threadmap {
namespace {

const Lesson* find_lesson(const std::string& name) {
    const auto found = std::ranges::find(lessons(), name, &Lesson::name);
    return found == lessons().end() ? nullptr : &*found;
}

std::vector<Lesson> read_lessons() {
    std::vector<Lesson> all;
    for (const Resource& file : resources_under("kernels/lessons/")) {
        const std::string name = lesson_name_of(std::string(file.path));
        all.push_back({name, parse_scene(std::string(file.bytes), name + ".toml")});
    }
    return all;
}

} // namespace

const u32 most_devices = wire::most_devices;

Job job_of(const Scene& scene) {
    Job job = scene.job;
    if (!scene.formula) return job;
    Job generated = to_job(*scene.formula);
    job.source = std::move(generated.source);
    job.launch = std::move(generated.launch);
    return job;
}

bool names_a_scene(const std::string& input) {
    std::error_code ignored;
    return has_ending(input, ".toml") ||
           (!std::filesystem::is_regular_file(input, ignored) && find_lesson(input) != nullptr);
}

Scene open_input(const std::string& input, const Job& flags) {
    if (has_ending(input, ".toml")) return parse_scene(read_text_file(input), input);
    if (names_a_scene(input)) return find_lesson(input)->scene;
    if (holds_embedded_code(input) && flags.compiler.ptx.empty())
        return {.job = {.source = choose_embedded_code(input, flags.launch.kernel)}, .view = {.layout = Layout::Auto}};
    std::error_code ignored;
    if (input.find_first_of("./") == std::string::npos && !std::filesystem::exists(input, ignored))
        throw Refusal("there is no file or lesson called '" + input + "'", "`threadmap lessons` lists the lessons.");
    return {.job = {.source = {input, read_text_file(input)}},
            .source_is_file = flags.compiler.ptx.empty(),
            .view = {.layout = Layout::Auto}};
}

std::string lesson_name_of(const std::string& path) {
    const std::string stem = std::filesystem::path(path).stem();
    const std::size_t digits = stem.find_first_not_of("0123456789");
    return digits > 0 && digits < stem.size() - 1 && stem[digits] == '-' ? stem.substr(digits + 1) : stem;
}

void set_view_setting(View& view, std::string_view key, std::string_view value) {
    std::ranges::find(view_settings(), key, &ViewSetting::key)->set(view, value);
}

const std::vector<Lesson>& lessons() {
    static const std::vector<Lesson> all = read_lessons();
    return all;
}

} // namespace threadmap
