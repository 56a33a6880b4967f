// The user's code, exactly as they see it. Every line number and TextEdit refers to this text.
#pragma once

#include "base/text.hpp"

#include <string>
#include <vector>

namespace threadmap {

struct Source {
    /// For messages, and to find local includes. Pasted and generated code has a made-up name.
    std::string path;
    /// CUDA C++ in any of the forms that people paste, or PTX.
    std::string text;
    bool operator==(const Source&) const = default;
};

struct CompileOptions {
    std::vector<Setting> defines;
    std::vector<std::string> include_dirs;
    std::string arch; ///< "sm_80"; empty for the default
    bool optimized = false;
    /// A file with the PTX that another compiler made of the source, which may then be in any language.
    std::string ptx;
    /// For PTX, which has no names or types: each parameter as NAME=TYPE, such as "out=float*".
    std::vector<Setting> parameters;
    bool operator==(const CompileOptions&) const = default;
};

} // namespace threadmap
