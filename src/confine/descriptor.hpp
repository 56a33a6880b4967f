// File descriptors: their owner, and how they travel.
#pragma once

#include "base/numbers.hpp"

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace threadmap::confine {

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_ = -1;
};

/// Returns `result`. If that is negative, throws a Refusal: "cannot `action`", and errno's reason.
int checked(long result, const std::string& action);

struct Ends {
    Descriptor ours; ///< of a pipe, the one to read
    Descriptor theirs;
};
Ends make_pipe();
Ends make_sockets(int type);

/// As send(), without waiting or SIGPIPE. `descriptor` goes along, unless it is -1.
long send_with(int socket, std::span<const u8> bytes, int descriptor);
/// As recv(). A descriptor that comes along is put in `descriptor`.
long receive_with(int socket, std::span<char> bytes, Descriptor& descriptor);

/// Starts a process in a session of its own, where a terminal's Ctrl-C does not reach it. It gets `descriptors` as
/// 0, 1 and so on, /dev/null for each -1, and no others. Returns its id.
int spawn(const std::string& executable, const std::vector<std::string>& words, char* const* environment,
          const std::vector<int>& descriptors);

/// As exec() takes them. They point into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

} // namespace threadmap::confine
