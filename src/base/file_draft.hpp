// A file that is written piece by piece, and takes the old one's place only when it is whole.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace threadmap {

class FileDraft {
public:
    /// It keeps the old file's mode, and writes through symbolic links. Failures are Refusals.
    explicit FileDraft(std::string path);
    /// Leaves the old file as it was, unless finish() was called.
    ~FileDraft();
    FileDraft(const FileDraft&) = delete;
    FileDraft& operator=(const FileDraft&) = delete;

    void append(std::string_view bytes);
    void finish();

private:
    std::string path_;
    std::filesystem::path draft_; ///< empty for a pipe or a device, which must not be replaced
    std::unique_ptr<std::FILE, void (*)(std::FILE*)> file_;
};

} // namespace threadmap
