// The two walls around a process. Landlock says which files it may open, and a seccomp filter lists the system calls
// that it may make. The filter assumes only Landlock's first version. Each holds for the calling thread and what it
// starts.
#pragma once

#include "confine/command.hpp"

namespace threadmap::confine {

/// "Landlock 6 and seccomp". Throws a Refusal that says what this machine lacks, and names --unconfined.
std::string require_confinement();

/// The dynamic loader and the machine's libraries.
std::vector<std::string> system_libraries();

/// These throw a Refusal if they fail.
void restrict_files(const Grants& grants);
/// A Program's only execve() is the one that is given this very pointer.
void restrict_calls(Kind kind, const char* executable = nullptr);

} // namespace threadmap::confine
