#include "confine/folder_view.hpp"

#include <fstream>

namespace threadmap::confine {
namespace {

namespace fs = std::filesystem;

/// The rest of a large folder is linked as it is asked for.
constexpr std::size_t links_in_advance = 256;
constexpr std::size_t links_for_a_listing = 100'000;

} // namespace

FolderView::FolderView(const Command& command) : view_(command.working_folder), shown_(command.shown_folder) {
    if (!shown_.empty()) link_entries({}, links_in_advance);
}

// Errors are left for the program's own call to meet.
void FolderView::link(const fs::path& name) {
    std::error_code ignored;
    if (fs::exists(shown_ / name, ignored) && linked_.insert(name).second)
        fs::create_symlink(shown_ / name, view_ / name, ignored);
}

void FolderView::link_entries(const fs::path& folder, std::size_t most) {
    std::error_code error;
    for (fs::directory_iterator at(shown_ / folder, error), end; !error && at != end && most > 0; at.increment(error)) {
        link(folder / at->path().filename());
        --most;
    }
}

void FolderView::replace_link(const fs::path& name, Use use) {
    std::error_code ignored;
    const fs::path place = view_ / name;
    const fs::path original = fs::read_symlink(place, ignored);
    if (fs::is_directory(original, ignored)) {
        fs::remove(place, ignored);
        fs::create_directory(place, ignored);
    } else if (use != Use::Enter && fs::is_regular_file(original, ignored) && std::ifstream(original).is_open()) {
        fs::remove(place, ignored);
        std::ofstream copy(place, std::ios::binary);
        if (use == Use::Change) copy << std::ifstream(original, std::ios::binary).rdbuf();
    }
}

void FolderView::prepare(const fs::path& path, Use use) {
    fs::path whole = path.lexically_normal().lexically_relative(view_);
    if (whole.empty() || *whole.begin() == "..") return;
    if (!whole.has_filename()) whole = whole.parent_path();
    if (whole == ".") whole.clear();

    fs::path name;
    for (const fs::path& part : whole) {
        name /= part;
        link(name);
        if (std::error_code ignored; !fs::is_symlink(view_ / name, ignored)) continue;
        if (use == Use::Look || (use == Use::Name && name == whole)) return;
        replace_link(name, name == whole ? use : Use::Enter);
    }
    if (use == Use::Enter) link_entries(whole, links_for_a_listing);
}

} // namespace threadmap::confine
