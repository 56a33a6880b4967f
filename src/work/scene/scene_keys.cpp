#include "work/scene/scene_keys.hpp"

#include "base/files.hpp"
#include "base/percent.hpp"
#include "work/scene/course_text.hpp"
#include "work/scene/toml_editor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace threadmap {
namespace {

std::string integer_list(std::span<const s64> numbers) {
    return toml_list(numbers, [](s64 number) { return std::to_string(number); });
}

std::string inline_table(const std::vector<Setting>& settings) {
    std::vector<std::string> pairs(settings.size());
    std::ranges::transform(settings, pairs.begin(),
                           [](const Setting& s) { return toml_key(s.name) + " = " + toml_value(s.value); });
    return "{ " + join(pairs, ", ") + " }";
}

class KeyLister {
public:
    KeyLister(const Scene& scene, const std::string& path) : scene_(scene), path_(path) {}

    std::vector<SceneKey> list() {
        list_lesson(scene_.lesson);
        if (scene_.formula) {
            list_formula(*scene_.formula);
        } else {
            list_source(scene_.job.source);
            list_launch(scene_.job.launch);
        }
        list_program(scene_.job.program);
        list_compiler(scene_.job.compiler);
        list_check(scene_.job);
        list_view(scene_.view);
        std::ranges::move(keys_of(scene_.course), std::back_inserter(keys_));
        return std::move(keys_);
    }

private:
    void put(std::string_view key, std::string value, bool is_needed = true) {
        keys_.push_back({table_, std::string(key), std::move(value), !is_needed});
    }
    void put_text(std::string_view key, const std::string& text) { put(key, toml_value(text), !text.empty()); }
    template <typename Enum> void put_choice(std::string_view key, Enum value, bool is_needed = true) {
        put(key, toml_string(std::string(choices<Enum>()[static_cast<std::size_t>(value)].key)), is_needed);
    }
    void put_settings(std::string_view name, const std::vector<Setting>& settings, bool files = false) {
        table_ = name;
        for (const auto& [key, value] : settings)
            put(key, toml_value(files && expects_a_file(value) ? relative(value) : value));
    }

    std::string relative(const std::string& file) const {
        namespace fs = std::filesystem;
        const fs::path folder = fs::path(whole_path(path_.empty() ? "scene" : path_)).parent_path();
        return fs::path(whole_path(file)).lexically_proximate(folder);
    }

    void list_lesson(const LessonText& lesson) {
        table_ = "lesson";
        put_text("title", lesson.title);
        put_text("chapter", lesson.chapter);
        put_text("text", lesson.text);
        put_text("try", lesson.try_this);
        put_text("solved", lesson.solved);
    }

    void list_formula(const Formula& formula) {
        const Formula usual;
        table_ = "formula";
        const bool keeps_unused = !std::equal(formula.extent.begin() + formula.rank, formula.extent.end(),
                                              usual.extent.begin() + formula.rank);
        put("size", integer_list(std::span(formula.extent).first(keeps_unused ? 4 : formula.rank)));
        put("rank", std::to_string(formula.rank), keeps_unused);
        put("block", integer_list(formula.block));
        put_choice("grid_rule", formula.grid_rule);
        put("grid", integer_list(formula.grid), formula.grid != usual.grid);
        put_choice("index", formula.indexing);
        put("per_thread", std::to_string(formula.per_thread), formula.per_thread != usual.per_thread);
        put("custom_index", toml_list(formula.custom_index, toml_string), formula.custom_index != usual.custom_index);
        put_choice("flatten", formula.flattening);
        put("row_alignment", std::to_string(formula.row_alignment), formula.row_alignment != usual.row_alignment);
        put_text("custom_offset", formula.custom_offset);
        put_choice("guard", formula.guard);
        put_choice("fourth_axis", formula.fourth_axis, formula.fourth_axis != usual.fourth_axis);
        put("ranges", std::to_string(formula.ranges), formula.ranges != usual.ranges);
    }

    void list_source(const Source& source) {
        table_ = "source";
        const std::string name = source.path.empty() ? "" : relative(source.path);
        const bool is_inline = !scene_.source_is_file;
        const bool is_encoded = !is_utf8(name) || (is_inline && !is_utf8(source.text));
        const auto string_of = [&](const std::string& bytes) {
            return toml_string(is_encoded ? percent_encoded(bytes) : bytes);
        };
        put("percent_encoded", is_encoded ? "true" : "false", is_encoded);
        if (!name.empty()) put(is_inline ? "name" : "file", string_of(name));
        if (is_inline) put("code", string_of(source.text), !source.text.empty());
    }

    void list_launch(const LaunchSpec& launch) {
        table_ = "launch";
        put_text("kernel", launch.kernel);
        put_text("grid", launch.grid);
        put_text("block", launch.block);
        put_text("shared", launch.shared);
        put_text("probe", launch.probe);
        put_settings("launch.args", launch.args);
        put_settings("launch.arrays", launch.arrays);
        put_settings("launch.fills", launch.fills, true);
    }

    void list_program(ProgramSpec program) {
        table_ = "program";
        for (std::string& source : program.with) source = relative(source);
        if (!program.input.empty()) program.input = relative(program.input);
        const bool is_encoded =
            !is_utf8(join(program.with, " ")) || !is_utf8(join(program.argv, " ")) || !is_utf8(program.input);
        const auto string_of = [&](const std::string& bytes) {
            return toml_string(is_encoded ? percent_encoded(bytes) : bytes);
        };
        put("percent_encoded", is_encoded ? "true" : "false", is_encoded);
        put("with", toml_list(program.with, string_of), !program.with.empty());
        put("argv", toml_list(program.argv, string_of), !program.argv.empty());
        put("stdin", string_of(program.input), !program.input.empty());
        put_text("entry", program.entry);
        put("devices", std::to_string(program.devices), program.devices != 0);
    }

    void list_compiler(const CompileOptions& options) {
        table_ = "compiler";
        put("include",
            toml_list(options.include_dirs, [&](const std::string& folder) { return toml_string(relative(folder)); }),
            !options.include_dirs.empty());
        put_text("arch", options.arch);
        put("optimized", options.optimized ? "true" : "false", options.optimized);
        put_text("ptx", options.ptx.empty() ? "" : relative(options.ptx));
        put("parameters",
            toml_list(options.parameters, [](const Setting& s) { return toml_string(s.name + "=" + s.value); }),
            !options.parameters.empty());
        put_settings("compiler.defines", options.defines);
    }

    void list_check(const Job& job) {
        table_ = "check";
        put("allow", toml_list(job.allow, toml_string), !job.allow.empty());
        put("deny", toml_list(job.deny, toml_string), !job.deny.empty());
        put("tolerance", fmt::format("{}", job.tolerance), job.tolerance != Job{}.tolerance);
        put("sizes", toml_list(scene_.sizes, inline_table), !scene_.sizes.empty());
        put_settings("check.expect", job.expect, true);
    }

    void list_view(const View& view) {
        table_ = "view";
        for (const ViewSetting& setting : view_settings()) {
            const std::string value = setting.get(view);
            const bool is_text = setting.kind == ViewSetting::Kind::Text || setting.kind == ViewSetting::Kind::Lines;
            put(setting.key, is_text ? toml_string(value) : value, value != setting.get({}));
        }
    }

    const Scene& scene_;
    const std::string& path_;
    std::vector<SceneKey> keys_;
    std::string table_;
};

} // namespace

std::vector<SceneKey> keys_of(const Scene& scene, const std::string& path) {
    return KeyLister(scene, path).list();
}

} // namespace threadmap
