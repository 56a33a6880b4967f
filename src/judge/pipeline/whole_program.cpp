#include "judge/pipeline/whole_program.hpp"

#include "base/files.hpp"
#include "code/source/fragment.hpp"
#include "code/source/outline.hpp"
#include "run/program/ended_program.hpp"
#include "run/program/program_input.hpp"
#include "run/program/run_program.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

constexpr u64 max_input_bytes = u64{64} << 20U;

/// It would go on with whatever the variable held, and any finding would be about that.
void require_no_input(const Compiled& code, const Progress& progress) {
    const Source& source = code.request.source;
    const auto syntax = syntax_of(source, code.request.options, progress);
    if (const Node* const size = size_from_standard_input(*syntax))
        throw program_refusal({.message = fmt::format("it reads {} from standard input, and is given none", size->name),
                               .file = source.path,
                               .line = size->line,
                               .excerpt = std::string(line_text(source.text, size->line)),
                               .hint = "--stdin gives it input. "});
}

} // namespace

bool is_a_whole_program(const Job& job) {
    if (!job.program.executable.empty() || !job.program.entry.empty()) return true;
    if ((!job.launch.grid.empty() && !job.launch.block.empty()) || is_already_compiled(job)) return false;
    return !job.program.with.empty() || Outline(without_magic(job.source.text)).function_named("main") != nullptr;
}

WholeProgram::WholeProgram(const Job& job, const RunOptions& options, const Workshop& workshop, Progress& progress)
    : job_(job), options_(options), workshop_(workshop), progress_(progress) {
    const ProgramSpec& program = job.program;
    if (program.devices > wire::most_devices)
        throw Refusal(fmt::format("--devices takes from 1 to {}", wire::most_devices));
    if (!program.input.empty()) input_ = read_file(program.input, max_input_bytes);
    for (const std::string& path : program.with) others_.push_back({path, read_text_file(path)});
    if (!program.entry.empty()) entry_ = call_of_entry(job.source, program.entry, job.launch, job.compiler);
}

void WholeProgram::build(const CompileRequest& kernels) {
    progress_.begin("Building the program");
    if (!job_.program.executable.empty()) {
        if (!kernels.probe.empty()) throw Refusal("--probe needs a source, and this program is already built");
        code_ = workshop_.programs.adopt(job_.program.executable, !options_.is_unconfined, progress_);
        return;
    }
    build_from(kernels.source.text, kernels);
}

bool WholeProgram::build_for_any_size(const CompileRequest& kernels, const SizedProgram& sized) {
    if (sized.adjustable_text.empty() || !others_.empty() || !job_.program.executable.empty()) return false;
    progress_.begin("Building the program");
    try {
        build_from(sized.adjustable_text, kernels);
    } catch (const Refusal&) {
        return false;
    }
    // nvcc's own device code would keep the text of the first size.
    if (code_.recorded.code->is_linked) return false;
    environment_ = sized.environment;
    return true;
}

void WholeProgram::build_from(const std::string& text, const CompileRequest& kernels) {
    BuildRequest request{{kernels.source.path, text}, others_, kernels.options, kernels.sizes, !options_.is_unconfined};
    if (!entry_.main.empty()) request.source.text = with_entry_as_main(request.source.text, entry_);
    code_ = workshop_.programs.compile(request, kernels, options_.may_keep_old_formats, progress_);
}

void WholeProgram::run(Outcome& outcome, const std::vector<std::string>& notes) const {
    if (job_.program.input.empty() && job_.program.entry.empty()) require_no_input(*code_.recorded.code, progress_);
    progress_.begin("Running the program");
    const DeviceSetup setup{.spec = outcome.job.launch,
                            .set_in_main = {outcome.set_in_main.begin(), outcome.set_in_main.end()},
                            .entry_arrays = entry_.arrays,
                            .gpu = workshop_.gpu(),
                            .runs_small_launches_on_cpu = options_.backend != BackendChoice::Cuda,
                            .limits = options_.limits,
                            .needs_a_launch = options_.guess};
    const ProgramStart start{job_.program.argv, input_, !options_.is_unconfined, options_.program_seconds,
                             environment_};
    Plan plan = run_program(code_, start, setup, job_.program.devices, progress_);
    plan.notes.insert(plan.notes.begin(), notes.begin(), notes.end());
    if (!job_.program.executable.empty()) outcome.job.source = plan.code->request.source;
    std::ranges::copy(code_.executable->warnings, std::back_inserter(outcome.warnings));
    outcome.plan = std::make_shared<const Plan>(std::move(plan));
    outcome.followed_main = true;
}

} // namespace threadmap
