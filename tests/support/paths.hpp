// Where tests find the project, and where they may write.
#pragma once

#include <string>
#include <string_view>

namespace threadmap::test {

/// The environment variable THREADMAP_SOURCE_DIR overrides the root, for tests copied to another machine.
std::string source_path(std::string_view relative);
std::string built_program(std::string_view name);
std::string cuda_tool(std::string_view name);

/// A new folder, removed with its owner.
class ScratchFolder {
public:
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    std::string path(std::string_view name = {}) const;
    /// Returns the file's path.
    std::string write(std::string_view name, std::string_view bytes) const;

private:
    std::string root_;
};

} // namespace threadmap::test
