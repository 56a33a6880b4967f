#include "confine/usage.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

namespace threadmap::confine {
namespace {

namespace fs = std::filesystem;

/// As many as can be listed: they come and go meanwhile.
std::vector<fs::path> entries_of(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error))
        entries.push_back(at->path());
    return entries;
}

std::vector<fs::path> threads_of(int process) {
    return entries_of(fmt::format("/proc/{}/task", process));
}

char state_of(const fs::path& thread) {
    std::string text;
    std::getline(std::ifstream(thread / "stat"), text, '\0');
    const std::size_t name_end = text.rfind(") ");
    return name_end == std::string::npos ? 'Z' : text[name_end + 2];
}

/// RLIMIT_DATA forgets pages that are made read-only, and never counts page tables.
u64 private_bytes(const fs::path& thread) {
    u64 kibibytes = 0;
    std::ifstream status(thread / "status");
    for (std::string line; std::getline(status, line);)
        if (line.starts_with("RssAnon:") || line.starts_with("VmSwap:") || line.starts_with("VmPTE:"))
            kibibytes += std::strtoull(&line[line.find(':') + 1], nullptr, 10);
    return kibibytes * 1024;
}

class DiskUse {
public:
    explicit DiskUse(const Command& command) : scratch_(command.grants.scratch), limits_(command.limits) {}

    bool is_too_much() const { return bytes_ > limits_.disk_bytes || files_.size() > limits_.files; }

    void add_named_files() {
        std::error_code error;
        for (fs::recursive_directory_iterator at(scratch_, error), end; !error && at != end && !is_too_much();
             at.increment(error)) {
            // Links are threadmap's own, to the files of the shown folder.
            if (std::error_code gone; !at->is_symlink(gone)) add(at->path());
        }
        const bool was_moved = error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory ||
                               error == std::errc::too_many_symbolic_link_levels;
        if (error && !was_moved) add_unmeasurable();
    }

    /// A deleted file keeps its space for as long as it is open or mapped.
    void add_deleted_files(const fs::path& thread) {
        for (const fs::path& descriptor : entries_of(thread / "fd"))
            if (std::error_code closed; is_deleted(fs::read_symlink(descriptor, closed).string())) add(descriptor);
        std::ifstream maps(thread / "maps");
        std::string skipped;
        std::string path;
        for (ino_t file = 0; maps >> skipped >> skipped >> skipped >> skipped >> file && std::getline(maps, path);)
            if (is_deleted(path) && files_.insert(file).second) bytes_ += limits_.disk_bytes / 2;
    }

private:
    bool is_deleted(const std::string& path) const { return path.ends_with(" (deleted)") && path.contains(scratch_); }

    void add(const fs::path& path) {
        struct stat facts{};
        if (stat(path.c_str(), &facts) != 0) {
            if (errno == EACCES || errno == ENAMETOOLONG) add_unmeasurable();
        } else if (files_.insert(facts.st_ino).second) {
            bytes_ += std::max<u64>(facts.st_size, facts.st_blocks * S_BLKSIZE);
        }
    }

    void add_unmeasurable() { bytes_ += limits_.disk_bytes + 1; }

    std::string scratch_;
    Limits limits_;
    u64 bytes_ = 0;
    std::set<ino_t> files_;
};

} // namespace

std::optional<Way> limit_passed(int process, const Command& command) {
    DiskUse disk(command);
    disk.add_named_files();
    const std::vector<fs::path> threads = threads_of(process);
    if (threads.size() > command.limits.threads) return Way::TooMuchMemory;
    // The first thread may have ended, and then tells nothing.
    const auto live = std::ranges::find_if(threads, [](const fs::path& thread) { return state_of(thread) != 'Z'; });
    if (live != threads.end()) {
        if (private_bytes(*live) > command.limits.memory_bytes) return Way::TooMuchMemory;
        disk.add_deleted_files(*live);
    }
    return disk.is_too_much() ? std::optional(Way::TooMuchDisk) : std::nullopt;
}

bool is_asleep(int process) {
    return std::ranges::none_of(threads_of(process), [](const fs::path& thread) {
        const char state = state_of(thread);
        return state == 'R' || state == 'D';
    });
}

} // namespace threadmap::confine
