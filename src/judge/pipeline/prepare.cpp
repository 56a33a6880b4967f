#include "judge/pipeline/prepare.hpp"

#include "code/compile/compiler.hpp"
#include "code/source/paste.hpp"
#include "code/syntax/size_constants.hpp"
#include "judge/pipeline/guessed_shapes.hpp"
#include "judge/pipeline/program_sizes.hpp"
#include "run/launch/guess.hpp"
#include "run/launch/make_plan.hpp"
#include "run/launch/size_names.hpp"
#include "run/launch/written_launch.hpp"
#include "run/program/ended_program.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

constexpr std::size_t most_undeclared_sizes = 24;

/// The refusal's own advice, such as --unconfined or --argv, without that of guessing, which has been taken.
std::string way_to_run_main(const Refusal& refusal) {
    const std::string_view hint = refusal.diagnostics().front().hint;
    const std::string_view own = trim(hint.substr(0, hint.find("Give the launch")));
    return std::string(
        own.empty() ? "Take that part out of main, or give the launch with --grid, --block, --arg and --array." : own);
}

/// One try at a plan for one text.
class Preparation {
public:
    Preparation(const Job& job, const RunOptions& options, const Workshop& workshop, Progress& progress)
        : outcome{.job = job, .is_unconfined = options.is_unconfined}, options_(options), workshop_(workshop),
          guess_(options.guess), progress_(progress) {
        progress.begin("Compiling");
        request_ = {job.source, job.compiler, job.launch.kernel, job.launch.probe};
        if (is_a_whole_program(job)) run_main();
        if (!outcome.followed_main) {
            compile();
            launch();
        }
        std::ranges::copy(outcome.plan->code->warnings, std::back_inserter(outcome.warnings));
    }

    Outcome outcome;
    std::vector<std::string> guessed_sizes; ///< for which nothing in the text gave a value
    bool has_guessed_the_grid = false;

private:
    /// Returns whether the name now has a value.
    bool declare(const std::string& name, bool is_host_variable) {
        Job& job = outcome.job;
        if (find_setting(request_.sizes, name) != nullptr || request_.sizes.size() == most_undeclared_sizes)
            return false;
        const Outline at(job.source.text);
        if (find_setting(job.launch.args, name) == nullptr) {
            const bool is_an_integer = !is_host_variable || syntax()->file().has([&](const Node& node) {
                return node.is(Node::Kind::Variable, name) && node.is_integer() && !node.function();
            });
            if (!guess_ || !is_an_integer || !is_used_as_a_size(at, name)) return false;
            const std::vector<SizeConstant> constants = size_constants(*syntax());
            const auto constant = std::ranges::find(constants, name, &SizeConstant::name);
            job.launch.args.push_back(
                {name, std::to_string(constant != constants.end() ? constant->value : guessed_size(at, name))});
            if (constant == constants.end() && !names_a_block_size(name) && !names_an_offset(name))
                guessed_sizes.push_back(name);
        }
        const std::optional<s64> value = whole_arg(job, name);
        if (value) request_.sizes.push_back({name, std::to_string(*value)});
        return value.has_value();
    }

    std::shared_ptr<const Syntax> syntax() const {
        return syntax_of(outcome.job.source, outcome.job.compiler, progress_);
    }

    void warn_of(Diagnostic undefined, const std::string& name) {
        const bool is_host_variable = undefined.remedy.kind != Remedy::Kind::Define;
        undefined.message = fmt::format("{} {}, so it was taken as {}", name,
                                        is_host_variable ? "is a variable of the host, which a kernel cannot read"
                                                         : "is never declared",
                                        *find_setting(request_.sizes, name));
        undefined.hint = fmt::format("--arg {}=VALUE gives it another value.", name);
        undefined.is_warning = true;
        if (!is_host_variable) undefined.remedy = {};
        outcome.warnings.push_back(std::move(undefined));
    }

    void compile() {
        while (true) {
            try {
                code_ = workshop_.compiler.compile(request_, progress_);
                return;
            } catch (const Refusal& refusal) {
                const std::size_t known = request_.sizes.size();
                for (const Diagnostic& error : refusal.diagnostics())
                    if (const std::string& name = error.remedy.subject;
                        !name.empty() && declare(name, error.remedy.kind != Remedy::Kind::Define))
                        warn_of(error, name);
                if (request_.sizes.size() == known) throw;
            }
        }
    }

    /// Returns whether any of the names that nvcc calls undefined now has a value.
    bool declare_the_sizes_in(const Refusal& refusal) {
        const std::size_t known = request_.sizes.size();
        for (const Diagnostic& error : refusal.diagnostics())
            if (const std::string& name = error.remedy.subject;
                !name.empty() && sizes_anything(*syntax(), name) && declare(name, false))
                warn_of({.file = outcome.job.source.path, .remedy = {.kind = Remedy::Kind::Define}}, name);
        return request_.sizes.size() > known;
    }

