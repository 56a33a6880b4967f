// The one path from a job to its findings: compile, plan, run on either engine, analyse.
#pragma once

#include "base/diagnostic.hpp"
#include "judge/analysis/analysis.hpp"
#include "judge/pipeline/job.hpp"
#include "run/gpu/engine.hpp"

#include <memory>
#include <optional>
#include <string>

namespace threadmap {

class Compiler;

enum class BackendChoice : u8 { Auto, Cuda, Cpu };

enum class Depth : u8 {
    Map,    ///< the record, and the findings that need little or no replay
    Errors, ///< races and the other errors too
    Full,   ///< and what the mapping costs
};

struct RunOptions {
    BackendChoice backend = BackendChoice::Auto;
    Depth depth = Depth::Full;
    /// Guess what the launch leaves open, as the window does, instead of naming the missing flags.
    bool guess = false;
    RunLimits limits;
    /// Count the faults of a probe that was added unasked as errors.
    bool judges_probe = false;
    /// For a trial of a fix, which need not pay for a new build of the host just to have its printf formats checked.
    bool may_keep_old_formats = false;
    /// A program's sizes are likely to change, so it is built to take them when it starts, if it can be.
    bool expects_other_sizes = false;
    /// A whole program is built and run with the user's own rights. Only the command line sets it.
    bool is_unconfined = false;
    /// The CPU time that a program's host code may take.
    u64 program_seconds = 30;
};

/// Cheap to copy.
struct Outcome {
    Job job;                                  ///< with any guesses filled in, and its text tidied if it had to be
    std::optional<std::string> text_as_given; ///< if it was tidied
    LaunchSpec known_launch;                  ///< what the flags and the text say of it, if the rest is guessed
    bool is_fitted = false;                   ///< the guess was searched for, and may hold at these sizes only
    bool followed_main = false;
    bool is_unconfined = false; ///< as it was asked for, so that trials of a fix are too
    /// The --arg names that took the place of a value in the program's own text.
    std::vector<std::string> set_in_main;
    /// What was not used as it was given. Some have a remedy, whose edits are of the text as given.
    std::vector<Diagnostic> warnings;
    std::vector<std::string> unused_args;
    std::shared_ptr<const Plan> plan;
    std::shared_ptr<const Record> record;
    /// The record again, if its blocks were screened as it was made, and found clear.
    std::shared_ptr<const Record> record_of_clear_blocks;
    Analysis analysis;
    /// The same run before a probe was added unasked; null if none was.
    std::shared_ptr<const Outcome> unprobed;
    /// "NVIDIA H100, interop", or "CPU (no NVIDIA driver is installed)".
    std::string engine;
};

/// Keeps the compiler and the GPU warm between runs. Several threads may use it at once.
class Runner {
public:
    /// The GPU is opened on first use. `gl` lets it record straight into OpenGL buffers.
    explicit Runner(gpu::SharedGlContext gl = {});
    ~Runner();
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;

    /// Throws a Refusal if the job cannot be run, and Cancelled.
    Outcome run(const Job& job, const RunOptions& options, Progress& progress);
    /// Analyses an outcome again at `options.depth`, so that a picture need not wait for a replay.
    void deepen(Outcome& outcome, const RunOptions& options, Progress& progress);
    /// The steps of run() up to the plan; the record is null.
    Outcome prepare(const Job& job, const RunOptions& options, Progress& progress);
    /// The step of run() after prepare(): sets the record and the engine.
    void record(Outcome& outcome, const RunOptions& options, Progress& progress);
    /// A program's outcome as it was once one of its steps was done. Its findings are not looked for again.
    Outcome at_step(const Outcome& outcome, const ProgramStep& step, const RunOptions& options, Progress& progress);

    /// The outcome's launches on optimised code; its arrays have the same indices.
    std::shared_ptr<const Plan> optimized_plan(const Outcome& outcome, Progress& progress);

    Compiler& compiler();
    /// Throws a Refusal that says why there is no usable GPU.
    gpu::Engine& gpu();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace threadmap
