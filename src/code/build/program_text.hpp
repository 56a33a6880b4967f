// All the text of a program: its sources, and the headers that they may read.
#pragma once

#include "code/build/program_builder.hpp"
#include "code/source/outline.hpp"

#include <functional>

namespace threadmap {

struct ProgramText {
    explicit ProgramText(const BuildRequest& request);
    bool operator==(const ProgramText&) const = default;

    /// The source or header at this path; null if there is none.
    const Source* find(const std::string& path) const;
    /// Whether nvcc must compile this source as CUDA.
    bool is_cuda(std::size_t source) const;
    /// At the first use of an identifier, or else at the file alone.
    Diagnostic at_first_use(std::string_view name, const std::string& message) const;
    /// Likewise, of an #include.
    Diagnostic at_include(std::string_view name, const std::string& message) const;

    std::vector<Source> sources; ///< the main one first
    std::vector<Source> headers;
    Names identifiers;
    Names unfound_includes; ///< the toolchain's, and missing ones
    /// Whether a macro names a header, which is then not among `headers`.
    bool has_computed_include = false;
    bool launches_from_the_device = false;

private:
    void add_includes(const Source& file, const Source& source, const CompileOptions& options, Names& seen);
    Diagnostic at_first(const std::function<bool(const Token&)>& matches, const std::string& message) const;
};

} // namespace threadmap
