// From the user's code to a parsed module with typed kernels. NVIDIA's compiler is the only front end.
#pragma once

#include "base/diagnostic.hpp"
#include "base/progress.hpp"
#include "debug/debug_info.hpp"
#include "ptx/module.hpp"
#include "source/source.hpp"

#include <memory>
#include <string>
#include <vector>

namespace threadmap {

struct CompileRequest {
    Source source;
    CompileOptions options;
    /// The kernel as the user named it, so that a template can be instantiated; several have ';' between.
    std::string kernel;
    /// "LINE:EXPR", or empty. Kernels then write to an extra array, "probe".
    std::string probe;
    /// Compile main and its host code too, as device code, for program/ to follow.
    bool with_main = false;
    bool operator==(const CompileRequest&) const = default;
};

struct Parameter {
    std::string name;
    debug::TypeId type = 0; ///< into Compiled::debug
};

struct Kernel {
    std::string name; ///< "ops::linear_ramp<float,128>"
    int function = 0; ///< into ptx::Module::functions
    int line = 0;
    std::vector<Parameter> parameters;
    std::string asked_as;  ///< a template's instance, as the request or the source spelt it
    bool is_guess = false; ///< a template that nobody gave arguments for
};

/// Optimised and hand-written PTX get their names and types filled in too, so every Compiled reads alike.
struct Compiled {
    CompileRequest request;
    ptx::Module module;
    debug::DebugInfo debug; ///< shared arrays included
    std::vector<Kernel> kernels;
    std::vector<Diagnostic> warnings;
    bool has_main = false;
};

/// Runs NVRTC in a warm child process and remembers recent results. Any thread may call it.
class Compiler {
public:
    Compiler();
    ~Compiler();
    Compiler(const Compiler&) = delete;
    Compiler& operator=(const Compiler&) = delete;

    /// Host code is left out. Throws a Refusal that holds the compiler's errors at the user's lines.
    std::shared_ptr<const Compiled> compile(const CompileRequest& request, Progress& progress);

    /// For code that threadmap prepared itself. `headers` are (name, text); CUDA's own are found too.
    std::string to_ptx(const Source& source, const std::vector<std::string>& flags, const std::vector<Setting>& headers,
                       Progress& progress);

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Every main() calls this first. In the child process it serves compile requests and never returns.
void serve_compiler_if_asked(int argc, char** argv);

} // namespace threadmap
