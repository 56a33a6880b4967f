#include "code/build/own_build.hpp"

#include "base/files.hpp"
#include "code/build/executable_file.hpp"
#include "code/build/tool.hpp"
#include "code/build/toolchain.hpp"
#include "code/source/headers.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace threadmap {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view elf_magic = "\177ELF";
constexpr std::size_t most_libraries = 200;

/// What readelf lists of one file.
struct ElfListing {
    ElfListing(const std::string& path, const confine::Scratch& scratch, bool is_confined, const Progress& progress)
        : text(run_tool({.words = {find_binary_tool("readelf"), "--wide", "--dynamic", "--section-headers", path},
                         .scratch = scratch.path(),
                         .readable = {path},
                         .is_confined = is_confined},
                        progress)
                   .output) {}

    bool has_section(std::string_view name) const { return text.contains(fmt::format("] {} ", name)); }

    /// Of the dynamic entries with this tag: "NEEDED".
    std::vector<std::string> values_of(std::string_view tag) const {
        std::vector<std::string> values;
        for (const std::string_view line : split(text, '\n'))
            if (const std::size_t open = line.find('[');
                line.contains(fmt::format(" ({}) ", tag)) && line.ends_with(']'))
                values.emplace_back(line.substr(open + 1, line.size() - open - 2));
        return values;
    }

    std::string text;
};

bool is_elf_file(const fs::path& path) {
    std::string start(elf_magic.size(), '\0');
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && std::ifstream(path).read(start.data(), std::ssize(start)) &&
           start == elf_magic;
}

/// The libraries that `file` finds by its own search path or the user's, with those that they find.
void add_libraries(const fs::path& file, const ElfListing& listing,
                   const std::function<ElfListing(const std::string&)>& list, std::vector<std::string>& libraries) {
    std::vector<std::string> search_paths = listing.values_of("RPATH");
    if (const char* const from_user = std::getenv("LD_LIBRARY_PATH")) search_paths.emplace_back(from_user);
    std::ranges::copy(listing.values_of("RUNPATH"), std::back_inserter(search_paths));
    const std::string folders = replace_all(replace_all(join(search_paths, ":"), "${ORIGIN}", "$ORIGIN"), "$ORIGIN",
                                            file.parent_path().string());
    for (const std::string& name : listing.values_of("NEEDED")) {
        if (name.starts_with("libcudart.") || name.starts_with("libcublas.")) continue;
        for (const std::string_view folder : split(folders, ':')) {
            const std::string library = whole_path(fs::path(folder) / name);
            if (!library.contains(".so") || !is_elf_file(library)) continue;
            if (!std::ranges::contains(libraries, library) && libraries.size() < most_libraries) {
                libraries.push_back(library);
                add_libraries(library, list(library), list, libraries);
            }
            break;
        }
    }
}

bool is_own_code(const std::string& path) {
    static const Names marks{"/include/c++/", "/lib/gcc/",      "/sysroot/", "/x86_64-linux/include/",
                             "/include/crt/", "/include/cccl/", ".cudafe1.", "tmpxft_"};
    return path.starts_with('/') && !path.starts_with("/usr/include/") && !path.starts_with("/usr/local/cuda") &&
           std::ranges::none_of(marks, [&](const std::string& mark) { return path.contains(mark); });
}

/// Among the module's .file directives. A .cu is likelier to be the source than a header is.
std::string source_of(std::string_view ptx) {
    std::string found;
    for (const std::string_view line : split(ptx, '\n')) {
        const std::vector<std::string_view> pieces = split(line, '"');
        if (!trim(line).starts_with(".file") || pieces.size() < 3) continue;
        const std::string file(pieces[1]);
        if (is_own_code(file) && (found.empty() || (file.ends_with(".cu") && !found.ends_with(".cu")))) found = file;
    }
    return found;
}

int target_of(std::string_view ptx) {
    constexpr std::string_view directive = "\n.target sm_";
    const std::size_t at = ptx.find(directive);
    return at == std::string_view::npos ? 0 : std::stoi("0" + std::string(ptx.substr(at + directive.size(), 4)));
}

/// Uncompressed PTX lies in a file as text that a zero ends. Of several architectures, the oldest is taken.
std::vector<DeviceCode> device_code_in(std::string_view bytes, const std::string& program) {
    std::vector<std::string_view> modules;
    constexpr std::string_view opening = "\n.version ";
    for (std::size_t at = bytes.find(opening); at != std::string_view::npos;) {
        const std::size_t end = bytes.find('\0', at);
        const std::string_view ptx = bytes.substr(at, end - at);
        // Compression leaves the first lines of a text as they are, and then breaks it up.
        const bool is_text = std::ranges::none_of(ptx, [](u8 c) { return c < '\t' || (c > '\r' && c < ' '); });
        const bool is_whole = trim(ptx).ends_with('}') || trim(ptx).ends_with(';') || trim(ptx).ends_with('"');
        if (is_text && is_whole && target_of(ptx) != 0) modules.push_back(ptx);
        at = bytes.find(opening, end);
    }
    std::vector<DeviceCode> found;
    for (const std::string_view ptx : modules) {
        if (target_of(ptx) != target_of(std::ranges::min(modules, {}, target_of))) continue;
        const std::string source = source_of(ptx);
        found.push_back({source.empty() ? program : source, source, std::string(ptx)});
    }
    return found;
}

