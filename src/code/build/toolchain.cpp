#include "code/build/toolchain.hpp"

#include "base/diagnostic.hpp"
#include "code/build/tool.hpp"
#include "code/compile/nvrtc.hpp"
#include "confine/scratch.hpp"
#include "confine/walls.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

namespace threadmap {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view conda_target = "x86_64-conda-linux-gnu";

fs::path first_present(const std::string& name, const std::vector<fs::path>& places) {
    for (const fs::path& place : places)
        if (access(place.c_str(), X_OK) == 0) return place.lexically_normal();
    throw Refusal(name + " was not found, and programs cannot be built or run without it",
                  "Run `threadmap setup`, which fetches the compilers.");
}

std::string version_of(const std::string& compiler, std::string_view flag, Progress& progress) {
    const confine::Scratch scratch;
    const ToolCall call{.words = {compiler, std::string(flag)}, .scratch = scratch.path(), .is_confined = false};
    const confine::Ending ending = run_tool(call, progress);
    if (!ending.succeeded()) throw Refusal(fmt::format("{} does not run: {}", compiler, trim(ending.errors)));
    return ending.output;
}

} // namespace

std::string find_binary_tool(const std::string& name) {
    return first_present(
        name, {fs::path(toolchain_folder()) / "bin" / fmt::format("{}-{}", conda_target, name), "/usr/bin/" + name});
}

Toolchain find_toolchain() {
    std::vector<fs::path> places{fs::path(toolchain_folder()) / "bin/nvcc"};
    const fs::path beside_nvrtc = fs::path(nvrtc_library_folder()).parent_path();
    // That folder came with CUDA 13. What an older toolkit builds does not fit threadmap's runtime.
    for (const fs::path& toolkit : {beside_nvrtc / "../..", beside_nvrtc, fs::path("/usr/local/cuda")})
        if (std::error_code ignored; fs::exists(toolkit / "include/cccl", ignored))
            places.push_back(toolkit / "bin/nvcc");
    Toolchain found{.nvcc = first_present("nvcc", places), .host_compiler = find_binary_tool("g++")};
    for (const std::string& compiler : {found.nvcc, found.host_compiler}) {
        const fs::path root = fs::canonical(compiler).parent_path().parent_path();
        for (const char* part : {"bin", "lib", "lib64", "libexec", "include", "nvvm", "targets"})
            found.folders.push_back(root / part);
        found.folders.push_back(root / conda_target);
    }
    return found;
}

std::vector<std::string> toolchain_libraries() {
    return {fs::path(toolchain_folder()) / "lib"};
}

const std::vector<std::string>& host_header_folders() {
    static const std::vector<std::string> folders = [] {
        std::vector<std::string> found;
        try {
            const confine::Scratch scratch;
            const ToolCall call{.words = {find_binary_tool("g++"), "-E", "-xc++", "-Wp,-v", "/dev/null"},
                                .scratch = scratch.path(),
                                .is_confined = false};
            const std::string listing = run_tool(call, {}).errors;
            for (const std::string_view line : split(listing, '\n'))
                if (line.starts_with(" /")) found.push_back(fs::weakly_canonical(trim(line)));
        } catch (const Refusal&) { // NOLINT(bugprone-empty-catch): kernels need none of them
        }
        return found;
    }();
    return folders;
}

std::string describe_toolchain(Progress& progress) {
    const Toolchain toolchain = find_toolchain();
    const std::string nvcc = version_of(toolchain.nvcc, "--version", progress);
    const std::string host = version_of(toolchain.host_compiler, "-dumpfullversion", progress);
    const std::size_t number = nvcc.find(", V");
    return fmt::format("nvcc {} at {}\ng++ {} at {}",
                       number == std::string::npos ? "" : line_text(std::string_view(nvcc).substr(number + 3), 1),
                       toolchain.nvcc, trim(host), toolchain.host_compiler);
}

std::string describe_confinement(Progress& progress) {
    std::string means = confine::require_confinement();
    const confine::Scratch scratch;
    const confine::Ending ending = run_tool({.words = {"/bin/sh", "-c", ":"}, .scratch = scratch.path()}, progress);
    if (!ending.succeeded())
        throw Refusal(fmt::format("a shell does not run under {}: {}", means, trim(ending.errors)));
    return means;
}

} // namespace threadmap
