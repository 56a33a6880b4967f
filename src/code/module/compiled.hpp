// Compiled code as everything after the compiler sees it: a module, its types, and its kernels.
#pragma once

#include "base/diagnostic.hpp"
#include "code/debug/debug_info.hpp"
#include "code/ptx/module.hpp"
#include "code/source/source.hpp"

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
    /// Whole numbers for the sizes that the source uses and never declares, or declares only for the host.
    std::vector<Setting> sizes;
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
    std::string asked_as;         ///< a template's instance, as the request or the source spelt it
    bool is_of_a_library = false; ///< Thrust's or CUB's
    bool is_guess = false;        ///< a template that nobody gave arguments for
};

/// Optimised and hand-written PTX get their names and types filled in too, so every Compiled reads alike.
struct Compiled {
    CompileRequest request;
    ptx::Module module;
    debug::DebugInfo debug; ///< shared arrays included
    std::vector<Kernel> kernels;
    std::vector<Diagnostic> warnings; ///< about the text, where it does not do what it seems to
    std::vector<std::string> unused_defines;
    bool is_linked = false; ///< from nvcc's build of a whole program, and not by NVRTC
    bool has_main = false;
};

} // namespace threadmap
