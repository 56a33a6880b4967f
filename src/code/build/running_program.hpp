// An executable in its confined process.
#pragma once

#include "code/build/program_builder.hpp"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace threadmap {

struct ProgramStart {
    std::vector<std::string> arguments; ///< after the program's name
    std::string input;
    bool is_confined = true;
    /// Of CPU time. It may also sleep for this long in all, but waiting for threadmap's answers is free.
    /// 0 means a minute.
    u64 seconds = 0;
    std::vector<Setting> environment;
};

struct ProgramEnd {
    enum class Way : u8 {
        Exited,
        Signalled,
        Stopped,   ///< by stop()
        OutOfTime, ///< it computed, or slept, for too long
        TooMuchOutput,
        TooMuchMemory, ///< or too many threads
        TooMuchDisk,   ///< or too many files
    };

    Way way = Way::Exited;
    int status = 0; ///< or the signal
    std::string output;
    std::string errors;
    /// For the last four ways, to follow "it passed the limit of": "32 MiB of output".
    std::string limit;
};

/// Kills the process if it is still there. While it waits, it takes the program's output and watches its limits.
class RunningProgram {
public:
    /// Throws a Refusal if it cannot be started, or cannot be confined.
    RunningProgram(std::shared_ptr<const Executable> executable, const ProgramStart& start, Progress& progress);
    ~RunningProgram();
    RunningProgram(const RunningProgram&) = delete;
    RunningProgram& operator=(const RunningProgram&) = delete;

    /// On the socket that the program has as descriptor 3. They return false if the program has ended, has closed it or
    /// has passed a limit, and throw Cancelled. `descriptor` goes with the first byte, unless it is -1.
    bool receive(std::span<u8> bytes);
    bool send(std::span<const u8> bytes, int descriptor = -1);

    /// Waits for the program to end, within its limits.
    ProgramEnd wait();
    /// Ends it now.
    ProgramEnd stop();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace threadmap
