// One module from the PTX that nvcc made of each of a program's sources.
#pragma once

#include "code/module/compiled.hpp"

#include <memory>
#include <string>
#include <vector>

namespace threadmap {

struct LinkedPart {
    std::string ptx;
    std::string file;   ///< as the PTX's .file directives name the source
    int first_line = 0; ///< added to its line numbers
};

/// Added to a name that an earlier part has given to something else, before the part's number.
constexpr std::string_view repeated_name_mark = "$part";

/// `debug_build` lends its names and types to optimised code; it may be null.
std::shared_ptr<const Compiled> link(const CompileRequest& request, const std::vector<LinkedPart>& parts,
                                     const Compiled* debug_build);

} // namespace threadmap
