// The form of state.toml. Texts that may be large, or not UTF-8, lie beside it as they are, each in a file named
// after its contents, so that replacing state.toml changes everything at once.
#pragma once

#include "work/workspace/document.hpp"

#include <set>

namespace threadmap::workspace {

struct Preferences {
    static constexpr double least_zoom = 0.6;
    static constexpr double most_zoom = 3;

    double zoom = 1;
    std::vector<std::string> recent_files; ///< newest first
    std::set<std::string> tasks_done;      ///< by Document::task_name()
    bool operator==(const Preferences&) const = default;

    void add_recent(const std::string& path);
};

struct StateFile {
    Preferences preferences;
    std::optional<Document> document;
    /// Tells one window's work from another's. Empty if it is not known.
    std::string work_id;
    /// The names of its texts' files.
    std::vector<std::string> texts;
    /// The first thing that was wrong with the file, and left out; empty if nothing was.
    std::string damage;
};

std::filesystem::path texts_folder(const std::filesystem::path& state_path);
/// Whether one of those files holds the user's code, rather than a copy of what a saved file held.
bool holds_code(const std::string& text_name);

/// Takes all that it can from `toml`, of any version, and never refuses.
StateFile parse_state_file(const std::string& toml, const std::filesystem::path& path);
/// Fills in `state.texts`, and returns the TOML that it wrote.
std::string write_state_file(StateFile& state, const std::filesystem::path& path);

} // namespace threadmap::workspace
