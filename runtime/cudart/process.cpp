// How the process ends, and what it may not start.
#include "allocations.hpp"
#include "calls.hpp"
#include "frames.hpp"
#include "heap_blocks.hpp"
#include "watches.hpp"

#include <strings.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace threadmap::runtime {
namespace {

constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGXCPU};
constexpr std::size_t general_registers = REG_RSP + 1;

/// Where a fault in the handler itself, on a smashed stack or a smashed stdout, goes on.
[[gnu::tls_model("initial-exec")]] thread_local sigjmp_buf* recovery = nullptr;

template <class Step> void attempt(const Step& step) {
    sigjmp_buf after;
    recovery = &after;
    if (sigsetjmp(after, 0) == 0) step(); // NOLINT(*-avoid-setjmp-longjmp): nothing else leaves a signal handler
    recovery = nullptr;
}

/// After a call through a bad pointer there is no code to unwind from, but the caller's address tops the stack.
void undo_call(mcontext_t& machine) {
    machine.gregs[REG_RIP] = *reinterpret_cast<const greg_t*>(machine.gregs[REG_RSP]) - 1;
    machine.gregs[REG_RSP] += sizeof(greg_t);
}

/// Returns whether the program may go on.
bool report_crash(int signal, const siginfo_t& cause, ucontext_t& context) {
    std::array<u64, 1 + general_registers> words{reinterpret_cast<u64>(cause.si_addr)};
    std::copy_n(context.uc_mcontext.gregs, general_registers, words.begin() + 1);
    wire::Request request{
        .op = wire::Op::Crash, .flag = has_run_out_of_heap() ? 1U : 0U, .value = static_cast<u64>(signal)};
    attempt([&] {
        if (signal == SIGSEGV && words.front() == static_cast<u64>(context.uc_mcontext.gregs[REG_RIP]))
            undo_call(context.uc_mcontext);
        find_frames(request.frames);
    });
    if (exchange(request, bytes_of(words)).value != 1) return false;
    void* const page = pointer_to(words.front() / page_bytes * page_bytes);
    // Another thread may have been first.
    return mmap(page, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) ==
               page ||
           (errno == EEXIST && cause.si_code == SEGV_MAPERR);
}

bool is_only_watched(const siginfo_t& cause, const ucontext_t& context) {
    const u64 address = address_of(cause.si_addr);
    if (cause.si_code != SEGV_ACCERR || address == static_cast<u64>(context.uc_mcontext.gregs[REG_RIP])) return false;
    const int last_error = errno;
    const bool has_passed = let_a_watched_access_pass(address);
    errno = last_error;
    return has_passed;
}

void on_signal(int signal, siginfo_t* cause, void* context) {
    if (recovery != nullptr) siglongjmp(*recovery, 1); // NOLINT(*-avoid-setjmp-longjmp)
    if (signal == SIGSEGV && is_only_watched(*cause, *static_cast<ucontext_t*>(context))) return;
    if (signal == SIGXCPU && is_exchanging()) return raise_after_exchange(signal);
    if (!is_exchanging() && report_crash(signal, *cause, *static_cast<ucontext_t*>(context))) return;
    attempt([] { fflush_unlocked(stdout); });
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

/// exit() has not returned, so its caller is still on the stack.
void on_leaving(int status, void* /*unused*/) {
    query(show_all_printed);
    if (status == 0 && !has_run_out_of_heap()) return;
    wire::Request request{
        .op = wire::Op::Exit, .flag = has_run_out_of_heap() ? 1U : 0U, .value = static_cast<u64>(status)};
    find_frames(request.frames);
    exchange(request);
}

[[gnu::constructor]] void watch_process() {
    static std::array<char, std::size_t{1} << 17U> spare_stack;
    const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
    sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int signal : fatal_signals) sigaction(signal, &action, nullptr);
    on_exit(on_leaving, nullptr);
}

bool only_tends_the_console(const char* command) {
    command += std::strspn(command, " @");
    const std::size_t length = std::strcspn(command, " >");
    return std::ranges::any_of(
        std::array{"pause", "cls", "clear", "color", "title", "chcp", "mode", "read"},
        [&](const char* known) { return std::strlen(known) == length && strncasecmp(command, known, length) == 0; });
}

} // namespace

extern "C" int system(const char* command) {
    if (command == nullptr || only_tends_the_console(command)) return 0;
    query([&] {
        report(
            wire::Mistake::Expectable,
            sentence("system(\"%.200s\") did nothing: a program that threadmap runs cannot start another.", command));
    });
    constexpr int not_found = 127 << 8;
    return not_found;
}

} // namespace threadmap::runtime
