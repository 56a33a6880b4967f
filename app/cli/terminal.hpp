// What a terminal adds to a command: colour, a progress line, and Ctrl-C.
#pragma once

#include "base/progress.hpp"
#include "work/report/ink.hpp"

#include "base/diagnostic.hpp"
#include <chrono>
#include <cstdio>
#include <functional>
#include <mutex>
#include <set>
#include <string_view>
#include <thread>

namespace threadmap::cli {

/// Coloured on a terminal, unless NO_COLOR is set.
report::Ink ink_for(std::FILE* stream);

/// While it lives, Ctrl-C cancels the work, and work that takes a while shows how far it is. One at a time.
class Terminal {
public:
    Terminal();
    ~Terminal();
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;

    Progress& progress() { return progress_; }
    /// To standard output, without running into the progress line.
    void print(std::string_view text);
    /// Above the progress line, if the work goes on for long enough to show one.
    void announce(std::string news);
    /// Likewise, if nothing is printed for ten seconds. It is asked for only then. An empty one takes it back.
    void advise_if_slow(std::function<std::string()> advice);
    /// To standard error, each only once.
    void warn(const std::vector<Diagnostic>& warnings);

private:
    void show_progress(const std::stop_token& stop);
    void erase_progress();

    Progress progress_;
    std::set<std::string> warned_;
    std::string news_;
    std::function<std::string()> advice_;
    std::chrono::steady_clock::time_point time_for_advice_;
    std::mutex mutex_;
    bool shows_progress_ = false;
    std::jthread ticker_;
};

} // namespace threadmap::cli
