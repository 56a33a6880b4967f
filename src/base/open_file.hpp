// A large file that is read a part at a time, by any thread. It stays readable if it is deleted.
#pragma once

#include "base/numbers.hpp"

#include <span>
#include <string>

namespace threadmap {

class OpenFile {
public:
    /// Failures are Refusals that name the path and the cause.
    explicit OpenFile(std::string path);
    ~OpenFile();
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;

    u64 size() const;
    /// Past its end, `out` is left as it is.
    void read(u64 offset, std::span<u8> out) const;

private:
    [[noreturn]] void refuse() const;

    std::string path_;
    int descriptor_;
};

} // namespace threadmap
