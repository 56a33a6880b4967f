#include "confine/process.hpp"

#include "base/diagnostic.hpp"
#include "confine/keeper.hpp"
#include "confine/usage.hpp"
#include "confine/walls.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace threadmap::confine {
namespace {

using namespace std::chrono_literals;

/// Of waiting, between two looks at whether the process sleeps.
constexpr auto look_interval = 20ms;
/// For a sleeper to say where it is.
constexpr auto grace = 1s;

Descriptor sealed_file_of(std::string_view text) {
    Descriptor file(checked(memfd_create("input", MFD_CLOEXEC | MFD_ALLOW_SEALING), "hold the input"));
    while (!text.empty()) text.remove_prefix(checked(write(file.get(), text.data(), text.size()), "hold the input"));
    lseek(file.get(), 0, SEEK_SET);
    checked(fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK), "hold the input");
    return file;
}

bool would_wait() {
    return errno == EAGAIN || errno == EINTR;
}

} // namespace

Process::Process(const Command& command, const Progress& progress)
    : progress_(progress), kind_(command.kind), limits_(command.limits) {
    progress.throw_if_cancelled();
    if (command.is_confined) require_confinement();
    {
        const Descriptor input = sealed_file_of(command.input);
        Ends output = make_pipe();
        Ends errors = make_pipe();
        Ends channel = make_sockets(SOCK_STREAM);
        Ends line = make_sockets(SOCK_SEQPACKET);
        keeper_ =
            spawn("/proc/self/exe", keeper::words_for(command), environ,
                  {input.get(), output.theirs.get(), errors.theirs.get(), channel.theirs.get(), line.theirs.get()});
        output_ = std::move(output.ours);
        errors_ = std::move(errors.ours);
        channel_ = std::move(channel.ours);
        line_ = std::move(line.ours);
    }
    for (const Descriptor* pipe : {&output_, &errors_}) fcntl(pipe->get(), F_SETFL, O_NONBLOCK);
    keeper::Started started;
    const bool has_answered = TEMP_FAILURE_RETRY(recv(line_.get(), &started, sizeof started, 0)) > 0;
    process_ = started.process;
    if (has_answered && started.failure[0] == '\0') return;
    stop();
    throw Refusal(has_answered ? started.failure.data() : "cannot start a process: " + ending_.errors);
}

Process::~Process() {
    if (keeper_ == 0) return;
    end_for(Way::Stopped);
    collect();
}

bool Process::receive(std::span<u8> bytes) {
    progress_.throw_if_cancelled();
    while (!bytes.empty()) {
        const long size = recv(channel_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        if (size > 0)
            bytes = bytes.subspan(size);
        else if (size < 0 && would_wait() && keeper_ != 0)
            attend(POLLIN);
        else
            return false;
    }
    return true;
}

bool Process::send(std::span<const u8> bytes, int descriptor) {
    while (!bytes.empty()) {
        const long size = send_with(channel_.get(), bytes, descriptor);
        if (size > 0) {
            bytes = bytes.subspan(size);
            descriptor = -1;
        } else if (would_wait() && keeper_ != 0) {
            attend(POLLOUT);
        } else {
            return false;
        }
    }
    return true;
}

Ending Process::wait() {
    while (keeper_ != 0) attend(0);
    return ending_;
}

Ending Process::stop() {
    if (keeper_ != 0) {
        end_for(Way::Stopped);
        collect();
    }
    return ending_;
}

void Process::attend(short events) {
    progress_.throw_if_cancelled();
    std::array<pollfd, 4> sources{{{line_.get(), POLLIN},
                                   {output_.get(), POLLIN},
                                   {errors_.get(), POLLIN},
                                   {events == 0 ? -1 : channel_.get(), events}}};
    const auto start = std::chrono::steady_clock::now();
    const timespec patience{.tv_nsec = std::max<Duration>(look_interval - since_look_, 0ns).count()};
    const int ready = ppoll(sources.data(), sources.size(), &patience, nullptr);
    since_look_ += std::chrono::steady_clock::now() - start;
    if (sources[1].revents != 0) take(output_, ending_.output);
    if (sources[2].revents != 0) take(errors_, ending_.errors);
    if (sources[0].revents != 0) {
        collect();
    } else if (ready == 0) {
        // No more than was asked for counts, as threadmap itself may have been suspended.
        if (kind_ == Kind::Tool || is_asleep(process_)) note_sleep(look_interval);
        since_look_ = {};
    }
}

void Process::note_sleep(Duration time) {
    slept_ += time;
    const std::chrono::seconds limit(limits_.sleep_seconds);
    if (slept_ > limit + grace) {
        end_for(Way::OutOfTime);
    } else if (slept_ > limit && !cause_) {
        cause_ = Way::OutOfTime;
        send_with(line_.get(), std::array<u8, 1>{}, -1);
    }
}

void Process::take(Descriptor& pipe, std::string& text) {
    std::array<char, 1U << 16U> piece; // NOLINT(cppcoreguidelines-pro-type-member-init): read() fills it
    const long size = read(pipe.get(), piece.data(), piece.size());
    if (size == 0) pipe = Descriptor();
    if (size <= 0) return;
    const u64 room = limits_.output_bytes - ending_.output.size() - ending_.errors.size();
    text.append(piece.data(), std::min<u64>(size, room));
    if (std::cmp_greater(size, room)) end_for(Way::TooMuchOutput);
}

void Process::end_for(Way cause) {
    if (!cause_ && cause != Way::Stopped) cause_ = cause;
    shutdown(line_.get(), SHUT_WR);
}

void Process::collect() {
    keeper::Ended ended{Way::Signalled, SIGKILL};
    TEMP_FAILURE_RETRY(recv(line_.get(), &ended, sizeof ended, 0));
    TEMP_FAILURE_RETRY(waitpid(std::exchange(keeper_, 0), nullptr, 0));
    // A pipe holds no more than one piece.
    take(output_, ending_.output);
    take(errors_, ending_.errors);
    ending_.way = cause_.value_or(ended.way);
    ending_.status = ended.status;
}

} // namespace threadmap::confine
