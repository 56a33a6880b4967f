// Where nvcc, the host compiler and their companions are, and how they are run.
#pragma once

#include "base/progress.hpp"

#include <string>
#include <vector>

namespace threadmap {

struct Toolchain {
    std::string nvcc;
    std::string host_compiler;
    std::vector<std::string> folders; ///< all that they need to read and run
};

/// Throws a Refusal that says what is missing, and how to get it.
Toolchain find_toolchain();
/// "addr2line" or "readelf". Throws likewise.
std::string find_binary_tool(const std::string& name);
/// The folders of the C++ library and the others that a built program loads.
std::vector<std::string> toolchain_libraries();

/// Where the host compiler looks for headers; none if it is not there.
const std::vector<std::string>& host_header_folders();

/// For `doctor`: each compiler's version and place, on a line of its own.
std::string describe_toolchain(Progress& progress);
/// For `doctor`. Throws a Refusal that says why there is none.
std::string describe_confinement(Progress& progress);

} // namespace threadmap