    /// NVRTC's errors in a kernel come with remedies, and it is quick. But nvcc has the last word, as it knows all of
    /// C++.
    std::optional<Refusal> errors_in_kernels() {
        if (!outcome.job.program.executable.empty()) return std::nullopt;
        try {
            compile();
            return std::nullopt;
        } catch (const Refusal& refusal) {
            const std::string& message = refusal.diagnostics().front().message;
            if (message.starts_with("-D ") || !request_.probe.empty()) throw;
            return message == no_kernel_message ? std::nullopt : std::optional(refusal);
        }
    }

    void build(WholeProgram& program, const std::optional<Refusal>& in_kernels) {
        while (true) {
            try {
                return program.build(request_);
            } catch (const Refusal& refusal) {
                if (!outcome.job.program.executable.empty()) throw;
                if (declare_the_sizes_in(refusal)) continue;
                const Diagnostic& first = refusal.diagnostics().front();
                const auto is_the_same = [&](const Diagnostic& error) {
                    return error.line == first.line || error.remedy.kind == Remedy::Kind::Edit;
                };
                if (in_kernels && std::ranges::any_of(in_kernels->diagnostics(), is_the_same))
                    throw Refusal(*in_kernels);
                throw program_refusal(first);
            }
        }
    }

    void run_main() {
        WholeProgram program(outcome.job, options_, workshop_, progress_);
        std::vector<std::string> notes;
        const std::optional<Refusal> in_kernels = errors_in_kernels();
        try {
            std::vector<Setting> left_alone = request_.sizes;
            for (const std::string& name : program.entry_args()) left_alone.push_back({name, ""});
            outcome.set_in_main = program.entry_args();
            const SizedProgram sized = with_args_in_main(outcome.job, left_alone, outcome.set_in_main, notes);
            request_.source = sized.source;
            if (!options_.expects_other_sizes || in_kernels || !program.build_for_any_size(request_, sized))
                build(program, in_kernels);
            program.run(outcome, notes);
        } catch (const Refusal& refusal) {
            if (!guess_ || !code_) throw;
            request_.source = outcome.job.source;
            outcome.set_in_main.clear();
            notes_.push_back("The launch is not the program's own: " + reason_in(refusal) + ".");
            left_out_ = {"The program's own launches: " + reason_in(refusal) + ".", way_to_run_main(refusal)};
        }
    }

    /// A launch is left unread if it cannot be planned, or is as large as may be what kept main from running.
    void read_written_launch() {
        constexpr u64 most_threads_without_main = 1 << 16;
        std::vector<std::string> notes;
        const LaunchSpec written = with_written_launch(*code_, outcome.job.launch, notes);
        if (notes.empty()) return;
        try {
            std::vector<std::string> unused;
            const LaunchSpec whole = guess_launch(*code_, written, unused);
            const u64 threads = make_plan(code_, whole).threads();
            if (left_out_ && threads > most_threads_without_main) return;
            if (threads == 0 && whole.args != written.args) return; // CUDA would refuse it for the guess's sake
        } catch (const Refusal& refusal) {
            notes_.push_back("The launch in the text cannot be used: " + reason_in(refusal) + ".");
            return;
        }
        outcome.job.launch = written;
        notes_.push_back(notes.front());
    }

    void launch() {
        LaunchSpec& spec = outcome.job.launch;
        const LaunchSpec given = spec;
        if (guess_) {
            read_written_launch();
            has_guessed_the_grid = spec.grid.empty();
            outcome.known_launch = spec;
            spec = guess_launch(*code_, spec, notes_);
        }
        Plan plan = make_plan(code_, spec);
        if (spec.arrays != given.arrays) {
            const LaunchSpec arranged = with_shapes_as_indexed(plan, spec, given, progress_);
            if (arranged != spec) plan = make_plan(code_, spec = arranged);
        }
        plan.notes.insert(plan.notes.begin(), notes_.begin(), notes_.end());
        plan.left_out = left_out_;
        if (guess_) mark_guesses(plan, spec, outcome.known_launch);
        plan.is_guessed |= !guessed_sizes.empty();
        outcome.plan = std::make_shared<const Plan>(std::move(plan));
    }

    const RunOptions& options_;
    const Workshop& workshop_;
    bool guess_;
    Progress& progress_;
    CompileRequest request_;
    std::shared_ptr<const Compiled> code_;
    std::vector<std::string> notes_;
    std::optional<Unchecked> left_out_;
};

