#include "window/clipboard.hpp"

#include "base/diagnostic.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <vector>

namespace threadmap::window {

void copy_png(const std::string& bytes, bool is_wayland) {
    std::vector<const char*> command{"xclip", "-selection", "clipboard", "-t", "image/png", nullptr};
    if (is_wayland) command = {"wl-copy", "--type", "image/png", nullptr};
    // From a file, as a full pipe would hold the window up.
    const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::tmpfile(), close);
    if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
        std::fseek(file.get(), 0, SEEK_SET) != 0)
        throw Refusal("cannot copy the picture, as there is no room for a temporary file");
    // Both leave a child behind to hold the clipboard, which reproc would wait for.
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(file.get()), STDIN_FILENO);
    for (const int output : {STDOUT_FILENO, STDERR_FILENO})
        posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    const int error =
        posix_spawnp(&child, command.front(), &actions, nullptr, const_cast<char* const*>(command.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (int status = 0; error != 0 || waitpid(child, &status, 0) != child || status != 0)
        throw Refusal(std::string("cannot copy the picture, as ") + command.front() +
                          (error != 0 ? " is missing" : " failed"),
                      std::string("Install ") + (is_wayland ? "wl-clipboard" : "xclip") + ", or copy it as SVG.");
}

} // namespace threadmap::window
