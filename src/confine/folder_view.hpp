// A working folder that looks like another, which it never changes. It holds links to that folder's entries, and a link
// gives way to a copy just before the program writes there. This is a convenience: the walls do not depend on it.
#pragma once

#include "confine/command.hpp"
#include "confine/descriptor.hpp"

#include <filesystem>
#include <set>

namespace threadmap::confine {

class FolderView {
public:
    enum class Use : u8 {
        Look,      ///< read it, or ask about it
        Name,      ///< make, remove or rename it
        Enter,     ///< list it, or work in it
        Change,    ///< write into it
        Overwrite, ///< empty it first
    };

    explicit FolderView(const Command& command);

    /// Readies an absolute path for its use.
    void prepare(const std::filesystem::path& path, Use use);

private:
    void link(const std::filesystem::path& name);
    void link_entries(const std::filesystem::path& folder, std::size_t most);
    void replace_link(const std::filesystem::path& name, Use use);

    std::filesystem::path view_;
    std::filesystem::path shown_;
    std::set<std::filesystem::path> linked_; ///< ever, so that what the program removes stays away
};

/// Makes each call of this process that names a file wait for the listener that is returned. There is none where the
/// kernel has none to give, as in a container that listens itself.
Descriptor announce_file_calls();
/// Prepares for each call that the listener hears, and lets it go on. Returns when nothing can call any more.
void serve_file_calls(const Descriptor& listener, FolderView& view, const Command& command);

} // namespace threadmap::confine
