#include "code/compile/compiler.hpp"

#include "base/files.hpp"
#include "code/compile/kernel_types.hpp"
#include "code/compile/unit.hpp"
#include "code/lower/lower.hpp"
#include "code/source/damage.hpp"

#include <algorithm>
#include <filesystem>
#include <list>

namespace threadmap {
namespace {

constexpr std::size_t remembered_results = 48;
constexpr int most_tries = 16;
constexpr u64 max_ptx_bytes = u64{256} << 20U;

bool is_ptx(const Source& source) {
    const std::vector<Token> tokens = code_tokens(std::string_view(source.text).substr(0, 4096));
    return has_ending(source.path, ".ptx") ||
           (tokens.size() > 1 && tokens[0].text == "." && tokens[1].text == "version");
}

std::shared_ptr<Compiled> from_ptx(const CompileRequest& request) {
    if (!request.probe.empty()) throw Refusal("--probe needs CUDA C++, and this is PTX");
    const std::string& file = request.options.ptx;
    try {
        auto code = std::make_shared<Compiled>(Compiled{
            .request = request,
            .module = file.empty()
                          ? ptx::parse_and_lower(request.source.text, "")
                          : ptx::parse_and_lower(read_file(file, max_ptx_bytes),
                                                 std::filesystem::path(request.source.path).filename().string())});
        if (file.empty())
            code->debug = debug::read_debug_info(code->module);
        else // other languages describe nothing that C++'s types could hold
            code->debug = {.functions = std::vector<debug::Function>(code->module.functions.size()),
                           .variables = std::vector<debug::Variable>(code->module.variables.size())};
        describe_kernels(*code, nullptr);
        declare_parameters(*code);
        return code;
    } catch (const Refusal& refusal) {
        Diagnostic diagnostic = refusal.diagnostics().front();
        diagnostic.file = file.empty() ? request.source.path : file;
        throw Refusal(diagnostic);
    }
}

[[noreturn]] void refuse(const Source& source, std::vector<Diagnostic> errors, const std::string& otherwise,
                         const std::string& hint) {
    if (std::vector<Diagnostic> damage = find_damage(source); !damage.empty()) throw Refusal(std::move(damage));
    if (errors.empty()) errors.push_back({.message = otherwise, .file = source.path, .hint = hint});
    std::ranges::move(find_swallowed_lines(source), std::back_inserter(errors));
    throw Refusal(std::move(errors));
}

} // namespace

struct Compiler::State {
    /// The job holds the local headers' text, so a changed header is compiled again.
    struct Result {
        NvrtcJob first_job;
        std::shared_ptr<const Compiled> code;
    };
    Nvrtc nvrtc;
    std::mutex mutex;
    std::list<Result> recent;

    std::shared_ptr<const Compiled> recall(const CompileRequest& request, const NvrtcJob& job) {
        const std::scoped_lock lock(mutex);
        const auto found = std::ranges::find_if(recent, [&](const Result& result) {
            return result.code->request == request && result.first_job.headers == job.headers;
        });
        if (found == recent.end()) return nullptr;
        recent.splice(recent.begin(), recent, found);
        return found->code;
    }

    void remember(Result result) {
        const std::scoped_lock lock(mutex);
        recent.push_front(std::move(result));
        if (recent.size() > remembered_results) recent.pop_back();
    }
};

Compiler::Compiler() : state_(std::make_unique<State>()) {}
Compiler::~Compiler() = default;

std::shared_ptr<const Compiled> Compiler::compile(const CompileRequest& request, Progress& progress) {
    if (request.source.text.size() > max_text_file_bytes)
        throw Refusal("the source is larger than the limit of " + byte_size(max_text_file_bytes));
    if (is_ptx(request.source) || !request.options.ptx.empty()) return from_ptx(request);
    if (!request.options.parameters.empty()) throw Refusal("--param is for PTX, and this source declares its own");
    Unit unit(request);
    const NvrtcJob first_job = unit.job();
    if (auto known = state_->recall(request, first_job)) return known;

    NvrtcJob job = first_job;
    NvrtcResult result = state_->nvrtc.run(job, progress);
    for (int tries = 1; result.ptx.empty(); ++tries) {
        const std::vector<CompilerMessage> messages = messages_in(result.log);
        if (tries == most_tries || !unit.learn_from(messages))
            refuse(request.source, unit.errors_in(messages), std::string(trim(result.log)), "");
        job = unit.job();
        result = state_->nvrtc.run(job, progress);
    }
    unit.require_defines_to_hold(messages_in(result.log));
    auto code =
        std::make_shared<Compiled>(Compiled{.request = request,
                                            .module = ptx::parse_and_lower(std::move(result.ptx), main_file_name),
                                            .warnings = unit.warnings(),
                                            .unused_defines = unit.unused_defines(),
                                            .has_main = unit.main_file().outline.function_named("main") != nullptr});
    code->debug = debug::read_debug_info(code->module);
    CompileRequest unoptimised = request;
    unoptimised.options.optimized = false;
    describe_kernels(*code, request.options.optimized ? compile(unoptimised, progress).get() : nullptr);
    for (Kernel& kernel : code->kernels)
        for (std::size_t i = 0; i < result.symbols.size(); ++i)
            if (result.symbols[i] == code->module.functions[kernel.function].name) {
                kernel.asked_as = job.instances[i];
                kernel.is_guess = unit.is_guess(job.instances[i]);
            }
    if (code->kernels.empty() && !(code->has_main && request.source.text.contains("__global__")))
        refuse(request.source, {}, std::string(no_kernel_message),
               "A kernel starts with __global__. For a template, name its arguments: --kernel 'name<float>'");
    state_->remember({first_job, code});
    return code;
}

std::string Compiler::to_ptx(const Source& source, const std::vector<std::string>& flags,
                             const std::vector<Setting>& headers, Progress& progress) {
    NvrtcResult result = state_->nvrtc.run({source, flags, headers}, progress);
    if (result.ptx.empty()) throw Refusal("cannot compile " + source.path + ": " + result.log);
    return std::move(result.ptx);
}

} // namespace threadmap