/// Where the launch does not follow the guessed sizes, they are chosen again, to suit it.
Outcome prepared(Job job, const RunOptions& options, const Workshop& workshop, Progress& progress) {
    const Preparation first(job, options, workshop, progress);
    if (first.outcome.plan->launches.empty()) return first.outcome;
    const Launch& launch = first.outcome.plan->launches.front();
    const std::optional<s64> size = size_that_fits(launch, first.guessed_sizes.size());
    if (!size || first.has_guessed_the_grid) return first.outcome;
    for (const std::string& name : first.guessed_sizes) job.launch.args.push_back({name, std::to_string(*size)});
    Preparation second(job, options, workshop, progress);
    Plan guessed = *second.outcome.plan;
    guessed.is_guessed = true;
    second.outcome.plan = std::make_shared<const Plan>(std::move(guessed));
    const std::vector<Launch>& again = second.outcome.plan->launches;
    return !again.empty() && again.front().threads() == launch.threads() ? second.outcome : first.outcome;
}

/// The default architecture serves wherever it compiles, so that a kernel with a fallback runs on any GPU.
Outcome prepared_for_what_it_needs(Job job, const RunOptions& options, const Workshop& workshop, Progress& progress) {
    static const std::array signs{"wmma",        "__reduce_",     "cuda::ptx",    "cuda/ptx",
                                  "__mbarrier_", "cp_async_bulk", "cuda/barrier", "asm"};
    std::vector<std::string> newer;
    if (job.compiler.arch.empty() && job.program.executable.empty() && !is_already_compiled(job) &&
        std::ranges::any_of(signs, [&](const char* sign) { return job.source.text.contains(sign); }))
        newer = {"sm_90a", "sm_80"};
    for (const std::string given = job.compiler.arch;; newer.pop_back()) {
        try {
            Outcome outcome = prepared(job, options, workshop, progress);
            if (job.compiler.arch == given) return outcome;
            Plan plan = *outcome.plan;
            plan.notes.push_back("Compiled for " + job.compiler.arch +
                                 ", as it does not compile for the default, sm_75.");
            outcome.plan = std::make_shared<const Plan>(std::move(plan));
            return outcome;
        } catch (const Refusal& refusal) {
            if (newer.empty() || refusal.diagnostics().front().column == 0) throw;
        }
        job.compiler.arch = newer.back();
    }
}

Outcome prepared_once_tidied(Job job, const TidiedPaste& paste, const RunOptions& options, const Workshop& workshop,
                             Progress& progress) {
    const std::string given = std::exchange(job.source.text, paste.text);
    Outcome outcome = prepared_for_what_it_needs(job, options, workshop, progress);
    for (Diagnostic& warning : outcome.warnings) warning.remedy = {};
    outcome.text_as_given = given;
    outcome.warnings.insert(
        outcome.warnings.begin(),
        {.message = "this cannot run as it stands, so threadmap " + join(paste.changes, "; "),
         .file = job.source.path,
         .line = paste.first_line,
         .is_warning = true,
         .remedy = {.kind = Remedy::Kind::Edit, .label = "Write that in", .edits = {{0, given.size(), paste.text}}}});
    return outcome;
}

bool ran_as_written(const Outcome& outcome) {
    return !outcome.plan->left_out && outcome.warnings.empty();
}

} // namespace

std::string reason_in(const Refusal& refusal) {
    std::string reason = refusal.diagnostics().front().message;
    if (reason.ends_with('.')) reason.pop_back();
    return uncapitalised(reason);
}

Outcome prepare_job(const Job& job, const RunOptions& options, const Workshop& workshop, Progress& progress) {
    const bool guess = options.guess;
    std::optional<Outcome> as_given;
    std::optional<Refusal> refusal;
    try {
        as_given = prepared_for_what_it_needs(job, options, workshop, progress);
        if (!guess || ran_as_written(*as_given)) return *as_given;
    } catch (const Refusal& first) {
        refusal = first;
    }
    // Prose can pass for a name or hide a declaration, so a text that only just ran is tried tidied too.
    const TidiedPaste paste = is_already_compiled(job) ? TidiedPaste{} : tidied_paste(job.source);
    if (guess && !paste.changes.empty()) {
        try {
            Outcome tidied = prepared_once_tidied(job, paste, options, workshop, progress);
            const bool is_better = !as_given || (tidied.followed_main && !as_given->followed_main) ||
                                   (as_given->plan->left_out && !tidied.plan->left_out) ||
                                   tidied.warnings.size() <= as_given->warnings.size();
            if (is_better) return tidied;
        } catch (const Refusal& second) {
            // What is left after tidying is the real mistake, but its remedies would edit the wrong text.
            std::vector<Diagnostic> errors = second.diagnostics();
            for (Diagnostic& error : errors)
                if (error.remedy.kind == Remedy::Kind::Edit) error.remedy = {};
            if (refusal && refusal->diagnostics().front().remedy.kind != Remedy::Kind::Edit) refusal = Refusal(errors);
        }
    }
    if (as_given) return *as_given;
    std::vector<Diagnostic> errors = refusal->diagnostics();
    if (!guess && !paste.changes.empty() && errors.front().line > 0)
        errors.back().hint += std::string(errors.back().hint.empty() ? "" : "\n  ") +
                              "If this was copied from a page, --guess runs it tidied.";
    throw Refusal(errors);
}

} // namespace threadmap
