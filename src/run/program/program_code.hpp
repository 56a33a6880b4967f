// A program, ready to run: its executable, and the device code that stands behind the names that it uses.
#pragma once

#include "code/build/program_builder.hpp"
#include "code/compile/compiler.hpp"
#include "run/program/host_text.hpp"

#include <list>
#include <map>
#include <mutex>
#include <optional>

namespace threadmap {

/// A module, with its kernels and variables by the names that the executable has for them.
struct NamedCode {
    std::shared_ptr<const Compiled> code;
    std::map<std::string, int> kernels;   ///< into Compiled::kernels
    std::map<std::string, int> variables; ///< into ptx::Module::variables
};

struct ProgramCode {
    std::shared_ptr<const Executable> executable;
    NamedCode recorded; ///< as the user asked for it
    /// Gives the program its values. It is optimised where it can be, as the user's own build is, and has no probe.
    NamedCode live;
    std::shared_ptr<const Compiled> optimized; ///< only for linked code, and null if there is none
    std::vector<Source> other_sources;
    /// The text that was built and the one that is run, if they differ in their device functions.
    std::optional<std::pair<HostText, HostText>> edit;
};

/// NVRTC compiles the kernels if it arrives at the same ones as nvcc, so that an edit inside one needs no new build.
/// Otherwise, as for Thrust or for several sources, nvcc's own PTX is used. Any thread may call it.
class ProgramCompiler {
public:
    explicit ProgramCompiler(Compiler& compiler) : compiler_(compiler) {}

    /// `kernels` is the same source for NVRTC. Throws a Refusal with the compiler's errors. The trial of a fix
    /// takes the formats of printf on trust.
    ProgramCode compile(const BuildRequest& request, const CompileRequest& kernels, bool may_keep_old_formats,
                        Progress& progress);
    /// For a program that the user has built.
    ProgramCode adopt(const std::string& path, bool is_confined, Progress& progress);

private:
    struct Built {
        BuildRequest request;
        HostText host;
        std::shared_ptr<const Executable> executable;
        std::shared_ptr<const Compiled> linked;
        std::shared_ptr<const Compiled> optimized; ///< if NVRTC could not serve
    };

    enum class Likeness : u8 { Same, ButForDeviceCode, ButForDeviceCodeAndPrints };

    std::optional<Built> recall(const BuildRequest& request, const HostText& host, Likeness likeness);
    void remember(Built built);
    std::optional<ProgramCode> through_nvrtc(const Built& built, CompileRequest kernels, Progress& progress);

    Compiler& compiler_;
    ProgramBuilder builder_;
    std::mutex mutex_;
    std::list<Built> recent_;
};

} // namespace threadmap
