#include "confine/walls.hpp"

#include "base/diagnostic.hpp"
#include "confine/descriptor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace threadmap::confine {
namespace {

// Newer than the kernel's headers that we build with.
constexpr u64 access_refer = u64{1} << 13U;
constexpr u64 access_truncate = u64{1} << 14U;

constexpr u64 first_version_access = access_refer - 1;
constexpr u64 reading = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr u64 writing = LANDLOCK_ACCESS_FS_WRITE_FILE | access_truncate;
constexpr u64 arranging = LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_SYM |
                          LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR | access_refer;
constexpr u64 file_access = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE | writing;

long landlock_version() {
    return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

/// Root keeps only its right to read whatever is granted, whoever owns it.
void drop_capabilities() {
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> held{};
    checked(syscall(SYS_capget, &header, held.data()), "read the capabilities");
    const u32 kept = held[0].permitted & CAP_TO_MASK(CAP_DAC_READ_SEARCH);
    held = {{{.effective = kept, .permitted = kept, .inheritable = 0}}};
    checked(syscall(SYS_capset, &header, held.data()), "drop the capabilities");
}

} // namespace

std::string require_confinement() {
    const auto lack = [](const std::string& reason) {
        return Refusal("this machine cannot confine a program: " + reason,
                       "If you trust the code, --unconfined builds and runs it with all of your rights.");
    };
    const long version = landlock_version();
    if (version < 0 && errno == EOPNOTSUPP) throw lack("Landlock is switched off in its kernel");
    if (version < 0) throw lack("it has no Landlock, which needs Linux 5.13, or a container forbids it");
    // A kernel that has filters gets as far as the null pointer.
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, nullptr) == 0 || errno != EFAULT)
        throw lack("it has no seccomp filters");
    return fmt::format("Landlock {} and seccomp", version);
}

std::vector<std::string> system_libraries() {
    return {"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"};
}

void restrict_files(const Grants& grants) {
    const long version = landlock_version();
    const u64 known = first_version_access | (version >= 2 ? access_refer : 0) | (version >= 3 ? access_truncate : 0);
    const landlock_ruleset_attr handled{.handled_access_fs = known};
    const Descriptor rules(checked(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0), "use Landlock"));
    const auto grant = [&](const std::string& path, u64 access) {
        const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
        struct stat facts{};
        if (!place || fstat(place.get(), &facts) != 0) return;
        const landlock_path_beneath_attr rule{.allowed_access =
                                                  access & known & (S_ISDIR(facts.st_mode) ? known : file_access),
                                              .parent_fd = place.get()};
        checked(syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0), "grant " + path);
    };
    for (const std::string& path : grants.readable) grant(path, reading);
    for (const std::string& path : grants.runnable) grant(path, reading | LANDLOCK_ACCESS_FS_EXECUTE);
    grant(grants.scratch, reading | writing | arranging);
    grant("/dev/null", reading | writing);
    grant("/dev/urandom", reading);

    checked(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up privileges");
    drop_capabilities();
    checked(syscall(SYS_landlock_restrict_self, rules.get(), 0), "use Landlock");
}

} // namespace threadmap::confine
