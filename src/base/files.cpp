#include "base/files.hpp"

#include "base/diagnostic.hpp"
#include "base/file_draft.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>

namespace threadmap {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

Refusal failure(std::string_view verb, const std::string& path, int error) {
    return Refusal(fmt::format("cannot {} '{}': {}", verb, path, std::generic_category().message(error)));
}

/// Unlike fs::canonical, it also follows a link to a file that is not there yet.
fs::path behind_links(const std::string& path) {
    constexpr int most_links = 40;
    fs::path target = path;
    for (int links = 0; links < most_links; ++links) {
        std::error_code is_no_link;
        const fs::path next = fs::read_symlink(target, is_no_link);
        if (is_no_link) return target;
        target = target.parent_path() / next;
    }
    throw failure("write", path, ELOOP);
}

/// As far as the system allows: only root can give a file away.
void copy_owner_and_mode(const struct stat& old, std::FILE* file) {
    if (fchown(fileno(file), old.st_uid, old.st_gid) != 0) std::ignore = fchown(fileno(file), getuid(), old.st_gid);
    fchmod(fileno(file), old.st_mode & ALLPERMS);
}

} // namespace

std::string read_file(const std::string& path, u64 max_bytes) {
    const File file(std::fopen(path.c_str(), "rbe"));
    if (!file) throw failure("read", path, errno);
    std::string bytes;
    std::array<char, 65536> chunk{};
    while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
        bytes.append(chunk.data(), count);
        if (bytes.size() > max_bytes)
            throw Refusal(fmt::format("'{}' is larger than the limit of {}", path, byte_size(max_bytes)));
    }
    if (std::ferror(file.get()) != 0) throw failure("read", path, errno);
    return bytes;
}

std::string read_text_file(const std::string& path) {
    std::string text = read_file(path, max_text_file_bytes);
    if (text.contains('\0'))
        throw Refusal(fmt::format("'{}' holds zero bytes, so it is UTF-16 or not text at all", path),
                      "Save it as UTF-8.");
    return with_plain_line_endings(std::move(text));
}

std::string with_plain_line_endings(std::string text) {
    std::string plain;
    plain.reserve(text.size());
    for (std::size_t i = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0; i < text.size(); ++i) {
        if (text[i] == '\r' && text[i + 1] == '\n') continue;
        plain += text[i] == '\r' ? '\n' : text[i];
    }
    return plain;
}

void require_writable(const std::string& path) {
    struct stat old{};
    if (stat(path.c_str(), &old) != 0 || !S_ISREG(old.st_mode)) return;
    if ((old.st_mode & S_IWUSR) == 0 || access(path.c_str(), W_OK) != 0)
        throw Refusal(fmt::format("cannot write '{}': it is read-only", path),
                      "Choose another name, or make it writable.");
}

FileDraft::FileDraft(std::string path)
    : path_(std::move(path)), file_(nullptr, [](std::FILE* file) { CloseFile()(file); }) {
    require_writable(path_);
    struct stat old{};
    const bool exists = stat(path_.c_str(), &old) == 0;
    if (!exists || S_ISREG(old.st_mode))
        draft_ = behind_links(path_).parent_path() / fmt::format(".threadmap-{:08x}.tmp", std::random_device()());
    file_.reset(draft_.empty() ? std::fopen(path_.c_str(), "wbe") : std::fopen(draft_.c_str(), "wbxe"));
    if (!file_) throw failure("write", path_, errno);
    if (exists && !draft_.empty()) copy_owner_and_mode(old, file_.get());
}

FileDraft::~FileDraft() {
    std::error_code ignored;
    if (!draft_.empty()) fs::remove(draft_, ignored);
}

void FileDraft::append(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0)
        throw failure("write", path_, errno);
}

void FileDraft::finish() {
    if (draft_.empty()) return;
    if (fsync(fileno(file_.get())) != 0 || std::rename(draft_.c_str(), behind_links(path_).c_str()) != 0)
        throw failure("write", path_, errno);
    draft_.clear();
}

void write_file(const std::string& path, std::string_view bytes) {
    FileDraft draft(path);
    draft.append(bytes);
    draft.finish();
}

std::string whole_path(const std::string& path) {
    std::error_code ignored;
    return (fs::current_path(ignored) / path).lexically_normal();
}

std::string path_beside(const std::string& file, const std::string& path) {
    return (fs::path(file).parent_path() / path).lexically_normal().string();
}

} // namespace threadmap
