#include "confine/scratch.hpp"

#include "base/diagnostic.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace threadmap::confine {
namespace {

namespace fs = std::filesystem;

/// The second try is for folders that were made unreadable, and for a writer that is still being killed.
constexpr const char* removal = R"(read -r _; rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; })";

} // namespace

Scratch::Scratch() {
    Ends line = make_sockets(SOCK_STREAM);
    std::error_code error;
    const fs::path parent = fs::canonical(fs::temp_directory_path(error), error);
    path_ = (error ? "/tmp" : parent) / "threadmap-XXXXXX";
    checked(mkdtemp(path_.data()) == nullptr ? -1 : 0, "make a scratch folder in " + parent.string());
    const char* const search_path = std::getenv("PATH");
    const std::vector<std::string> environment{std::string("PATH=/usr/bin:/bin:") + (search_path ? search_path : "")};
    try {
        remover_ = spawn("/bin/sh", {"sh", "-c", removal, "sh", path_}, c_strings(environment).data(),
                         {line.theirs.get(), -1, -1});
    } catch (const Refusal&) {
        rmdir(path_.c_str());
        throw;
    }
    line_to_remover_ = std::move(line.ours);
}

Scratch::~Scratch() {
    shutdown(line_to_remover_.get(), SHUT_RDWR);
    TEMP_FAILURE_RETRY(waitpid(remover_, nullptr, 0));
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
    const fs::path file = fs::path(path_) / name;
    std::error_code seen_when_writing;
    fs::create_directories(file.parent_path(), seen_when_writing);
    std::ofstream stream(file, std::ios::binary);
    checked(stream << bytes << std::flush ? 0 : -1, "write " + file.string());
    return file;
}

} // namespace threadmap::confine