struct Lack {
    std::string what;
    std::string nvcc_flags;
    std::string cmake_setting; ///< empty if the flags belong in CMAKE_CUDA_FLAGS
};

Diagnostic diagnostic_of(const std::vector<Lack>& lacks, const std::string& path) {
    std::vector<std::string> reasons, flags, cmake_flags, settings;
    for (const Lack& lack : lacks) {
        reasons.push_back(lack.what);
        flags.push_back(lack.nvcc_flags);
        if (lack.cmake_setting.empty())
            cmake_flags.push_back(lack.nvcc_flags);
        else
            settings.push_back(lack.cmake_setting);
    }
    if (!cmake_flags.empty()) settings.push_back(fmt::format("-DCMAKE_CUDA_FLAGS=\"{}\"", join(cmake_flags, " ")));
    return {.message = join(reasons, "; "),
            .file = path,
            .hint = fmt::format("Build it with nvcc's {}\n  or CMake's {}", join(flags, " "), join(settings, " "))};
}

/// Throws what stops it from running, and returns what only makes the results poorer.
std::vector<Diagnostic> check_flags(const Executable& program, const ElfListing& listing, const std::string& path) {
    const std::vector<std::string> needed = listing.values_of("NEEDED");
    const auto runtime =
        std::ranges::find_if(needed, [](const std::string& name) { return name.starts_with("libcudart."); });
    if (runtime == needed.end() && !listing.has_section(".nv_fatbin") && program.device_code.empty())
        throw Refusal(Diagnostic{.message = "it is no CUDA program: it has no device code", .file = path});
    if (runtime != needed.end() && *runtime != "libcudart.so.13")
        throw Refusal(
            Diagnostic{.message = fmt::format("it needs {}, and threadmap's runtime is that of CUDA 13", *runtime),
                       .file = path,
                       .hint = "Build it with CUDA 13, or give its sources to `threadmap check`."});
    std::vector<Lack> lacks;
    if (runtime == needed.end())
        lacks.push_back({"NVIDIA's runtime is linked into it, where threadmap's cannot take its place",
                         "-cudart shared", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared"});
    if (program.device_code.empty())
        lacks.push_back(
            {"it holds no PTX that is not compressed", "--no-compress -gencode arch=compute_75,code=compute_75"});
    const bool can_run = lacks.empty();

    const auto is_for_debugging = [](const DeviceCode& code) { return code.ptx.contains(", debug"); };
    if (program.device_code.empty() || !std::ranges::all_of(program.device_code, is_for_debugging))
        lacks.push_back(
            {"without -G, accesses are as the optimiser left them, and kernels lack names, types and lines", "-G"});
    if (!listing.has_section(".debug_line")) lacks.push_back({"without -g, the host's calls have no lines", "-g"});
    if (lacks.empty()) return {};
    Diagnostic diagnostic = diagnostic_of(lacks, path);
    if (!can_run) {
        std::erase_if(lacks, [](const Lack& lack) { return lower_case(lack.nvcc_flags) == "-g"; });
        diagnostic.message = diagnostic_of(lacks, path).message;
        throw Refusal(diagnostic);
    }
    diagnostic.is_warning = true;
    return {diagnostic};
}

} // namespace

std::shared_ptr<const Executable> inspect_own_build(const std::string& path,
                                                    std::shared_ptr<const confine::Scratch> runtime, bool is_confined,
                                                    const Progress& progress) {
    const std::string bytes = read_file(path, max_own_file_bytes);
    if (!bytes.starts_with(elf_magic) || access(path.c_str(), X_OK) != 0)
        throw Refusal(Diagnostic{.message = "it is no Linux executable",
                                 .file = path,
                                 .hint = "Name the program that nvcc built. For a source, use `threadmap check`."});
    const auto scratch = std::make_shared<const confine::Scratch>();
    const auto list = [&](const std::string& file) { return ElfListing(file, *scratch, is_confined, progress); };
    const auto own_path = [](const std::string& file) { return is_own_code(file) ? file : ""; };
    auto program = std::make_shared<ExecutableFile>(scratch, std::move(runtime), own_path, is_confined);
    program->path = fs::canonical(path);
    program->folder = folder_of({program->path});
    program->working_folder = folder_of({"./" + fs::path(path).filename().string()});

    const ElfListing listing = list(program->path);
    add_libraries(program->path, listing, list, program->other_libraries);
    program->device_code = device_code_in(bytes, path);
    program->warnings = check_flags(*program, listing, path);
    program->runtime_libraries = {"libcudart.so.13"};
    if (std::ranges::contains(listing.values_of("NEEDED"), "libcublas.so.13"))
        program->runtime_libraries.emplace_back("libcublas.so.13");
    // Such a program links the driver, which this machine may lack. The runtime makes the maps.
    if (bytes.contains("cuTensorMapEncodeTiled")) {
        const std::string driver = scratch->path() + "/libcuda.so.1";
        fs::create_symlink(program->library_folder + "/libcudart.so.13", driver);
        program->other_libraries.insert(program->other_libraries.begin(), driver);
    }
    return program;
}

} // namespace threadmap
