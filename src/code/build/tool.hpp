// Runs one of the toolchain's programs on a stranger's files.
#pragma once

#include "base/progress.hpp"
#include "confine/command.hpp"

namespace threadmap {

struct ToolCall {
    std::vector<std::string> words; ///< the first is its path
    std::string scratch;            ///< where it works
    std::vector<std::string> readable;
    std::vector<std::string> runnable; ///< besides itself and the system's programs
    std::string input;
    bool is_confined = true;
};

/// Throws a Refusal if it passes a limit. A failure is otherwise the caller's to explain.
confine::Ending run_tool(const ToolCall& call, const Progress& progress);

/// To follow "the limit of": "32 MiB of output". Empty if `way` is no limit.
std::string limit_behind(confine::Way way, const confine::Limits& limits);

} // namespace threadmap
