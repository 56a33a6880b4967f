#include "work/scene/scene_keys.hpp"
#include "work/scene/scene_text.hpp"
#include "work/scene/toml_editor.hpp"

#include <algorithm>

namespace threadmap {
namespace {

using Keys = std::vector<SceneKey>;

const SceneKey* find_key(const Keys& keys, const SceneKey& like) {
    const auto found = std::ranges::find_if(
        keys, [&](const SceneKey& key) { return key.table == like.table && key.name == like.name; });
    return found == keys.end() ? nullptr : &*found;
}

std::string patched(const std::string& toml, const Keys& wanted, const std::string& path) {
    TomlEditor editor({path, toml});
    const bool has_formula = std::ranges::contains(wanted, "formula", &SceneKey::table);
    for (const char* const table : has_formula ? std::vector{"source", "launch"} : std::vector{"formula"})
        editor.erase("", table);
    if (const SceneKey* const ask = find_key(wanted, {"task", "ask"}); ask == nullptr || ask->is_implied)
        editor.erase("", "task"); // an empty one would be refused
    // One key can imply another, as `grid` does `grid_rule`, so a second look writes out what that has upset.
    for (const bool is_second_look : {false, true}) {
        const Keys held = keys_of(read_scene_text(editor.text(), path).scene, path);
        for (const SceneKey& key : held)
            if (find_key(wanted, key) == nullptr) editor.erase(key.table, key.name);
        for (const SceneKey& key : wanted) {
            const SceneKey* const old = find_key(held, key);
            const bool is_written = editor.has(key.table, key.name);
            // It says how the code is spelt, and so can be wrong for new code even where it was idle before.
            const bool is_spelling = key.name == "percent_encoded" && is_written && editor.text() != toml;
            if (old != nullptr && old->value == key.value && !is_spelling) continue;
            if (is_written || !key.is_implied || is_second_look) editor.set(key.table, key.name, key.value);
        }
    }
    read_scene_text(editor.text(), path); // what cannot be opened is not saved
    return editor.text();
}

/// Keys that are merged as one. Formulas, a file and inline code exclude each other, so where the two sides have
/// chosen differently, all that says what runs is one lot; otherwise each key is its own.
std::string lot_of(const SceneKey& key, bool is_code_one_lot) {
    const bool says_what_runs = key.table == "formula" || key.table == "source" || key.table.starts_with("launch");
    return is_code_one_lot && says_what_runs ? "code" : key.table + " " + key.name;
}

std::optional<Keys> merged_keys(const std::optional<Keys>& base, const Keys& ours, const Keys& theirs,
                                bool is_code_one_lot, OnClash on_clash) {
    std::vector<std::string> lots;
    for (const Keys* const side : {&ours, &theirs})
        for (const SceneKey& key : *side)
            if (const std::string lot = lot_of(key, is_code_one_lot); !std::ranges::contains(lots, lot))
                lots.push_back(lot);
    Keys merged;
    for (const std::string& lot : lots) {
        const auto share_of = [&](const Keys& keys) {
            Keys share;
            std::ranges::copy_if(keys, std::back_inserter(share),
                                 [&](const SceneKey& key) { return lot_of(key, is_code_one_lot) == lot; });
            return share;
        };
        const Keys our_share = share_of(ours);
        const Keys their_share = share_of(theirs);
        const bool we_changed = !base || share_of(*base) != our_share;
        const bool they_changed = !base || share_of(*base) != their_share;
        const bool is_clash = we_changed && they_changed && our_share != their_share;
        if (is_clash && on_clash == OnClash::GiveUp) return std::nullopt;
        const Keys& winner = (is_clash ? on_clash == OnClash::KeepOurs : we_changed) ? our_share : their_share;
        merged.insert(merged.end(), winner.begin(), winner.end());
    }
    return merged;
}

bool holds_its_code(const Scene& scene) {
    return !scene.formula && !scene.source_is_file;
}

} // namespace

std::string patched_scene(const std::string& toml, const Scene& scene, const std::string& path) {
    return patched(toml, keys_of(scene, path), path);
}

std::optional<std::string> merged_scene(const std::string& base, const Scene& ours, const std::string& theirs,
                                        const std::string& path, OnClash on_clash) {
    if (theirs == base) return patched_scene(theirs, ours, path);
    Scene our_scene = ours;
    Scene their_scene = read_scene_text(theirs, path).scene;
    std::optional<Keys> base_keys;
    if (!base.empty()) {
        const Scene base_scene = read_scene_text(base, path).scene;
        base_keys = keys_of(base_scene, path);
        if (holds_its_code(base_scene) && holds_its_code(ours) && holds_its_code(their_scene)) {
            const std::optional<std::string> code =
                merged_lines(base_scene.job.source.text, ours.job.source.text, their_scene.job.source.text, on_clash);
            if (!code) return std::nullopt;
            our_scene.job.source.text = their_scene.job.source.text = *code;
        }
    }
    const bool is_code_one_lot = ours.formula.has_value() != their_scene.formula.has_value() ||
                                 ours.source_is_file != their_scene.source_is_file;
    const std::optional<Keys> keys =
        merged_keys(base_keys, keys_of(our_scene, path), keys_of(their_scene, path), is_code_one_lot, on_clash);
    if (!keys) return std::nullopt;
    return patched(theirs, *keys, path);
}

bool have_the_same_keys(const Scene& first, const Scene& second, const std::string& path) {
    return std::ranges::is_permutation(keys_of(first, path), keys_of(second, path));
}

} // namespace threadmap
