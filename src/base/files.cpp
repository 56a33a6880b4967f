#include "base/files.hpp"

#include "base/diagnostic.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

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

bool put(std::FILE* file, std::string_view bytes) {
    return std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0;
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
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    std::string plain;
    plain.reserve(text.size());
    for (std::size_t i = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0; i < text.size(); ++i) {
        if (text[i] == '\r' && text[i + 1] == '\n') continue;
        plain += text[i] == '\r' ? '\n' : text[i];
    }
    return plain;
}

void write_file(const std::string& path, std::string_view bytes) {
    std::error_code ignored;
    const fs::file_status old = fs::status(path, ignored);
    if (fs::exists(old) && !fs::is_regular_file(old)) { // a pipe or a device must not be replaced
        const File file(std::fopen(path.c_str(), "wbe"));
        if (!file || !put(file.get(), bytes)) throw failure("write", path, errno);
        return;
    }
    const std::string target = fs::exists(old) ? fs::canonical(path).string() : path;
    const std::string draft = fmt::format("{}.{}.tmp", target, getpid());
    const File file(std::fopen(draft.c_str(), "wbe"));
    if (!file) throw failure("write", path, errno);
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
    if (put(file.get(), bytes) && fsync(fileno(file.get())) == 0 && std::rename(draft.c_str(), target.c_str()) == 0)
        return;
    const int error = errno;
    fs::remove(draft, ignored);
    throw failure("write", path, error);
}

std::string path_beside(const std::string& file, const std::string& path) {
    return (fs::path(file).parent_path() / path).lexically_normal().string();
}

} // namespace threadmap
