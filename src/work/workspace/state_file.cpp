#include "work/workspace/state_file.hpp"

#include "base/files.hpp"
#include "base/percent.hpp"
#include "work/scene/parse_toml.hpp"
#include "work/scene/toml_editor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace threadmap::workspace {
namespace {

namespace fs = std::filesystem;

constexpr s64 state_version = 2;
constexpr std::size_t most_recent_files = 10;
constexpr int most_bad_lines = 64;

class StateReader {
public:
    StateReader(const std::string& toml, const fs::path& path) : path_(path) {
        const auto parse = [&](const std::string& text) { return TomlFile{path_, text}.parse(); };
        table_ = without_bad_lines(with_plain_line_endings(toml), parse).value_or(toml::table());
        const s64 version = table_["version"].value_exact<s64>().value_or(0);
        if (version > state_version) note_damage("a newer threadmap wrote it");
        if (version < 1) note_damage("it has no version");
        is_version_one_ = !table_.contains("texts") && version != state_version;
    }

    StateFile read() {
        read_preferences();
        read_document();
        const std::string id = table_["work_id"].value_or("");
        if (std::ranges::all_of(id, is_word_character)) state_.work_id = id.substr(0, 16);
        return std::move(state_);
    }

private:
    void note_damage(const std::string& what) {
        if (state_.damage.empty()) state_.damage = what;
    }

    /// One bad value must not cost the rest, so each line that `parse` refuses is left out.
    template <typename Parse>
    auto without_bad_lines(std::string text, const Parse& parse) -> std::optional<decltype(parse(text))> {
        for (int tries = 0; tries < most_bad_lines; ++tries) {
            try {
                return parse(text);
            } catch (const Refusal& refusal) {
                note_damage(refusal.diagnostics().front().message);
                const std::string_view line = line_text(text, refusal.diagnostics().front().line);
                if (line.empty()) break;
                text.erase(line.data() - text.data(), line.size());
            }
        }
        return std::nullopt;
    }

    std::string path_in(const toml::node_view<const toml::node>& node) const {
        const std::string text = node.value_or("");
        return is_version_one_ ? text : percent_decoded(text);
    }

    std::optional<std::string> text_beside(std::string_view key) {
        const std::string name = fs::path(table_["texts"][key].value_or("")).filename();
        if (name.empty()) return std::nullopt;
        try {
            std::string text = read_file(texts_folder(path_) / name, max_own_file_bytes);
            state_.texts.push_back(name);
            return text;
        } catch (const Refusal& refusal) {
            note_damage(refusal.diagnostics().front().message);
            return std::nullopt;
        }
    }

    void read_preferences() {
        const double zoom = table_["zoom"].value_or(1.0);
        if (std::isfinite(zoom) && zoom > 0)
            state_.preferences.zoom = std::clamp(zoom, Preferences::least_zoom, Preferences::most_zoom);
        const toml::array* const recent = table_["recent"].as_array();
        for (std::size_t i = recent != nullptr ? std::min(recent->size(), most_recent_files) : 0; i-- > 0;)
            if (const std::string file = path_in(std::as_const(table_)["recent"][i]); !file.empty())
                state_.preferences.add_recent(file);
        if (const toml::array* const done = table_["tasks_done"].as_array())
            for (const toml::node& name : *done)
                if (name.is_string()) state_.preferences.tasks_done.insert(percent_decoded(name.value_or("")));
    }

    std::optional<Scene> scene_in(const std::string& toml, const std::string& path) {
        return without_bad_lines(toml, [&](const std::string& text) { return read_scene_text(text, path).scene; });
    }

