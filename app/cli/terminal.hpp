// What a terminal adds to a command: colour, a progress line, and Ctrl-C.
#pragma once

#include "base/progress.hpp"
#include "work/report/ink.hpp"

#include "base/diagnostic.hpp"
#include <cstdio>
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
    /// To standard error, each only once.
    void warn(const std::vector<Diagnostic>& warnings);

private:
    void show_progress(const std::stop_token& stop);
    void erase_progress();

    Progress progress_;
    std::set<std::string> warned_;
    std::string news_;
    std::mutex mutex_;
    bool shows_progress_ = false;
    std::jthread ticker_;
};

} // namespace threadmap::cli
