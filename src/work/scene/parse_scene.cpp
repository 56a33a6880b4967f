#include "base/files.hpp"
#include "base/percent.hpp"
#include "work/scene/course_text.hpp"
#include "work/scene/scene_text.hpp"
#include "work/scene/section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace threadmap {
namespace {

void read_version(Section& top, const TomlFile& file) {
    if (!top.has("version")) file.refuse({1, 1}, "a scene starts with its version", "Add the line: version = 1");
    s64 version = 0;
    top.read("version", version);
    if (version > scene_version)
        top.refuse(
            "version",
            fmt::format("this scene is version {}, and this threadmap reads up to version {}", version, scene_version),
            "Open it with a newer threadmap.");
    if (version < 1) top.refuse("version", fmt::format("there is no scene version {}", version), "Write: version = 1");
}

LessonText read_lesson(Section section) {
    LessonText lesson;
    section.read("title", lesson.title);
    section.read("chapter", lesson.chapter);
    section.read("text", lesson.text);
    section.read("try", lesson.try_this);
    section.read("solved", lesson.solved);
    section.finish();
    return lesson;
}

template <typename Enum> void read_choice(Section& section, std::string_view key, Enum& value) {
    const std::span<const Choice> menu = choices<Enum>();
    std::string chosen(menu[static_cast<std::size_t>(value)].key);
    section.read(key, chosen);
    const auto found = std::ranges::find(menu, chosen, &Choice::key);
    if (found == menu.end()) {
        std::vector<std::string> keys;
        for (const Choice& choice : menu) keys.emplace_back(choice.key);
        section.refuse(key, fmt::format("'{}' cannot be \"{}\"", key, chosen), "Choose from " + join(keys, ", ") + ".");
    }
    value = static_cast<Enum>(found - menu.begin());
}

void read_dim3(Section& section, std::string_view key, std::array<s64, 3>& sizes) {
    const auto given = section.integers(key, sizes.size());
    if (!given) return;
    sizes.fill(1);
    std::ranges::copy(*given, sizes.begin());
}

void warn_of_unused_keys(const Section& section, const Formula& formula, std::vector<Diagnostic>& warnings) {
    const auto require = [&](std::string_view key, bool is_used, std::string_view condition) {
        if (!is_used) section.warn_unused(key, condition, warnings);
    };
    require("grid", formula.grid_rule == GridRule::ByHand, R"(grid_rule is "by_hand")");
    require("per_thread", takes_several_cells(formula.indexing), R"(index is "adjacent" or "interleaved")");
    require("custom_index", formula.indexing == Indexing::Custom, R"(index is "custom")");
    require("row_alignment", formula.flattening == Flattening::PaddedRows, R"(flatten is "padded_rows")");
    require("custom_offset", formula.flattening == Flattening::Custom, R"(flatten is "custom")");
    require("fourth_axis", formula.rank == 4, "there are four sizes");
    require("ranges", formula.rank == 4 && formula.fourth_axis == FourthAxis::SplitRanges,
            R"(there are four sizes and fourth_axis is "split_ranges")");
}

Formula read_formula(Section section, std::vector<Diagnostic>& warnings) {
    Formula formula;
    s64 rank = formula.rank;
    if (const auto size = section.integers("size", formula.extent.size())) {
        std::ranges::copy(*size, formula.extent.begin());
        rank = std::ssize(*size);
    }
    section.read("rank", rank);
    if (rank < 1 || rank > 4) section.refuse("rank", "'rank' must be from 1 to 4");
    formula.rank = static_cast<int>(rank);

    // Giving a grid or an expression chooses it, unless the file also says otherwise.
    if (section.has("grid")) formula.grid_rule = GridRule::ByHand;
    if (section.has("custom_index")) formula.indexing = Indexing::Custom;
    if (section.has("custom_offset")) formula.flattening = Flattening::Custom;

    read_dim3(section, "block", formula.block);
    read_choice(section, "grid_rule", formula.grid_rule);
    read_dim3(section, "grid", formula.grid);
    read_choice(section, "index", formula.indexing);
    section.read("per_thread", formula.per_thread);
    std::vector<std::string> typed;
    section.read("custom_index", typed);
    if (typed.size() > formula.custom_index.size())
        section.refuse("custom_index", "'custom_index' has at most 3 expressions");
    std::ranges::copy(typed, formula.custom_index.begin());
    read_choice(section, "flatten", formula.flattening);
    section.read("row_alignment", formula.row_alignment);
    section.read("custom_offset", formula.custom_offset);
    read_choice(section, "guard", formula.guard);
    read_choice(section, "fourth_axis", formula.fourth_axis);
    section.read("ranges", formula.ranges);
    section.finish();
    warn_of_unused_keys(section, formula, warnings);
    return formula;
}

void read_source(Section section, const std::string& path, SceneText& read) {
    if (!section.exists()) return;
    bool is_encoded = false;
    const auto bytes_of = [&](std::string_view key) {
        std::string text;
        section.read(key, text);
        return is_encoded ? percent_decoded(text) : text;
    };
    section.read("percent_encoded", is_encoded);
    const std::string file = bytes_of("file");
    const std::string code = bytes_of("code");
    const std::string name = bytes_of("name");
    section.finish();
    read.scene.source_is_file = section.has("file");
    if (!read.scene.source_is_file) {
        const std::string usual_name = std::filesystem::path(path).stem().string() + ".cu";
        read.scene.job.source = {path_beside(path, section.has("name") ? name : usual_name), code};
        return;
    }
    if (section.has("code")) section.refuse("code", "[source] has both 'file' and 'code'", "Keep one of them.");
    section.warn_unused("name", "the scene holds the code itself", read.warnings);
    read.scene.job.source.path = path_beside(path, file);
}

CompileOptions read_compiler(Section section, const std::string& path) {
    CompileOptions options;
    section.read("include", options.include_dirs);
    for (std::string& folder : options.include_dirs) folder = path_beside(path, folder);
    section.read("arch", options.arch);
    section.read("optimized", options.optimized);
    section.read("ptx", options.ptx);
    if (!options.ptx.empty()) options.ptx = path_beside(path, options.ptx);
    std::vector<std::string> parameters;
    section.read("parameters", parameters);
    for (const std::string& parameter : parameters)
        options.parameters.push_back(
            {parameter.substr(0, parameter.find('=')), parameter.substr(parameter.find('=') + 1)});
    options.defines = section.section("defines").settings();
    section.finish();
    return options;
}

std::vector<Setting> with_files_found(std::vector<Setting> settings, const std::string& path) {
    for (Setting& setting : settings)
        if (expects_a_file(setting.value)) setting.value = path_beside(path, setting.value);
    return settings;
}

LaunchSpec read_launch(Section section, const std::string& path) {
    LaunchSpec launch;
    section.read("kernel", launch.kernel);
    section.read("grid", launch.grid);
    section.read("block", launch.block);
    section.read("shared", launch.shared);
    section.read("probe", launch.probe);
    launch.args = section.section("args").settings();
    launch.arrays = section.section("arrays").settings();
    launch.fills = with_files_found(section.section("fills").settings(), path);
    section.finish();
    return launch;
}

ProgramSpec read_program(Section section, const std::string& path) {
    ProgramSpec program;
    bool is_encoded = false;
    s64 devices = 0;
    section.read("with", program.with);
    section.read("argv", program.argv);
    section.read("stdin", program.input);
    section.read("entry", program.entry);
    section.read("devices", devices);
    section.read("percent_encoded", is_encoded);
    section.finish();
    if (devices < 0 || devices > most_devices)
        section.refuse("devices", fmt::format("'devices' must be from 1 to {}, or 0 for the default", most_devices));
    program.devices = static_cast<u32>(devices);

    const auto bytes_of = [&](const std::string& text) { return is_encoded ? percent_decoded(text) : text; };
    for (std::string& word : program.argv) word = bytes_of(word);
    for (std::string& source : program.with) source = path_beside(path, bytes_of(source));
    if (!program.input.empty()) program.input = path_beside(path, bytes_of(program.input));
    return program;
}

void read_check(Section section, const std::string& path, Scene& scene) {
    section.read("allow", scene.job.allow);
    section.read("deny", scene.job.deny);
    section.read("tolerance", scene.job.tolerance);
    scene.job.expect = with_files_found(section.section("expect").settings(), path);
    for (Section& size : section.sections("sizes")) scene.sizes.push_back(size.settings());
    section.finish();
}

View read_view(Section section) {
    View view;
    for (const ViewSetting& setting : view_settings()) {
        std::string value;
        section.read(setting.key, value);
        if (!section.has(setting.key)) continue;
        try {
            setting.set(view, value);
        } catch (const Refusal& refusal) {
            section.refuse(setting.key, refusal.diagnostics().front().message, refusal.diagnostics().front().hint);
        }
    }
    section.finish();
    return view;
}

void check_tables_of_a_change(Section change) {
    std::vector<Diagnostic> unused_warnings;
    Scene unused;
    read_formula(change.section("formula"), unused_warnings);
    read_launch(change.section("launch"), {});
    read_program(change.section("program"), {});
    read_compiler(change.section("compiler"), {});
    read_check(change.section("check"), {}, unused);
    read_view(change.section("view"));
}

SceneText read_tables(const TomlFile& file, const toml::table& table) {
    const std::string& path = file.path;
    Section top(file, &table, "");
    read_version(top, file);

    SceneText read;
    Scene& scene = read.scene;
    scene.lesson = read_lesson(top.section("lesson"));
    if (const Section formula = top.section("formula"); formula.exists())
        scene.formula = read_formula(formula, read.warnings);
    for (const std::string_view generated : {"source", "launch"})
        if (scene.formula && top.has(generated))
            top.refuse(generated,
                       fmt::format("a scene with a [formula] has no [{}]: the formula generates it", generated));
    read_source(top.section("source"), path, read);
    scene.job.compiler = read_compiler(top.section("compiler"), path);
    scene.job.launch = read_launch(top.section("launch"), path);
    scene.job.program = read_program(top.section("program"), path);
    read_check(top.section("check"), path, scene);
    scene.view = read_view(top.section("view"));
    scene.course = read_course(top, check_tables_of_a_change);
    top.finish();
    return read;
}

} // namespace

SceneText read_scene_text(const std::string& toml, const std::string& path) {
    const TomlFile file{path, with_plain_line_endings(toml)};
    return read_tables(file, file.parse());
}

Scene parse_scene(const std::string& toml, const std::string& path) {
    const TomlFile file{path, with_plain_line_endings(toml)};
    const toml::table table = file.parse();
    Scene scene = read_tables(file, table).scene;
    try {
        if (scene.source_is_file) scene.job.source.text = read_text_file(scene.job.source.path);
    } catch (const Refusal& refusal) {
        const Diagnostic& cause = refusal.diagnostics().front();
        Section(file, table["source"].as_table(), "source").refuse("file", cause.message, cause.hint);
    }
    return scene;
}

std::vector<Diagnostic> warnings_about(const std::string& input) {
    if (!has_ending(input, ".toml")) return {};
    return read_scene_text(read_text_file(input), input).warnings;
}

} // namespace threadmap
