#include "channel.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>

namespace threadmap::runtime {
namespace {

std::mutex turn;
[[gnu::tls_model("initial-exec")]] thread_local volatile bool has_turn = false;
[[gnu::tls_model("initial-exec")]] thread_local volatile int delayed_signal = 0;

[[noreturn]] void leave() {
    if (errno == EBADF || errno == ENOTSOCK)
        std::fputs("This program uses threadmap's CUDA runtime, so it runs only under threadmap.\n", stderr);
    _exit(125);
}

void send_all(std::string_view head, std::string_view tail) {
    while (!head.empty() || !tail.empty()) {
        std::array parts{iovec{const_cast<char*>(head.data()), head.size()},
                         iovec{const_cast<char*>(tail.data()), tail.size()}};
        const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
        const ssize_t sent = sendmsg(wire::channel, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR) continue;
        if (sent < 0) leave();
        const std::size_t of_head = std::min<std::size_t>(sent, head.size());
        head.remove_prefix(of_head);
        tail.remove_prefix(sent - of_head);
    }
}

void receive_all(std::span<char> into, int& descriptor) {
    while (!into.empty()) {
        iovec part{into.data(), into.size()};
        alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
        msghdr message{
            .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
        errno = 0;
        const ssize_t received = recvmsg(wire::channel, &message, MSG_CMSG_CLOEXEC);
        if (received < 0 && errno == EINTR) continue;
        if (received <= 0) leave();
        if (const cmsghdr* rights = CMSG_FIRSTHDR(&message))
            std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
        into = into.subspan(received);
    }
}

} // namespace

Answer exchange(wire::Request request, std::string_view payload, std::span<char> into) {
    const int programs_errno = errno;
    has_turn = true;
    turn.lock();
    request.payload_bytes = payload.size();
    send_all(bytes_of(request), payload);

    Answer answer;
    wire::Reply reply;
    receive_all({reinterpret_cast<char*>(&reply), sizeof reply}, answer.descriptor);
    answer.is_refused = reply.status != wire::Status::Done;
    answer.value = reply.value;
    if (reply.payload_bytes != into.size()) {
        answer.payload.resize(reply.payload_bytes);
        into = answer.payload;
    }
    receive_all(into, answer.descriptor);
    turn.unlock();
    has_turn = false;

    errno = programs_errno;
    if (delayed_signal != 0) std::raise(delayed_signal);
    return answer;
}

bool is_exchanging() {
    return has_turn;
}

void raise_after_exchange(int signal) {
    delayed_signal = signal;
}

} // namespace threadmap::runtime
