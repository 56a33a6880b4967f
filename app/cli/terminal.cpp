#include "cli/terminal.hpp"

#include "work/report/text.hpp"
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <unistd.h>

namespace threadmap::cli {
namespace {

/// A signal handler can reach nothing but a global.
std::atomic<Progress*> interruptible = nullptr;

void cancel_on_interrupt(int /*signal*/) {
    if (Progress* progress = interruptible) progress->cancel();
    std::signal(SIGINT, SIG_DFL); // so that a second Ctrl-C ends the program at once
}

bool is_terminal(std::FILE* stream) {
    const char* kind = std::getenv("TERM");
    return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

} // namespace

report::Ink ink_for(std::FILE* stream) {
    const char* no_color = std::getenv("NO_COLOR");
    return {is_terminal(stream) && (no_color == nullptr || *no_color == '\0')};
}

Terminal::Terminal() {
    interruptible = &progress_;
    std::signal(SIGINT, cancel_on_interrupt);
    if (is_terminal(stderr)) ticker_ = std::jthread([this](const std::stop_token& stop) { show_progress(stop); });
}

Terminal::~Terminal() {
    std::signal(SIGINT, SIG_DFL);
    interruptible = nullptr;
    ticker_ = {};
    erase_progress();
}

void Terminal::print(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    erase_progress();
    news_.clear();
    advice_ = {};
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
}

void Terminal::announce(std::string news) {
    const std::scoped_lock lock(mutex_);
    news_ = std::move(news);
}

void Terminal::advise_if_slow(std::function<std::string()> advice) {
    const std::scoped_lock lock(mutex_);
    advice_ = std::move(advice);
    time_for_advice_ = std::chrono::steady_clock::now() + std::chrono::seconds(10);
}

void Terminal::warn(const std::vector<Diagnostic>& warnings) {
    const std::scoped_lock lock(mutex_);
    erase_progress();
    for (const Diagnostic& warning : warnings)
        if (const std::string text = report::as_text(warning, ink_for(stderr)); warned_.insert(text).second)
            std::fputs(text.c_str(), stderr);
}

void Terminal::show_progress(const std::stop_token& stop) {
    using namespace std::chrono_literals;
    std::condition_variable_any wake;
    std::unique_lock lock(mutex_);
    while (!wake.wait_for(lock, stop, 400ms, [&] { return stop.stop_requested(); })) {
        if (advice_ && std::chrono::steady_clock::now() > time_for_advice_)
            if (const std::string advice = std::exchange(advice_, {})(); !advice.empty())
                std::fprintf(stderr, "\r\033[K%s\n", printable(advice).c_str());
        if (!news_.empty()) std::fprintf(stderr, "\r\033[KFound: %s\n", printable(std::exchange(news_, {})).c_str());
        std::fprintf(stderr, "\r\033[K%s... %.0f%%  (Ctrl-C cancels)", progress_.activity(),
                     100 * progress_.fraction());
        shows_progress_ = true;
    }
}

void Terminal::erase_progress() {
    if (shows_progress_) std::fputs("\r\033[K", stderr);
    shows_progress_ = false;
}

} // namespace threadmap::cli
