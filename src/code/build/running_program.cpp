#include "code/build/running_program.hpp"

#include "code/build/tool.hpp"
#include "code/build/toolchain.hpp"
#include "confine/process.hpp"
#include "confine/scratch.hpp"
#include "confine/walls.hpp"

#include <filesystem>

namespace threadmap {
namespace {

namespace fs = std::filesystem;

/// For a start that names none.
constexpr u64 default_seconds = 60;

confine::Grants grants_for(const Executable& executable, const confine::Scratch& scratch) {
    confine::Grants grants{.readable = toolchain_libraries(), .runnable = confine::system_libraries()};
    grants.scratch = scratch.path();
    grants.runnable.push_back(executable.path);
    std::vector<std::string>& readable = grants.readable;
    readable.insert(readable.end(), {executable.library_folder, executable.folder, executable.working_folder});
    readable.insert(readable.end(), executable.other_libraries.begin(), executable.other_libraries.end());
    // What the C library asks about the machine, and about the process itself.
    readable.insert(readable.end(),
                    {"/etc/localtime", "/usr/share/zoneinfo", "/sys/devices/system/cpu", "/proc/cpuinfo",
                     "/proc/meminfo", "/proc/self/maps", "/proc/self/status", "/proc/self/statm"});
    return grants;
}

/// The runtime is preloaded, as the executable's own search path may lead to NVIDIA's. The loader splits that list at
/// spaces, so it goes through a link with a plain name.
std::vector<std::string> environment_for(const Executable& executable, const confine::Scratch& scratch) {
    fs::create_directory_symlink(executable.library_folder, scratch.path() + "/.runtime");
    std::string preloaded;
    for (const std::string& name : executable.runtime_libraries) preloaded += "../.runtime/" + name + " ";
    std::vector<std::string> searched{executable.library_folder};
    for (const std::string& library : executable.other_libraries) searched.push_back(fs::path(library).parent_path());
    std::ranges::copy(toolchain_libraries(), std::back_inserter(searched));
    return {"LD_PRELOAD=" + preloaded, "LD_LIBRARY_PATH=" + join(searched, ":"), "HOME=" + scratch.path(),
            "TMPDIR=" + scratch.path()};
}

confine::Command command_for(const Executable& executable, const ProgramStart& start, const confine::Scratch& scratch) {
    const u64 seconds = start.seconds == 0 ? default_seconds : start.seconds;
    // It has its folder's name, for paths that go up and come back.
    const fs::path name = fs::path(executable.working_folder).filename();
    confine::Command command{.executable = executable.path,
                             .words = {"./" + fs::path(executable.path).filename().string()},
                             .environment = environment_for(executable, scratch),
                             .working_folder = scratch.path() / (name.empty() || name == ".runtime" ? "work" : name),
                             .shown_folder = executable.working_folder,
                             .input = start.input,
                             .has_channel = true,
                             .is_confined = start.is_confined,
                             .grants = grants_for(executable, scratch),
                             .limits = {.cpu_seconds = seconds, .sleep_seconds = seconds}};
    command.words.insert(command.words.end(), start.arguments.begin(), start.arguments.end());
    for (const Setting& each : start.environment) command.environment.push_back(each.name + "=" + each.value);
    fs::create_directory(command.working_folder);
    return command;
}

ProgramEnd::Way way_of(confine::Way way) {
    using Way = ProgramEnd::Way;
    switch (way) {
    case confine::Way::Exited: return Way::Exited;
    case confine::Way::Signalled: return Way::Signalled;
    case confine::Way::Stopped: return Way::Stopped;
    case confine::Way::OutOfTime: return Way::OutOfTime;
    case confine::Way::TooMuchOutput: return Way::TooMuchOutput;
    case confine::Way::TooMuchMemory: return Way::TooMuchMemory;
    case confine::Way::TooMuchDisk: return Way::TooMuchDisk;
    }
    std::unreachable();
}

} // namespace

struct RunningProgram::State {
    State(std::shared_ptr<const Executable> built, const ProgramStart& start, const Progress& progress)
        : executable(std::move(built)), command(command_for(*executable, start, scratch)), process(command, progress) {}

    ProgramEnd end_of(confine::Ending ending) const {
        return {way_of(ending.way), ending.status, std::move(ending.output), std::move(ending.errors),
                limit_behind(ending.way, command.limits)};
    }

    std::shared_ptr<const Executable> executable;
    confine::Scratch scratch;
    confine::Command command;
    confine::Process process;
};

RunningProgram::RunningProgram(std::shared_ptr<const Executable> executable, const ProgramStart& start,
                               Progress& progress)
    : state_(std::make_unique<State>(std::move(executable), start, progress)) {}

RunningProgram::~RunningProgram() = default;

bool RunningProgram::receive(std::span<u8> bytes) {
    return state_->process.receive(bytes);
}

bool RunningProgram::send(std::span<const u8> bytes, int descriptor) {
    return state_->process.send(bytes, descriptor);
}

ProgramEnd RunningProgram::wait() {
    return state_->end_of(state_->process.wait());
}

ProgramEnd RunningProgram::stop() {
    return state_->end_of(state_->process.stop());
}

} // namespace threadmap
