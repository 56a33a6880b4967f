#include "support/paths.hpp"

#include "base/files.hpp"

#include <cstdlib>
#include <filesystem>

namespace threadmap::test {

namespace fs = std::filesystem;

std::string source_path(std::string_view relative) {
    const char* root = std::getenv("THREADMAP_SOURCE_DIR");
    return (fs::path(root != nullptr ? root : SOURCE_DIR) / relative).string();
}

std::string built_program(std::string_view name) {
    return (fs::read_symlink("/proc/self/exe").parent_path() / name).string();
}

std::string cuda_tool(std::string_view name) {
    const fs::path tool = fs::path(CUDA_BIN_DIR) / name;
    return fs::exists(tool) ? tool.string() : std::string(name);
}

ScratchFolder::ScratchFolder() : root_(fs::temp_directory_path() / "threadmap-test-XXXXXX") {
    if (mkdtemp(root_.data()) == nullptr) throw std::system_error(errno, std::generic_category(), root_);
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
}

std::string ScratchFolder::path(std::string_view name) const {
    return (fs::path(root_) / name).string();
}

std::string ScratchFolder::write(std::string_view name, std::string_view bytes) const {
    fs::create_directories(fs::path(path(name)).parent_path());
    write_file(path(name), bytes);
    return path(name);
}

} // namespace threadmap::test
