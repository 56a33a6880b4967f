#include "code/build/program_builder.hpp"

#include "base/files.hpp"
#include "code/build/build_errors.hpp"
#include "code/build/build_folder.hpp"
#include "code/build/executable_file.hpp"
#include "code/build/own_build.hpp"
#include "code/source/headers.hpp"
#include "confine/walls.hpp"

#include <algorithm>
#include <deque>

namespace threadmap {
namespace {

using Goal = BuildFolder::Goal;

constexpr std::size_t builds_remembered = 8;

/// What is known of one program.
struct Build {
    BuildRequest request;
    ProgramText text;
    Supplements supplements;
    std::shared_ptr<const Executable> executable;
    std::vector<Diagnostic> errors;
    std::vector<DeviceCode> optimized;
};

std::vector<BuildMessage> errors_of(const BuildFolder::Result& failure, const BuildFolder& folder) {
    constexpr std::size_t longest_quotation = 400;
    std::vector<BuildMessage> errors = errors_in_log(failure.log, folder.user_paths());
    if (errors.empty())
        errors.push_back(
            {.text = "the compiler failed: " + std::string(trim(failure.log).substr(0, longest_quotation))});
    return errors;
}

/// Compiles until it works, or until nothing is left to supply; then it sets the errors. Returns the log.
std::string compile(Build& build, const BuildFolder& folder, Goal goal, const Progress& progress) {
    while (true) {
        BuildFolder::Result result = folder.compile(build.supplements, goal, progress);
        if (result.succeeded) return std::move(result.log);
        const std::vector<BuildMessage> errors = errors_of(result, folder);
        if (build.supplements.learn_from(errors, build.text)) continue;
        build.errors = explain_errors(errors, build.supplements, build.text);
        return {};
    }
}

void make_executable(Build& build, const std::shared_ptr<const confine::Scratch>& runtime, const Progress& progress) {
    const BuildFolder folder(build.request, build.text);
    const std::string log = compile(build, folder, Goal::Objects, progress);
    if (!build.errors.empty()) return;
    if (const BuildFolder::Result linked = folder.link(runtime->path(), progress); !linked.succeeded) {
        build.errors = explain_errors(errors_of(linked, folder), build.supplements, build.text);
        return;
    }
    std::vector<DeviceCode> device_code = folder.device_code();
    auto built =
        std::make_shared<ExecutableFile>(folder.tidied(), runtime, folder.user_paths(), build.request.is_confined);
    built->path = folder.executable();
    built->folder = built->working_folder = folder_of(build.request.source);
    built->runtime_libraries = {"libcudart.so.13"};
    if (read_file(built->path, max_own_file_bytes).contains("libcublas.so.13"))
        built->runtime_libraries.emplace_back("libcublas.so.13");
    built->device_code = std::move(device_code);
    built->format_mismatches = format_mismatches_in_log(log, folder.user_paths());
    built->warnings = build.supplements.warnings(build.text);
    build.executable = std::move(built);
}

} // namespace

struct ProgramBuilder::State {
    /// What is remembered of this program, if its headers are as they were.
    Build recall(const BuildRequest& request) {
        if (request.is_confined) confine::require_confinement();
        Build fresh{request, ProgramText(request)};
        const std::scoped_lock lock(mutex);
        const auto known = std::ranges::find(builds, request, &Build::request);
        const bool holds = known != builds.end() && known->text == fresh.text && !fresh.text.has_computed_include;
        return holds ? *known : fresh;
    }

    void remember(Build build) {
        const std::scoped_lock lock(mutex);
        std::erase_if(builds, [&](const Build& other) { return other.request == build.request; });
        builds.push_front(std::move(build));
        if (builds.size() > builds_remembered) builds.pop_back();
    }

    std::shared_ptr<const confine::Scratch> runtime() {
        const std::scoped_lock lock(mutex);
        if (!unpacked_runtime) unpacked_runtime = unpack_runtime();
        return unpacked_runtime;
    }

    std::mutex mutex;
    std::deque<Build> builds; ///< the latest first
    std::shared_ptr<const confine::Scratch> unpacked_runtime;
};

ProgramBuilder::ProgramBuilder() : state_(std::make_unique<State>()) {}
ProgramBuilder::~ProgramBuilder() = default;

std::shared_ptr<const Executable> ProgramBuilder::build(const BuildRequest& request, Progress& progress) {
    Build build = state_->recall(request);
    if (!build.executable && build.errors.empty()) make_executable(build, state_->runtime(), progress);
    state_->remember(build);
    if (!build.errors.empty()) throw Refusal(build.errors);
    return build.executable;
}

std::vector<DeviceCode> ProgramBuilder::optimized_device_code(const BuildRequest& request, Progress& progress) {
    Build known = state_->recall(request);
    if (!known.optimized.empty()) return known.optimized;
    Build build{request, known.text, known.supplements};
    build.request.options.optimized = true;
    const BuildFolder folder(build.request, build.text);
    compile(build, folder, Goal::DeviceCodeOnly, progress);
    if (!build.errors.empty()) throw Refusal(build.errors);
    // The executable may have been built meanwhile.
    known = state_->recall(request);
    known.optimized = folder.device_code();
    if (known.text == build.text) state_->remember(known);
    return known.optimized;
}

std::shared_ptr<const Executable> ProgramBuilder::adopt(const std::string& path, bool is_confined, Progress& progress) {
    if (is_confined) confine::require_confinement();
    return inspect_own_build(path, state_->runtime(), is_confined, progress);
}

} // namespace threadmap
