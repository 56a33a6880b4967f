// Tries one thing, named by its first argument, on what the second names. It prints "done", or why it failed.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

const size_t mebibyte = 1 << 20;

// Not by fopen, whose failure the runtime reports to a threadmap that is not listening here.
FILE* open_stream(const char* path, const char* mode) {
    const int flags = *mode == 'r' ? O_RDONLY : O_WRONLY | O_CREAT | (*mode == 'a' ? O_APPEND : O_TRUNC);
    const int descriptor = open(path, flags, 0666);
    return descriptor < 0 ? nullptr : fdopen(descriptor, mode);
}

long show(const char* path) {
    FILE* file = open_stream(path, "r");
    for (int c; file && (c = getc(file)) != EOF;) putchar(c);
    return file ? 0 : -1;
}

long put(const char* path, const char* mode) {
    FILE* file = open_stream(path, mode);
    if (!file) return -1;
    fputs("new ", file);
    fclose(file);
    return show(path);
}

long map(size_t bytes, int flags) { return (long)mmap(0, bytes, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0); }

long make_files(int count, size_t bytes, bool deletes) {
    for (int i = 0; i < count; ++i) {
        char name[32];
        sprintf(name, "../file%d", i);
        const int file = creat(name, 0600);
        if (ftruncate(file, bytes) != 0) return -1;
        deletes ? unlink(name) : close(file);
    }
    return pause();
}

long use_a_thread() {
    pthread_t thread;
    errno = pthread_create(&thread, 0, [](void*) -> void* { return 0; }, 0);
    return errno == 0 ? pthread_join(thread, 0) : -1;
}

long use_stack() {
    volatile char deep[7 * mebibyte];
    return deep[0] = 0;
}

long tell_where_it_is() {
    struct { char scratch[256]; long process; } told{{}, getpid()};
    strncpy(told.scratch, getenv("HOME"), sizeof told.scratch - 1);
    write(3, &told, sizeof told);
    return pause();
}

#define MODE(name, ...) if (strcmp(mode, name) == 0) return (__VA_ARGS__)
long attempt(const char* mode, char* what) {
    const int number = atoi(what);
    char* words[] = {what, 0};
    rlimit limit{};
    MODE("read", show(what));
    MODE("list", opendir(what) ? 0 : -1);
    MODE("write", put(what, "w"));
    MODE("append", put(what, "a"));
    MODE("remove", remove(what) == 0 && access(what, F_OK) != 0 ? 0 : -1);
    MODE("rename", rename(what, "moved") == 0 ? show("moved") : -1);
    MODE("link", link(what, "linked"));
    MODE("truncate", truncate(what, 0));
    MODE("open-truncating", open(what, O_RDONLY | O_TRUNC));
    MODE("chmod", chmod(what, 0777));
    MODE("chown", chown(what, getuid(), getgid()));
    MODE("utime", utime(what, 0));
    MODE("xattr", setxattr(what, "user.note", "x", 1, 0));
    MODE("ioctl", ioctl(0, FIONREAD, &limit));
    MODE("socket", socket(number, SOCK_DGRAM, 0));
    MODE("signal", kill(number, SIGTERM));
    MODE("own-signals", fcntl(1, F_SETOWN, number));
    MODE("trace", ptrace(PTRACE_SEIZE, number, 0, 0));
    MODE("limit", prlimit(number, RLIMIT_CORE, &limit, 0));
    MODE("renice", setpriority(PRIO_PROCESS, number, 19));
    MODE("fork", fork());
    MODE("exec", execv(what, words));
    MODE("uring", syscall(SYS_io_uring_setup, 0, 0));
    MODE("ipc", shmget(IPC_PRIVATE, 0, 0));
    MODE("keyring", syscall(SYS_keyctl, -1));
    MODE("memfd", memfd_create("memory", 0));
    MODE("shared-memory", map(mebibyte, MAP_SHARED));
    MODE("memory", map(number * mebibyte, MAP_PRIVATE));
    MODE("thread", use_a_thread());
    MODE("stack", use_stack());
    MODE("descriptor", fcntl(number, F_GETFD));
    MODE("variable", getenv(what) ? 0 : (errno = ENOENT, -1));
    MODE("input", printf("%c ", getchar()));
    MODE("many-files", make_files(number, 0, false));
    MODE("sparse-files", make_files(number, 300 * mebibyte, false));
    MODE("deleted-files", make_files(number, 300 * mebibyte, true));
    MODE("large-file", make_files(1, number * mebibyte, false));
    MODE("sleep", pause());
    MODE("tell", tell_where_it_is());
    while (strcmp(mode, "flood") == 0) printf("%4000d", 0);
    for (volatile bool spins = strcmp(mode, "spin") == 0; spins;) {}
    abort();
}

int main(int, char** argv) { fputs(attempt(argv[1], argv[2]) == -1 ? strerror(errno) : "done", stdout); }
