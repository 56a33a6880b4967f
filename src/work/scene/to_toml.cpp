// Writes a scene in reading order and with comments, which a TOML library's own printer would not.
#include "work/scene/scene_keys.hpp"
#include "work/scene/toml_editor.hpp"

#include <fmt/format.h>

#include <map>

namespace threadmap {

std::string to_toml(const Scene& scene, const std::string& path) {
    static const std::map<std::string_view, std::string_view> comments{
        {"lesson", "shown beside the picture"},
        {"formula", "generates the kernel and its launch; sizes are x, y, z, t"},
        {"source", "a file beside the scene, or the code itself"},
        {"launch", "sizes may be C expressions of the args"},
        {"launch.args", "scalar parameters and sizes"},
        {"launch.arrays", "shapes, slowest axis first"},
        {"launch.fills", "zeros, iota, random or a .npy file"},
        {"program", "what a whole program is built with, and given"},
        {"compiler", "as for nvcc"},
        {"compiler.defines", "macros"},
        {"check", "how a run is judged"},
        {"check.expect", "an expression of the coordinates, a .npy file or a reference .cu"},
        {"view", "the same settings as the flags of `threadmap render`"},
        {"task", "something to do that threadmap checks"},
        {"sliders", "the sizes that a web page offers"},
        {"assignment", "for `threadmap grade`"}};
    std::string text = fmt::format("# A threadmap scene. Open it with: threadmap FILE\nversion = {}\n", scene_version);
    std::string table;
    for (const SceneKey& key : keys_of(scene, path)) {
        text += key.as_tables;
        if (key.is_implied || !key.as_tables.empty()) continue;
        if (key.table != table) text += fmt::format("\n[{}]  # {}\n", key.table, comments.at(key.table));
        table = key.table;
        text += fmt::format("{} = {}\n", toml_key(key.name), key.value);
    }
    return text;
}

} // namespace threadmap
