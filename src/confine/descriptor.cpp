#include "confine/descriptor.hpp"

#include "base/diagnostic.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace threadmap::confine {
namespace {

/// A cmsghdr, and its data.
struct Parcel {
    std::size_t length = CMSG_LEN(sizeof(int));
    int level = SOL_SOCKET;
    int type = SCM_RIGHTS;
    int descriptor = -1;
};
static_assert(sizeof(Parcel) == CMSG_SPACE(sizeof(int)));

} // namespace

Descriptor::~Descriptor() {
    if (number_ >= 0) close(number_);
}

int checked(long result, const std::string& action) {
    if (result < 0) throw Refusal("cannot " + action + ": " + std::strerror(errno));
    return static_cast<int>(result);
}

Ends make_pipe() {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Ends make_sockets(int type) {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

long send_with(int socket, std::span<const u8> bytes, int descriptor) {
    iovec data{const_cast<u8*>(bytes.data()), bytes.size()};
    Parcel parcel{.descriptor = descriptor};
    const msghdr message{.msg_iov = &data,
                         .msg_iovlen = 1,
                         .msg_control = &parcel,
                         .msg_controllen = descriptor < 0 ? 0 : sizeof parcel};
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

long receive_with(int socket, std::span<char> bytes, Descriptor& descriptor) {
    iovec data{bytes.data(), bytes.size()};
    Parcel parcel;
    msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = &parcel, .msg_controllen = sizeof parcel};
    const long size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (parcel.descriptor >= 0) descriptor = Descriptor(parcel.descriptor);
    return size;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

int spawn(const std::string& executable, const std::vector<std::string>& words, char* const* environment,
          const std::vector<int>& descriptors) {
    // Copies above the numbers that they are to get, so that none is overwritten before its turn.
    const int count = static_cast<int>(descriptors.size());
    std::vector<Descriptor> copies;
    copies.reserve(count);
    for (const int descriptor : descriptors)
        copies.emplace_back(descriptor < 0 ? -1
                                           : checked(fcntl(descriptor, F_DUPFD_CLOEXEC, count), "start a process"));

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < count; ++i) {
        if (copies[i])
            posix_spawn_file_actions_adddup2(&actions, copies[i].get(), i);
        else
            posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, count);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    pid_t id = 0;
    const int error = posix_spawn(&id, executable.c_str(), &actions, &attributes, c_strings(words).data(), environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw Refusal(std::string("cannot start a process: ") + std::strerror(error));
    return id;
}

} // namespace threadmap::confine
