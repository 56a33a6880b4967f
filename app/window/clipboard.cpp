#include "window/clipboard.hpp"

#include "base/diagnostic.hpp"

#include <reproc++/reproc.hpp>

#include <cstdio>
#include <memory>

namespace threadmap::window {

void copy_png(const std::string& bytes, bool is_wayland) {
    const std::vector<std::string> command =
        is_wayland ? std::vector<std::string>{"wl-copy", "--type", "image/png"}
                   : std::vector<std::string>{"xclip", "-selection", "clipboard", "-t", "image/png"};
    // From a file, as a full pipe would hold the window up.
    const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::tmpfile(), close);
    if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
        std::fseek(file.get(), 0, SEEK_SET) != 0)
        throw Refusal("cannot copy the picture, as there is no room for a temporary file");
    reproc::options options;
    options.redirect.in.file = file.get();
    options.redirect.out.type = options.redirect.err.type = reproc::redirect::discard;
    options.stop.first = {reproc::stop::kill, reproc::infinite};
    reproc::process process;
    if (process.start(command, options) || process.wait(std::chrono::seconds(5)).first != 0)
        throw Refusal("cannot copy the picture without " + command.front(),
                      std::string("Install ") + (is_wayland ? "wl-clipboard" : "xclip") + ", or copy it as SVG.");
}

} // namespace threadmap::window