    void read_document() {
        const toml::table& table = table_;
        // A version line that is lost or spoilt would take the whole scene with it.
        std::string scene_text = table["scene"].value_or("");
        if (const std::size_t tables = scene_text.find("\n["); tables != std::string::npos)
            scene_text.replace(0, tables, fmt::format("version = {}", scene_version));
        const std::optional<Scene> scene = scene_in(scene_text, path_);
        const std::optional<std::string> code = text_beside("code");
        if (!scene && !code) return;

        Document document{scene.value_or(Scene{}), path_in(table["scene_path"]), table["lesson"].value_or("")};
        Source& source = document.scene.job.source;
        if (is_version_one_) {
            document.saved_code = table["saved_code"].value_or(source.text);
        } else if (!document.scene.formula) {
            document.saved_code = text_beside("saved_code").value_or("");
            source = {path_in(table["source_path"]), code.value_or(document.saved_code)};
        }
        document.scene.source_is_file = table["source_is_file"].value_or(false) && !source.path.empty();
        if (is_version_one_) recognise_spoilt_code(document);

        const std::string saved_scene = text_beside("saved_scene").value_or("");
        try {
            if (!saved_scene.empty()) read_scene_text(saved_scene, document.scene_path);
            document.saved_scene = saved_scene;
        } catch (const Refusal& refusal) {
            note_damage(refusal.diagnostics().front().message);
        }
        state_.document = std::move(document);
    }

    /// Version 1 spoilt bytes that are not UTF-8, in one way in the code and in another in the saved code, where it
    /// lost tabs too. With both spoilt alike, a merge with the file brings back the lines that were not edited.
    static void recognise_spoilt_code(Document& document) {
        if (!document.scene.source_is_file || !document.has_unsaved_code()) return;
        try {
            const std::string on_disk = read_text_file(document.scene.job.source.path);
            if (valid_utf8(on_disk) == document.saved_code)
                document.saved_code = TomlFile{"", "code = " + toml_string(on_disk)}.parse()["code"].value_or("");
        } catch (const Refusal&) { // NOLINT(bugprone-empty-catch): with no file there is nothing to merge with
        }
    }

    std::string path_;
    StateFile state_;
    toml::table table_;
    bool is_version_one_ = false;
};

} // namespace

void Preferences::add_recent(const std::string& path) {
    const std::string whole = whole_path(path);
    std::erase(recent_files, whole);
    recent_files.insert(recent_files.begin(), whole);
    recent_files.resize(std::min(recent_files.size(), most_recent_files));
}

fs::path texts_folder(const fs::path& state_path) {
    return state_path.parent_path() / "texts";
}

bool holds_code(const std::string& text_name) {
    return text_name.starts_with("code-");
}

StateFile parse_state_file(const std::string& toml, const fs::path& path) {
    return StateReader(toml, path).read();
}

std::string write_state_file(StateFile& state, const fs::path& path) {
    const Document& document = *state.document;
    const Source& source = document.scene.job.source;
    std::error_code ignored; // write_file names the cause
    fs::create_directories(texts_folder(path), ignored);
    toml::table texts;
    const auto put_beside = [&](std::string_view key, const std::string& text) {
        const std::string name = fmt::format("{}-{:016x}", key, std::hash<std::string>()(text));
        const fs::path file = texts_folder(path) / name;
        if (fs::file_size(file, ignored) != text.size()) write_file(file, text);
        texts.insert(key, name);
        state.texts.push_back(name);
    };
    if (!document.scene.formula) put_beside("code", source.text);
    if (!document.saved_code.empty() && !document.scene.formula) put_beside("saved_code", document.saved_code);
    if (!document.saved_scene.empty()) put_beside("saved_scene", document.saved_scene);

    Scene without_code = document.scene;
    without_code.job.source = {};
    without_code.source_is_file = false;
    toml::array recent;
    for (const std::string& file : state.preferences.recent_files) recent.push_back(percent_encoded(file));
    toml::array done;
    for (const std::string& name : state.preferences.tasks_done) done.push_back(percent_encoded(name));
    const toml::table table{{"version", state_version},
                            {"work_id", state.work_id},
                            {"zoom", state.preferences.zoom},
                            {"recent", recent},
                            {"tasks_done", done},
                            {"scene", to_toml(without_code, path)},
                            {"scene_path", percent_encoded(document.scene_path)},
                            {"lesson", document.lesson},
                            {"source_path", source.path.empty() ? "" : percent_encoded(whole_path(source.path))},
                            {"source_is_file", document.scene.source_is_file},
                            {"texts", texts}};
    std::ostringstream text;
    text << toml::toml_formatter(table, toml::format_flags::allow_unicode_strings) << '\n';
    write_file(path, text.str());
    return text.str();
}

} // namespace threadmap::workspace
