// From a job that is a whole program to its plan.
#pragma once

#include "judge/pipeline/program_sizes.hpp"
#include "judge/pipeline/runner.hpp"
#include "run/program/entry.hpp"
#include "run/program/program_code.hpp"

namespace threadmap {

/// What a Runner keeps warm for whole programs.
struct Workshop {
    Compiler& compiler;
    ProgramCompiler& programs;
    /// Null unless launches are to run on a GPU. It is called only for a program, as opening one takes time.
    std::function<const gpu::Engine*()> gpu;
};

/// Whether there is a main to run, and the flags leave the launch to it.
bool is_a_whole_program(const Job& job);

class WholeProgram {
public:
    /// Throws a Refusal for a file that cannot be read, and for flags that --entry lacks.
    WholeProgram(const Job& job, const RunOptions& options, const Workshop& workshop, Progress& progress);

    /// The --arg names that go to the function of --entry.
    const std::vector<std::string>& entry_args() const { return entry_.args; }

    /// `kernels` has the text to build, and the values of its undeclared sizes. Throws the compiler's own Refusal.
    void build(const CompileRequest& kernels);
    /// Likewise, from the adjustable text. Returns whether that serves.
    bool build_for_any_size(const CompileRequest& kernels, const SizedProgram& sized);
    /// Sets the outcome's plan, and adds to its warnings. `notes` go before the plan's own.
    void run(Outcome& outcome, const std::vector<std::string>& notes) const;

private:
    void build_from(const std::string& text, const CompileRequest& kernels);

    const Job job_;
    const RunOptions& options_;
    const Workshop& workshop_;
    Progress& progress_;
    EntryCall entry_;
    std::vector<Source> others_;
    std::string input_;
    std::vector<Setting> environment_;
    ProgramCode code_;
};

} // namespace threadmap
