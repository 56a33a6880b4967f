// The program's end of the wire. One exchange goes on at a time, and it allocates nothing unless an answer has text,
// so a signal handler may have one too.
#pragma once

#include "run/wire/wire.hpp"

#include <span>
#include <string>
#include <string_view>

namespace threadmap::runtime {

using u64 = std::uint64_t;

struct Answer {
    bool is_refused = false;
    u64 value = 0;
    std::string payload;
    int descriptor = -1; ///< the caller closes it
};

/// A payload of the size of `into` goes there, and not into the answer. Both buffers must be known to be mapped.
Answer exchange(wire::Request request, std::string_view payload = {}, std::span<char> into = {});

/// Whether this thread is in the middle of an exchange, as a signal handler may find it.
bool is_exchanging();
/// Raises the signal again once this thread's exchange is over.
void raise_after_exchange(int signal);

template <class T> std::string_view bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

} // namespace threadmap::runtime
