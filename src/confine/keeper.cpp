#include "confine/keeper.hpp"

#include "base/diagnostic.hpp"
#include "confine/folder_view.hpp"
#include "confine/usage.hpp"
#include "confine/walls.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace threadmap::confine {
namespace keeper {
namespace {

constexpr std::string_view flag = "--keep-confined";
constexpr int milliseconds_between_looks = 20;
/// From SIGXCPU to SIGKILL.
constexpr u64 seconds_of_grace = 2;

/// Calls `visit` with each field that the keeper needs, in one order for both sides.
void for_each_field(auto& command, const auto& visit) {
    auto& [cpu, sleep, memory, stack, output, disk, files, open_files, threads] = command.limits;
    const auto visit_all = [&](auto&... fields) { (visit(fields), ...); };
    visit_all(command.executable, command.words, command.environment, command.working_folder, command.shown_folder);
    visit_all(command.has_channel, command.is_confined, command.kind);
    visit_all(command.grants.readable, command.grants.runnable, command.grants.scratch);
    visit_all(cpu, memory, stack, disk, files, open_files, threads);
}

Command command_from(char** word) {
    Command command;
    const auto number = [&] { return std::stoull(*word++); };
    for_each_field(command, [&]<typename Field>(Field& field) {
        if constexpr (std::is_same_v<Field, std::string>)
            field = *word++;
        else if constexpr (std::is_scalar_v<Field>)
            field = static_cast<Field>(number());
        else
            for (u64 count = number(); count > 0; --count) field.emplace_back(*word++);
    });
    return command;
}

void set_limit(int resource, u64 soft, u64 hard) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit = {std::min<u64>(soft, limit.rlim_max), std::min<u64>(hard, limit.rlim_max)};
    checked(setrlimit(resource, &limit), "set a limit");
}

void set_limits(const Limits& limits) {
    set_limit(RLIMIT_CPU, limits.cpu_seconds, limits.cpu_seconds + seconds_of_grace);
    set_limit(RLIMIT_STACK, limits.stack_bytes, limits.memory_bytes);
    set_limit(RLIMIT_FSIZE, limits.disk_bytes, limits.disk_bytes);
    set_limit(RLIMIT_NOFILE, limits.open_files, limits.open_files);
    set_limit(RLIMIT_CORE, 0, 0);
}

/// Sends its listener to the keeper, or else why it failed.
[[noreturn]] void become(const Command& command, int to_keeper) {
    try {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, nullptr);
        if (!command.has_channel) close(channel);
        checked(chdir(command.working_folder.c_str()), "enter the scratch folder");
        const std::vector<char*> words = c_strings(command.words);
        const std::vector<char*> environment = c_strings(command.environment);
        set_limits(command.limits);
        if (command.is_confined) restrict_files(command.grants);
        if (const Descriptor listener = command.shown_folder.empty() ? Descriptor() : announce_file_calls())
            send_with(to_keeper, std::array<u8, 1>{}, listener.get());
        if (command.is_confined) restrict_calls(command.kind, command.executable.c_str());
        // Last, as a sanitizer's own memory is over this limit already.
        set_limit(RLIMIT_DATA, command.limits.memory_bytes, command.limits.memory_bytes);
        checked(execve(command.executable.c_str(), words.data(), environment.data()), "start " + command.executable);
    } catch (const Refusal& refusal) {
        const std::string& why = refusal.diagnostics().front().message;
        send(to_keeper, why.data(), why.size(), MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

/// Returns when the process ends, or else why it must.
std::optional<Way> watch(int process, const Command& command, const Descriptor& child_signals) {
    std::array<pollfd, 2> sources{{{line, POLLIN}, {child_signals.get(), POLLIN}}};
    while (true) {
        siginfo_t ended{};
        // It is left unreaped, so that its id still names its group.
        if (waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0) return std::nullopt;
        if (const std::optional<Way> passed = limit_passed(process, command)) return passed;
        if (poll(sources.data(), sources.size(), milliseconds_between_looks) <= 0) continue;
        if (signalfd_siginfo taken{}; sources[1].revents != 0) std::ignore = read(sources[1].fd, &taken, sizeof taken);
        if (sources[0].revents == 0) continue;
        if (char request = 0; recv(line, &request, 1, 0) <= 0) return Way::Stopped;
        kill(process, SIGXCPU);
    }
}

Ended end(int process, std::optional<Way> cause, const Limits& limits) {
    kill(-process, SIGKILL);
    kill(process, SIGKILL);
    int status = 0;
    rusage used{};
    wait4(process, &status, 0, &used);
    // Its orphans have come to the keeper. None may still be writing when the scratch folder is removed.
    while (waitpid(-process, nullptr, 0) > 0) {
    }

    if (WIFEXITED(status))
        return {cause == Way::Stopped ? Way::Exited : cause.value_or(Way::Exited), WEXITSTATUS(status)};
    const int signal = WTERMSIG(status);
    const bool used_its_time = std::cmp_greater_equal(used.ru_utime.tv_sec + used.ru_stime.tv_sec, limits.cpu_seconds);
    if (signal == SIGXCPU || (signal == SIGKILL && used_its_time)) return {Way::OutOfTime, signal};
    if (signal == SIGXFSZ) return {Way::TooMuchDisk, signal};
    return {signal == SIGKILL ? cause.value_or(Way::Signalled) : Way::Signalled, signal};
}

[[noreturn]] void keep(const Command& command) {
    fcntl(line, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    const Descriptor child_signals(signalfd(-1, &blocked, SFD_CLOEXEC));
    sigprocmask(SIG_BLOCK, &blocked, nullptr);

    FolderView view(command);
    Ends to_child = make_sockets(SOCK_SEQPACKET);
    Started started{.process = checked(fork(), "start a process")};
    if (started.process == 0) become(command, to_child.theirs.get());
    to_child.theirs = Descriptor();
    close(channel);
    Descriptor listener;
    while (receive_with(to_child.ours.get(), {started.failure.data(), started.failure.size() - 1}, listener) > 0) {
    }
    send(line, &started, sizeof started, MSG_NOSIGNAL);
    if (listener) std::thread([&] { serve_file_calls(listener, view, command); }).detach();

    const Ended ended = end(started.process, watch(started.process, command, child_signals), command.limits);
    send(line, &ended, sizeof ended, MSG_NOSIGNAL);
    _exit(EXIT_SUCCESS);
}

} // namespace

std::vector<std::string> words_for(const Command& command) {
    std::vector<std::string> words{"threadmap", std::string(flag)};
    for_each_field(command, [&]<typename Field>(const Field& field) {
        if constexpr (std::is_same_v<Field, std::string>) {
            words.push_back(field);
        } else if constexpr (std::is_scalar_v<Field>) {
            words.push_back(std::to_string(static_cast<u64>(field)));
        } else {
            words.push_back(std::to_string(field.size()));
            words.insert(words.end(), field.begin(), field.end());
        }
    });
    return words;
}

} // namespace keeper

void keep_if_asked(int argc, char** argv) {
    const bool is_asked = argc > 2 && argv[1] == keeper::flag && fcntl(keeper::line, F_GETFD) >= 0;
    if (is_asked) keeper::keep(keeper::command_from(argv + 2));
}

} // namespace threadmap::confine
