// The scratch folder of one build. nvcc hands its arguments to a shell, so nothing that the user named is among them:
// sources get plain names, folders are reached through links, and the rest goes to the host compiler in a file.
#pragma once

#include "code/build/supplements.hpp"
#include "code/build/toolchain.hpp"
#include "confine/command.hpp"
#include "confine/scratch.hpp"

namespace threadmap {

class BuildFolder {
public:
    enum class Goal : u8 { Objects, DeviceCodeOnly };

    struct Result {
        bool succeeded = true;
        std::string log;
    };

    BuildFolder(const BuildRequest& request, const ProgramText& text);

    /// All the sources, several at once.
    Result compile(const Supplements& supplements, Goal goal, const Progress& progress) const;
    Result link(const std::string& runtime_folder, const Progress& progress) const;

    std::vector<DeviceCode> device_code() const;
    std::string executable() const;
    /// It outlives the folder.
    UserPath user_paths() const;
    /// Leaves only the executable.
    std::shared_ptr<const confine::Scratch> tidied() const;

private:
    struct Link {
        std::string name;
        std::string folder; ///< as the user would write it; empty for the current one
    };

    void write_headers(const Supplements& supplements) const;
    void write_source(std::size_t source, const Supplements& supplements) const;
    std::vector<std::string> nvcc_words(std::size_t source, const Supplements& supplements, Goal goal) const;
    confine::Ending compile_source(std::size_t source, const Supplements& supplements, Goal goal,
                                   const Progress& progress) const;
    std::string registration_code() const;
    bool is_relocatable() const;
    confine::Ending run(const std::vector<std::string>& words, const Progress& progress,
                        const std::string& also_readable = {}) const;

    const BuildRequest& request_;
    const ProgramText& text_;
    Toolchain toolchain_ = find_toolchain();
    std::shared_ptr<const confine::Scratch> scratch_ = std::make_shared<const confine::Scratch>();
    std::vector<Link> links_; ///< to each source's folder, then to the -I folders
    std::vector<std::string> readable_;
};

} // namespace threadmap
