// What to run and how to judge it: all that a result depends on.
#pragma once

#include "code/source/source.hpp"
#include "run/launch/launch_spec.hpp"

#include "run/launch/program_spec.hpp"
#include <string>
#include <vector>

namespace threadmap {

struct Job {
    Source source;
    CompileOptions compiler;
    LaunchSpec launch;
    std::vector<std::string> allow; ///< "KIND" or "KIND:ARRAY"
    std::vector<Setting> expect;    ///< ARRAY = FILE.npy, REFERENCE.cu or an expression
    double tolerance = 1e-4;
    ProgramSpec program;
    std::vector<std::string> deny; ///< like `allow`
    bool operator==(const Job&) const = default;
};

inline bool is_already_compiled(const Job& job) {
    return has_ending(job.source.path, ".ptx") || !job.compiler.ptx.empty();
}

/// Whether an expectation's value names a file rather than being an expression.
inline bool expects_a_file(std::string_view value) {
    return has_ending(value, ".npy") || has_ending(value, ".cu") || has_ending(value, ".cuh") ||
           has_ending(value, ".ptx") || has_ending(value, ".bin");
}

} // namespace threadmap
