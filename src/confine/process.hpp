// A command that is running. Whenever this waits, it takes the command's output and watches its limits.
#pragma once

#include "base/progress.hpp"
#include "confine/command.hpp"
#include "confine/descriptor.hpp"

#include <chrono>
#include <optional>

namespace threadmap::confine {

/// Every main() must call keep_if_asked() first. All that waits throws Cancelled.
class Process {
public:
    /// Throws a Refusal if it cannot be started, or cannot be confined.
    Process(const Command& command, const Progress& progress);
    ~Process();
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    /// On the channel. They return false once it is closed. `descriptor` goes with the first byte, unless it is -1.
    bool receive(std::span<u8> bytes);
    bool send(std::span<const u8> bytes, int descriptor);

    Ending wait();
    Ending stop();

private:
    using Duration = std::chrono::steady_clock::duration;

    /// Waits a little for these events on the channel, and sees to all else that happens.
    void attend(short events);
    void take(Descriptor& pipe, std::string& text);
    void note_sleep(Duration time);
    void end_for(Way cause);
    void collect();

    const Progress& progress_;
    Kind kind_;
    Limits limits_;
    Descriptor channel_;
    Descriptor line_;
    Descriptor output_;
    Descriptor errors_;
    int keeper_ = 0; ///< 0 once it has ended
    int process_ = 0;
    Duration since_look_{};
    Duration slept_{};
    std::optional<Way> cause_;
    Ending ending_;
};

inline Ending run(const Command& command, const Progress& progress) {
    return Process(command, progress).wait();
}

} // namespace threadmap::confine
