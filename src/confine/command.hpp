// What to run, what it may touch, and how much it may use.
#pragma once

#include "base/numbers.hpp"

#include <string>
#include <vector>

namespace threadmap::confine {

/// Files, or folders with all that is in them. One that is not there grants nothing.
struct Grants {
    std::vector<std::string> readable;
    std::vector<std::string> runnable; ///< and readable
    std::string scratch;               ///< the only place to write; may be empty
};

enum class Kind : u8 {
    Program, ///< may have threads, and start nothing
    Tool,    ///< may start what is runnable
};

struct Limits {
    u64 cpu_seconds = 0;
    /// In all, while somebody waits for it. A Tool's children are not watched, so all of its time counts.
    u64 sleep_seconds = 0;
    u64 memory_bytes = u64{4} << 30U;
    u64 stack_bytes = u64{8} << 20U;
    u64 output_bytes = u64{32} << 20U;
    u64 disk_bytes = u64{512} << 20U;
    u64 files = 10'000;
    u64 open_files = 256;
    u64 threads = 1024;
};

struct Command {
    std::string executable;
    std::vector<std::string> words;       ///< its name, then its arguments
    std::vector<std::string> environment; ///< all of it, as NAME=VALUE
    std::string working_folder;
    /// Its files appear in the working folder, where changes to them stay. May be empty.
    std::string shown_folder;
    std::string input;
    bool has_channel = false; ///< a socket as descriptor 3
    bool is_confined = true;  ///< the limits hold either way
    Kind kind = Kind::Program;
    Grants grants;
    Limits limits;
};

enum class Way : u8 { Exited, Signalled, Stopped, OutOfTime, TooMuchOutput, TooMuchMemory, TooMuchDisk };

struct Ending {
    Way way = Way::Exited;
    int status = 0; ///< or the signal
    std::string output;
    std::string errors;

    bool succeeded() const { return way == Way::Exited && status == 0; }
};

} // namespace threadmap::confine
