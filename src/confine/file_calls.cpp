// Hears which files a program is about to use, through seccomp's notifications.
#include "confine/folder_view.hpp"

#include "confine/filter.hpp"
#include "confine/walls.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <array>
#include <climits>
#include <thread>

namespace threadmap::confine {
namespace {

namespace fs = std::filesystem;
using Use = FolderView::Use;

struct PathArgument {
    int call = 0;
    std::size_t index = 0;
    bool follows_folder = false; ///< a descriptor, which it is relative to
    Use use = Use::Look;         ///< open() says by its flags
};

constexpr auto path_arguments = std::to_array<PathArgument>({
    {SYS_open, 0},
    {SYS_openat, 1, true},
    {SYS_stat, 0},
    {SYS_lstat, 0},
    {SYS_newfstatat, 1, true},
    {SYS_statx, 1, true},
    {SYS_access, 0},
    {SYS_faccessat, 1, true},
    {SYS_faccessat2, 1, true},
    {SYS_readlink, 0},
    {SYS_creat, 0, false, Use::Overwrite},
    {SYS_chdir, 0, false, Use::Enter},
    {SYS_rmdir, 0, false, Use::Enter},
    {SYS_mkdir, 0, false, Use::Name},
    {SYS_mkdirat, 1, true, Use::Name},
    {SYS_unlink, 0, false, Use::Name},
    {SYS_unlinkat, 1, true, Use::Name},
    {SYS_rename, 0, false, Use::Name},
    {SYS_rename, 1, false, Use::Name},
    {SYS_renameat, 1, true, Use::Name},
    {SYS_renameat, 3, true, Use::Name},
    {SYS_renameat2, 1, true, Use::Name},
    {SYS_renameat2, 3, true, Use::Name},
});

Use use_of(const seccomp_notif& call, const PathArgument& argument) {
    if (argument.call != SYS_open && argument.call != SYS_openat) return argument.use;
    const u64 flags = call.data.args[argument.index + 1];
    if ((flags & O_DIRECTORY) != 0) return Use::Enter;
    if ((flags & O_ACCMODE) == O_RDONLY) return (flags & O_CREAT) != 0 ? Use::Name : Use::Look;
    return (flags & O_TRUNC) != 0 ? Use::Overwrite : Use::Change;
}

/// Absolute; empty if it cannot be read.
fs::path path_of(const seccomp_notif& call, const PathArgument& argument) {
    std::array<char, PATH_MAX + 1> text{};
    const iovec here{text.data(), PATH_MAX};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process
    const iovec there{reinterpret_cast<void*>(call.data.args[argument.index]), PATH_MAX};
    if (process_vm_readv(static_cast<pid_t>(call.pid), &here, 1, &there, 1, 0) <= 0 || text[0] == '\0') return {};
    const int folder = argument.follows_folder ? static_cast<int>(call.data.args[argument.index - 1]) : AT_FDCWD;
    const std::string link = folder == AT_FDCWD ? "cwd" : fmt::format("fd/{}", folder);
    std::error_code ignored;
    return fs::read_symlink(fmt::format("/proc/{}/{}", call.pid, link), ignored) / text.data();
}

/// In a thread that is walled in like the program, so that no link or race can lead it further than the program may go.
void prepare_within_walls(FolderView& view, const fs::path& path, Use use, const Command& command) {
    std::thread([&] {
        try {
            if (command.is_confined) restrict_files(command.grants);
        } catch (const Refusal&) {
            return;
        }
        view.prepare(path, use);
    }).join();
}

} // namespace

Descriptor announce_file_calls() {
    try {
        Filter filter(SCMP_ACT_ALLOW);
        for (const PathArgument& argument : path_arguments) filter.add(SCMP_ACT_NOTIFY, {argument.call});
        filter.load();
        return Descriptor(filter.listener());
    } catch (const Refusal&) {
        return {};
    }
}

void serve_file_calls(const Descriptor& listener, FolderView& view, const Command& command) {
    seccomp_notif* call = nullptr;
    seccomp_notif_resp* answer = nullptr;
    if (seccomp_notify_alloc(&call, &answer) != 0) return;
    while (true) {
        *call = {};
        if (seccomp_notify_receive(listener.get(), call) != 0) {
            if (errno == ENOENT || errno == EINTR) continue; // a signal took the caller away
            break;
        }
        for (const PathArgument& argument : path_arguments) {
            if (argument.call != call->data.nr) continue;
            const fs::path path = path_of(*call, argument).lexically_normal();
            if (path.string().starts_with(command.working_folder))
                prepare_within_walls(view, path, use_of(*call, argument), command);
        }
        *answer = {.id = call->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        seccomp_notify_respond(listener.get(), answer);
    }
    seccomp_notify_free(call, answer);
}

} // namespace threadmap::confine
