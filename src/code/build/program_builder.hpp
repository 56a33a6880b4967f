// From a whole program to an executable, through nvcc and the host compiler. Both run confined.
#pragma once

#include "base/diagnostic.hpp"
#include "base/numbers.hpp"
#include "base/progress.hpp"
#include "code/source/source.hpp"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace threadmap {

struct BuildRequest {
    Source source;
    std::vector<Source> others; ///< .cu, .cpp or .c
    CompileOptions options;     ///< the device code is -G unless it says `optimized`
    /// Whole numbers for names that nothing declares, as in CompileRequest.
    std::vector<Setting> sizes;
    bool is_confined = true;

    bool operator==(const BuildRequest&) const = default;
};

/// The device code of one source.
struct DeviceCode {
    std::string path;     ///< of the source, as the request gave it or, in a user's own build, as the PTX does
    std::string ptx_file; ///< what the PTX's .file directives call that source
    std::string ptx;
};

struct SourceLine {
    std::string path; ///< as the request gave it, for one of its sources
    int line = 0;     ///< 0 if there is none

    bool operator==(const SourceLine&) const = default;
};

/// A printf whose format does not fit its arguments, as the compiler saw it.
struct FormatMismatch {
    SourceLine place;
    std::string expected; ///< "int"; empty if there is no conversion for the argument
    std::string given;    ///< "double"; empty if there is no argument for the conversion
};

/// Its files last as long as it does. Any thread may use it.
class Executable {
public:
    virtual ~Executable() = default;

    /// For each list of frames, the innermost that lies in the program's own code, and not in a library's or CUDA's
    /// headers. Addresses are as in wire::Frames.
    virtual std::vector<SourceLine> lines_of(std::span<const std::vector<u64>> stacks, Progress& progress) const = 0;

    std::string path;
    std::string library_folder;                 ///< holds the runtime library
    std::string folder;                         ///< the program's own, which it may read; empty for pasted text
    std::string working_folder;                 ///< whose files it finds by relative names; may be empty
    std::vector<std::string> runtime_libraries; ///< those in library_folder that it needs, by name
    std::vector<std::string> other_libraries;   ///< files that it links to, outside the toolchain and the system
    std::vector<DeviceCode> device_code;
    std::vector<FormatMismatch> format_mismatches;
    /// What had to be supplied or mended before it compiled; for a user's own build, the flags that would help.
    std::vector<Diagnostic> warnings;
};

/// Remembers recent builds, and sees when a header has changed. Any thread may call it.
class ProgramBuilder {
public:
    ProgramBuilder();
    ~ProgramBuilder();
    ProgramBuilder(const ProgramBuilder&) = delete;
    ProgramBuilder& operator=(const ProgramBuilder&) = delete;

    /// Throws a Refusal that holds the errors at the user's lines. A missing header comes first. The diagnostic for an
    /// undefined identifier has that name as its remedy's subject.
    std::shared_ptr<const Executable> build(const BuildRequest& request, Progress& progress);

    /// The optimised device code of the same program, with line numbers, and with no host build.
    std::vector<DeviceCode> optimized_device_code(const BuildRequest& request, Progress& progress);

    /// A program that the user built. Throws a Refusal that names the build flags that it lacks.
    std::shared_ptr<const Executable> adopt(const std::string& path, bool is_confined, Progress& progress);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace threadmap
