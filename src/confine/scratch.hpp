// A private temporary folder. A small process waits to remove it, so that it goes even if threadmap is killed.
#pragma once

#include "confine/descriptor.hpp"

#include <string>

namespace threadmap::confine {

class Scratch {
public:
    Scratch();
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    /// Absolute, and through no link.
    const std::string& path() const { return path_; }
    /// Makes the folders on the way too. Returns the whole path.
    std::string write(const std::string& name, std::string_view bytes) const;

private:
    std::string path_;
    Descriptor line_to_remover_;
    int remover_ = 0;
};

} // namespace threadmap::confine
