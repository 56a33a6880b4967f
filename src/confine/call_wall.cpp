#include "confine/walls.hpp"

#include "confine/filter.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace threadmap::confine {
namespace {

constexpr u32 allow = SCMP_ACT_ALLOW;

scmp_arg_cmp is(unsigned argument, u64 value) {
    return {argument, SCMP_CMP_EQ, value, 0};
}

scmp_arg_cmp has_bits(unsigned argument, u64 mask, u64 value) {
    return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

void allow_descriptors(Filter& filter) {
    filter.add(allow, {SYS_read,      SYS_write,      SYS_readv,    SYS_writev,         SYS_pread64, SYS_pwrite64,
                       SYS_preadv,    SYS_pwritev,    SYS_lseek,    SYS_close,          SYS_dup,     SYS_dup2,
                       SYS_dup3,      SYS_fstat,      SYS_fstatfs,  SYS_ftruncate,      SYS_fsync,   SYS_fdatasync,
                       SYS_fadvise64, SYS_getdents64, SYS_sendfile, SYS_copy_file_range});
    filter.add(allow, {SYS_pipe, SYS_pipe2, SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6, SYS_eventfd2,
                       SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_wait, SYS_epoll_pwait});
    // No socket can be made, so these reach only the one that was handed over.
    filter.add(allow, {SYS_sendto, SYS_recvfrom, SYS_sendmsg, SYS_recvmsg, SYS_shutdown});
    // Not F_SETOWN, which aims signals, nor locks and leases, which hold up others.
    for (const int command : {F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD, F_DUPFD_CLOEXEC})
        filter.add(allow, {SYS_fcntl}, {is(1, command)});
    filter.add(SCMP_ACT_ERRNO(ENOTTY), {SYS_ioctl});
    filter.add(SCMP_ACT_ERRNO(EOPNOTSUPP), {SYS_fallocate});
}

/// Landlock judges these. It does not judge modes, owners, times or attributes, so those calls are left out.
void allow_paths(Filter& filter) {
    filter.add(allow, {SYS_stat, SYS_lstat, SYS_newfstatat, SYS_statx, SYS_access, SYS_faccessat, SYS_faccessat2,
                       SYS_readlink, SYS_readlinkat, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask});
    filter.add(allow, {SYS_creat, SYS_mkdir, SYS_mkdirat, SYS_rmdir, SYS_unlink, SYS_unlinkat, SYS_rename, SYS_renameat,
                       SYS_renameat2});
    // Before its third version, Landlock lets O_TRUNC empty a file that is opened only to be read.
    for (const auto& [call, flags] : {std::pair(SYS_open, 1U), std::pair(SYS_openat, 2U)}) {
        filter.add(allow, {call}, {has_bits(flags, O_TRUNC, 0)});
        filter.add(allow, {call}, {has_bits(flags, O_ACCMODE, O_WRONLY)});
        filter.add(allow, {call}, {has_bits(flags, O_ACCMODE, O_RDWR)});
    }
}

void allow_memory(Filter& filter) {
    filter.add(allow, {SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_mlock,
                       SYS_munlock, SYS_membarrier, SYS_get_mempolicy});
    // The limit on memory does not count shared anonymous pages, huge pages, or what grows as a stack.
    constexpr u64 uncounted = MAP_GROWSDOWN | MAP_HUGETLB;
    filter.add(allow, {SYS_mmap}, {has_bits(3, uncounted | MAP_SHARED, 0)});
    filter.add(allow, {SYS_mmap}, {has_bits(3, uncounted | MAP_ANONYMOUS, 0)});
}

void allow_own_affairs(Filter& filter) {
    filter.add(allow, {SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_futex, SYS_set_robust_list,
                       SYS_set_tid_address, SYS_rseq, SYS_arch_prctl, SYS_sched_yield, SYS_restart_syscall});
    filter.add(allow, {SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
                       SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_pause});
    filter.add(allow, {SYS_time, SYS_gettimeofday, SYS_clock_gettime, SYS_clock_getres, SYS_nanosleep,
                       SYS_clock_nanosleep, SYS_times, SYS_alarm, SYS_getitimer, SYS_setitimer, SYS_timer_create,
                       SYS_timer_settime, SYS_timer_gettime, SYS_timer_delete});
    filter.add(allow, {SYS_getpid,
                       SYS_gettid,
                       SYS_getppid,
                       SYS_getpgrp,
                       SYS_getuid,
                       SYS_geteuid,
                       SYS_getgid,
                       SYS_getegid,
                       SYS_getrusage,
                       SYS_getrlimit,
                       SYS_setrlimit,
                       SYS_getcpu,
                       SYS_getrandom,
                       SYS_uname,
                       SYS_sysinfo,
                       SYS_sched_getaffinity,
                       SYS_sched_getparam,
                       SYS_sched_getscheduler,
                       SYS_sched_get_priority_min,
                       SYS_sched_get_priority_max});
    filter.add(allow, {SYS_prlimit64, SYS_sched_setaffinity}, {is(0, 0)});
    filter.add(allow, {SYS_kill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo}, {is(0, getpid())});
    for (const int option : {PR_SET_NAME, PR_GET_NAME}) filter.add(allow, {SYS_prctl}, {is(0, option)});
}

void allow_starting(Filter& filter, Kind kind, const char* executable) {
    constexpr u64 namespaces =
        CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;
    if (kind == Kind::Tool) {
        filter.add(allow, {SYS_clone}, {has_bits(0, namespaces | CLONE_PARENT, 0)});
        filter.add(allow, {SYS_fork, SYS_vfork, SYS_execve});
        return;
    }
    constexpr u64 thread = CLONE_THREAD | CLONE_FILES;
    filter.add(allow, {SYS_clone}, {has_bits(0, namespaces | thread, thread)});
    if (executable != nullptr) filter.add(allow, {SYS_execve}, {is(0, reinterpret_cast<u64>(executable))});
}

} // namespace

void restrict_calls(Kind kind, const char* executable) {
    Filter filter(SCMP_ACT_ERRNO(EPERM));
    allow_descriptors(filter);
    allow_paths(filter);
    allow_memory(filter);
    allow_own_affairs(filter);
    allow_starting(filter, kind, executable);
    // A filter cannot see the flags of the first two. On this answer, the C library uses the older calls.
    filter.add(SCMP_ACT_ERRNO(ENOSYS), {SYS_clone3, SYS_openat2, SYS_close_range});
    filter.load();
}

} // namespace threadmap::confine
