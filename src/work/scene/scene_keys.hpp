// A scene as the list of its file's keys. A new file prints the list; saving over an old one compares two lists.
#pragma once

#include "work/scene/scene.hpp"

namespace threadmap {

struct SceneKey {
    std::string table; ///< "launch.args"
    std::string name;
    std::string value; ///< as TOML
    /// A file that leaves it out usually means the same.
    bool is_implied = false;
    std::string as_tables; ///< a list of tables as a new file has it, each under its own heading
    bool operator==(const SceneKey&) const = default;
};

/// In reading order. Paths are made relative to the folder of `path`.
std::vector<SceneKey> keys_of(const Scene& scene, const std::string& path);

} // namespace threadmap
