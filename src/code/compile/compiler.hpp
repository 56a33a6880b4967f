// From the user's code to a parsed module with typed kernels. NVIDIA's compiler is the only front end.
#pragma once

#include "base/progress.hpp"
#include "code/module/compiled.hpp"

#include <memory>
#include <string>
#include <vector>

namespace threadmap {

constexpr std::string_view no_kernel_message = "there is no kernel here";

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
