#include "code/build/tool.hpp"

#include "base/diagnostic.hpp"
#include "code/compile/nvrtc.hpp"
#include "confine/process.hpp"
#include "confine/walls.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

constexpr confine::Limits tool_limits{
    .cpu_seconds = 120, .sleep_seconds = 300, .stack_bytes = u64{64} << 20U, .output_bytes = u64{64} << 20U};

} // namespace

std::string limit_behind(confine::Way way, const confine::Limits& limits) {
    switch (way) {
    case confine::Way::OutOfTime: return counted(limits.cpu_seconds, "second");
    case confine::Way::TooMuchOutput: return byte_size(limits.output_bytes) + " of output";
    case confine::Way::TooMuchMemory:
        return fmt::format("{} of memory or {}", byte_size(limits.memory_bytes), counted(limits.threads, "thread"));
    case confine::Way::TooMuchDisk:
        return fmt::format("{} or {} on disk", byte_size(limits.disk_bytes), counted(limits.files, "file"));
    default: return {};
    }
}

confine::Ending run_tool(const ToolCall& call, const Progress& progress) {
    confine::Command command{
        .executable = call.words.front(),
        .words = call.words,
        // A relative TMPDIR keeps the scratch folder's name out of the commands that nvcc gives to a shell.
        .environment = {"PATH=/usr/bin:/bin", "TMPDIR=.", "LC_ALL=C"},
        .working_folder = call.scratch,
        .input = call.input,
        .is_confined = call.is_confined,
        .kind = confine::Kind::Tool,
        .grants = {.readable = call.readable, .runnable = confine::system_libraries(), .scratch = call.scratch},
        .limits = tool_limits};
    std::vector<std::string>& runnable = command.grants.runnable;
    runnable.insert(runnable.end(), {command.executable, "/bin", "/usr/bin", toolchain_folder() + "/lib"});
    runnable.insert(runnable.end(), call.runnable.begin(), call.runnable.end());

    confine::Ending ending = confine::run(command, progress);
    if (const std::string limit = limit_behind(ending.way, tool_limits); !limit.empty())
        throw Refusal("building the program passed the limit of " + limit,
                      "Look for a macro, a template or an initialiser that grows without end.");
    return ending;
}

} // namespace threadmap
