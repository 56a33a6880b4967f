#include "base/open_file.hpp"

#include "base/diagnostic.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace threadmap {

OpenFile::OpenFile(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) refuse();
}

OpenFile::~OpenFile() {
    close(descriptor_);
}

void OpenFile::refuse() const {
    throw Refusal(Diagnostic{.message = "cannot read it: " + std::generic_category().message(errno), .file = path_});
}

u64 OpenFile::size() const {
    struct stat facts{};
    if (fstat(descriptor_, &facts) != 0) refuse();
    return facts.st_size;
}

void OpenFile::read(u64 offset, std::span<u8> out) const {
    while (!out.empty()) {
        const ssize_t count = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
        if (count < 0) refuse();
        if (count == 0) return;
        offset += count;
        out = out.subspan(count);
    }
}

} // namespace threadmap
