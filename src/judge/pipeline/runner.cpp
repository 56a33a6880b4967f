#include "judge/pipeline/runner.hpp"

#include "code/compile/compiler.hpp"
#include "judge/analysis/screening.hpp"
#include "judge/analysis/severities.hpp"
#include "judge/pipeline/expectations.hpp"
#include "judge/pipeline/guess_search.hpp"
#include "judge/pipeline/relaunch.hpp"
#include "run/cpu/engine.hpp"

#include "judge/pipeline/prepare.hpp"
#include "judge/pipeline/unasked_probe.hpp"
#include "judge/pipeline/unused_flags.hpp"
#include "judge/pipeline/with_children.hpp"
#include "run/gpu/rehearsal.hpp"
#include <functional>
#include <mutex>

namespace threadmap {
struct Runner::State {
    gpu::SharedGlContext gl;
    Compiler compiler;
    ProgramCompiler programs{compiler};

    std::mutex gpu_mutex; ///< the engine takes one run at a time
    std::unique_ptr<gpu::Engine> gpu;
    std::optional<Refusal> why_no_gpu;

    /// With gpu_mutex held. A GPU that could not be opened is not tried again.
    gpu::Engine& open_gpu() {
        if (why_no_gpu) throw Refusal(*why_no_gpu);
        try {
            if (!gpu) gpu = std::make_unique<gpu::Engine>(std::bind_front(&Compiler::to_ptx, &compiler), gl);
        } catch (const Refusal& refusal) {
            why_no_gpu = refusal;
            throw;
        }
        return *gpu;
    }

    void record_on_gpu(Outcome& outcome, const RunOptions& options, Progress& progress) {
        const std::scoped_lock lock(gpu_mutex);
        gpu::Engine& engine = open_gpu();
        if (options.backend == BackendChoice::Auto && outcome.plan->program &&
            gpu::loops_long_on_few_threads(*outcome.plan, progress))
            throw Refusal("a few threads with long loops are quicker here than on the GPU");
        outcome.record = std::make_shared<const Record>(engine.run(outcome.plan, options.limits, progress));
        if (outcome.record->backend == Backend::Cpu) {
            outcome.engine = "CPU (" + outcome.record->why_not_on_gpu + ")";
            return;
        }
        const gpu::DeviceInfo& info = engine.info();
        outcome.engine = info.name;
        if (gl.make_current)
            outcome.engine += info.has_interop ? ", interop" : ", copying (" + info.why_no_interop + ")";
    }
};

Runner::Runner(gpu::SharedGlContext gl) : state_(std::make_unique<State>()) {
    state_->gl = std::move(gl);
}

Runner::~Runner() = default;

Outcome Runner::run(const Job& job, const RunOptions& options, Progress& progress) {
    // A shape for the probe may be given before there is one.
    Job plain = job;
    if (job.launch.probe.empty() && !job.source.text.contains("probe"))
        std::erase_if(plain.launch.arrays, [](const Setting& array) { return array.name == "probe"; });
    Outcome outcome = prepare(plain, options, progress);
    if (options.guess) search_for_a_working_guess(outcome, progress);
    record(outcome, options, progress);
    if (const std::string* const shape = find_setting(job.launch.arrays, "probe"); plain.launch != job.launch)
        put_setting(outcome.job.launch.arrays, "probe", *shape);
    probe_if_nothing_is_written(outcome, *this, options, progress);
    if (plain.launch != job.launch) array_named(*outcome.plan, "probe", "--array");
    note_unreached_probe(outcome);
    deepen(outcome, options, progress);
    return outcome;
}

Outcome Runner::prepare(const Job& job, const RunOptions& options, Progress& progress) {
    const auto usable_gpu = [&]() -> const gpu::Engine* {
        if (options.backend == BackendChoice::Cpu) return nullptr;
        try {
            return &gpu();
        } catch (const Refusal&) {
            return nullptr; // record() says why
        }
    };
    Outcome outcome = prepare_job(job, options, {compiler(), state_->programs, usable_gpu}, progress);
    note_unused_flags(outcome, job);
    return outcome;
}

void Runner::record(Outcome& outcome, const RunOptions& options, Progress& progress) {
    progress.begin("Running");
    outcome.plan = with_children(outcome.plan, outcome.job.launch, options.limits, progress);
    outcome.engine = "CPU";
    if (options.backend != BackendChoice::Cpu) {
        try {
            state_->record_on_gpu(outcome, options, progress);
            return;
        } catch (const Refusal& refusal) {
            if (options.backend == BackendChoice::Cuda) throw;
            outcome.engine += " (" + reason_in(refusal) + ")";
        }
    }
    ScreenedRecord run = options.depth == Depth::Map ? ScreenedRecord{cpu::run(outcome.plan, options.limits, progress)}
                                                     : run_and_screen(outcome.plan, options.limits, progress);
    outcome.record = std::make_shared<const Record>(std::move(run.record));
    outcome.record_of_clear_blocks = run.are_blocks_clear ? outcome.record : nullptr;
}

void Runner::deepen(Outcome& outcome, const RunOptions& options, Progress& progress) {
    AnalysisOptions analysis{.map_only = options.depth == Depth::Map,
                             .allow = outcome.job.allow,
                             .deny = outcome.job.deny,
                             .expectations = expectations_of(outcome, *this, options, progress),
                             .tolerance = outcome.job.tolerance,
                             .limits = options.limits};
    analysis.judges_probe = options.judges_probe;
    analysis.are_blocks_clear = outcome.record_of_clear_blocks == outcome.record;
    if (outcome.record->backend == Backend::Cuda) analysis.gpu = &gpu();
    if (outcome.unprobed) {
        analysis.unprobed_plan = outcome.unprobed->plan;
        analysis.unprobed_record = outcome.unprobed->record;
    }
    const bool wants_costs = options.depth == Depth::Full || (!analysis.map_only && denies_a_cost(analysis.deny));
    if (wants_costs && !outcome.plan->launches.empty()) {
        try {
            analysis.optimized = optimized_plan(outcome.unprobed ? *outcome.unprobed : outcome, progress);
        } catch (const Refusal& refusal) {
            analysis.why_no_optimized = reason_in(refusal);
        }
    }
    progress.begin("Analysing");
    outcome.analysis = analyse(*outcome.plan, *outcome.record, analysis, progress);
}

Outcome Runner::at_step(const Outcome& outcome, const ProgramStep& step, const RunOptions& options,
                        Progress& progress) {
    Outcome then = outcome;
    then.plan = std::make_shared<const Plan>(plan_up_to(*outcome.plan, step));
    then.unprobed.reset();
    then.analysis = {};
    record(then, options, progress);
    return then;
}

std::shared_ptr<const Plan> Runner::optimized_plan(const Outcome& outcome, Progress& progress) {
    CompileRequest request = outcome.plan->code->request;
    if (request.options.optimized) return outcome.plan;
    if (const Plan& plan = *outcome.plan; plan.code->is_linked) {
        if (!plan.optimized_code)
            throw Refusal(outcome.job.program.executable.empty()
                              ? "nvcc gave no optimised code"
                              : "a program that is built with -G has no optimised code");
        return std::make_shared<const Plan>(relaunch(plan, plan.optimized_code, outcome.job.launch));
    }
    request.options.optimized = true;
    return std::make_shared<const Plan>(
        relaunch(*outcome.plan, compiler().compile(request, progress), outcome.job.launch));
}

Compiler& Runner::compiler() {
    return state_->compiler;
}

gpu::Engine& Runner::gpu() {
    const std::scoped_lock lock(state_->gpu_mutex);
    return state_->open_gpu();
}

} // namespace threadmap
