#include "work/workspace/stored_state.hpp"

#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <ranges>

namespace threadmap::workspace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kept_prefix = "unsaved-";
constexpr std::size_t longest_stem = 100;

/// Other windows wait while it lives. On a file system with no locks they do not.
class FolderLock {
public:
    explicit FolderLock(const fs::path& folder) : descriptor_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
        while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
        }
    }
    ~FolderLock() {
        // A compiler process that is being started may share the descriptor, so closing it is not enough.
        flock(descriptor_, LOCK_UN);
        close(descriptor_);
    }
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;

private:
    int descriptor_;
};

std::string new_id() {
    return fmt::format("{:08x}", std::random_device()());
}

fs::path users_folder() {
    const char* const state = std::getenv("XDG_STATE_HOME");
    const char* const home = std::getenv("HOME");
    if (state != nullptr && *state == '/') return fs::path(state) / "threadmap";
    return home != nullptr ? fs::path(home) / ".local/state/threadmap" : fs::path();
}

/// What cannot be read counts as empty.
std::string contents_of(const fs::path& path) {
    std::error_code ignored;
    try {
        return fs::is_regular_file(path, ignored) ? read_file(path, max_own_file_bytes) : "";
    } catch (const Refusal&) {
        return "";
    }
}

std::vector<fs::path> files_in(const fs::path& folder) {
    std::error_code ignored;
    return {fs::directory_iterator(folder, ignored), fs::directory_iterator()};
}

/// Oldest first, so that they keep their order.
void add_new_recents(Preferences& to, const Preferences& from, const Preferences& known) {
    for (const std::string& file : from.recent_files | std::views::reverse)
        if (!std::ranges::contains(known.recent_files, file)) to.add_recent(file);
}

} // namespace

StoredState::StoredState() : StoredState(users_folder()) {}

StoredState::StoredState(fs::path folder) : folder_(std::move(folder)), work_id_(new_id()) {}

StoredState::Loaded StoredState::load() {
    if (folder_.empty()) return {};
    const FolderLock lock(folder_);
    Loaded loaded;
    seen_toml_ = contents_of(state_path());
    seen_ = read(seen_toml_, loaded.problem);
    loaded.preferences = seen_.preferences;
    loaded.document = std::exchange(seen_.document, std::nullopt);
    tidy_texts(seen_, seen_, loaded.preferences);
    return loaded;
}

void StoredState::store(Preferences& preferences, const Document& document) {
    create_folder();
    const FolderLock lock(folder_);
    StateFile old = seen_;
    if (const std::string toml = contents_of(state_path()); toml != seen_toml_) {
        std::string ignored_problem;
        old = read(toml, ignored_problem);
        add_new_recents(preferences, old.preferences, seen_.preferences);
        preferences.tasks_done.insert(old.preferences.tasks_done.begin(), old.preferences.tasks_done.end());
        if (old.document && old.document != document && old.document->has_unsaved_work())
            preferences.add_recent(keep_as(*old.document, old.work_id.empty() ? new_id() : old.work_id));
    }
    StateFile current{preferences, document, work_id_};
    seen_toml_ = write_state_file(current, state_path());
    current.document.reset();
    seen_ = current;
    tidy_texts(old, current, preferences);
}

std::string StoredState::keep(const Document& document) {
    create_folder();
    return keep_as(document, std::exchange(work_id_, new_id()));
}

std::vector<KeptWork> StoredState::kept_work() const {
    std::vector<KeptWork> all;
    std::error_code ignored;
    for (const fs::path& file : files_in(folder_))
        if (is_kept_work(file)) all.push_back({file, fs::last_write_time(file, ignored)});
    std::ranges::sort(all, std::ranges::greater(), &KeptWork::time);
    return all;
}

bool StoredState::is_kept_work(const std::string& path) const {
    std::error_code ignored;
    const fs::path file = path;
    return file.filename().string().starts_with(kept_prefix) && fs::equivalent(file.parent_path(), folder_, ignored);
}

void StoredState::create_folder() const {
    if (folder_.empty()) throw Refusal("neither HOME nor XDG_STATE_HOME is set, so the window's state is not kept");
    std::error_code ignored; // write_file names the cause
    fs::create_directories(folder_, ignored);
}

/// A damaged file is set aside, as it may hold more than could be read.
StateFile StoredState::read(const std::string& toml, std::string& problem) const {
    std::error_code ignored;
    if (!fs::exists(state_path(), ignored)) return {};
    StateFile state = parse_state_file(toml, state_path());
    if (state.damage.empty()) return state;
    const fs::path aside = folder_ / fmt::format("unread-{}.toml", new_id());
    fs::rename(state_path(), aside, ignored);
    problem = fmt::format("{} could not be restored ({}). Its file is kept as {}",
                          state.document ? "Part of the last state" : "The last state", state.damage, aside.string());
    return state;
}

std::string StoredState::keep_as(const Document& document, const std::string& work_id) const {
    const std::string named = document.scene_path.empty() ? document.scene.job.source.path : document.scene_path;
    const std::string stem = named.empty() ? "formulas" : fs::path(named).stem().string().substr(0, longest_stem);
    const std::string path = folder_ / fmt::format("{}{}-{}.toml", kept_prefix, stem, work_id);
    // With its code inline, so that it opens whatever becomes of the source file.
    Scene scene = document.scene;
    scene.source_is_file = false;
    std::string toml = to_toml(scene, path);
    if (toml.size() > max_text_file_bytes) {
        scene.job.source.path = fs::path(path).replace_extension(".cu");
        scene.source_is_file = true;
        write_file(scene.job.source.path, scene.job.source.text);
        toml = to_toml(scene, path);
    }
    write_file(path, toml);
    return path;
}

/// Code that no state file names is left from a crash or a damaged file, and is kept.
void StoredState::tidy_texts(const StateFile& old, const StateFile& current, Preferences& preferences) const {
    for (const fs::path& file : files_in(texts_folder(state_path()))) {
        const std::string name = file.filename();
        if (std::ranges::contains(current.texts, name)) continue;
        std::error_code error;
        if (std::ranges::contains(old.texts, name) || !holds_code(name) || fs::is_empty(file, error)) {
            fs::remove(file, error);
            continue;
        }
        const fs::path kept = folder_ / fmt::format("{}{}.cu", kept_prefix, name);
        fs::rename(file, kept, error);
        if (!error) preferences.add_recent(kept);
    }
}

} // namespace threadmap::workspace
