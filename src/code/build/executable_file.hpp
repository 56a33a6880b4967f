// An executable on disk, with its lines looked up by addr2line.
#pragma once

#include "code/build/program_builder.hpp"
#include "confine/scratch.hpp"

#include <functional>
#include <map>
#include <mutex>

namespace threadmap {

/// Holds threadmap's runtime libraries.
std::shared_ptr<const confine::Scratch> unpack_runtime();

class ExecutableFile final : public Executable {
public:
    /// Gives the user's name for a path in the debug information, or nothing if that is not the program's own code.
    using OwnPath = std::function<std::string(const std::string&)>;

    ExecutableFile(std::shared_ptr<const confine::Scratch> scratch, std::shared_ptr<const confine::Scratch> runtime,
                   OwnPath own_path, bool is_confined);

    std::vector<SourceLine> lines_of(std::span<const std::vector<u64>> stacks, Progress& progress) const override;

private:
    /// One of the functions, inlined into each other, that hold an address.
    struct Place {
        SourceLine line;
        bool is_launch_stub = false;
    };

    void look_up(const std::vector<u64>& addresses, const Progress& progress) const;
    SourceLine line_of(const std::vector<u64>& stack) const;

    std::shared_ptr<const confine::Scratch> scratch_;
    std::shared_ptr<const confine::Scratch> runtime_;
    OwnPath own_path_;
    bool is_confined_;
    mutable std::mutex mutex_;
    mutable std::map<u64, std::vector<Place>> places_; ///< innermost first
};

} // namespace threadmap
