// The files that a program fails to open. If it then gives up, that is no fault of its code.
#include "calls.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <string_view>

namespace threadmap::runtime {
namespace {

FILE* open_or_report(const char* function, const char* path, const char* mode) {
    FILE* const file = reinterpret_cast<decltype(&fopen)>(dlsym(RTLD_NEXT, function))(path, mode);
    if (file != nullptr || path == nullptr) return file;
    const int why = errno;
    // Libraries look there for facts about the machine, and do without them.
    if (const std::string_view name = path; !name.starts_with("/proc/") && !name.starts_with("/sys/"))
        query([&] { report(wire::Mistake::MissingFile, path); });
    errno = why;
    return nullptr;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" {

FILE* fopen(const char* path, const char* mode) {
    return open_or_report("fopen", path, mode);
}

/// C++ streams open their files with it.
FILE* fopen64(const char* path, const char* mode) {
    return open_or_report("fopen64", path, mode);
}

} // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

} // namespace threadmap::runtime
