#include "run/gpu/recorder_code.hpp"

#include "base/resources.hpp"

#include <fmt/format.h>

namespace threadmap::gpu {
namespace {

constexpr std::string_view folder = "kernels/recorder/";
constexpr std::string_view visible = ".visible";
constexpr std::string_view pasted_prefix = "threadmap_pasted_";

/// Without its header.
std::string compile(const RecorderCompiler& compiler, const std::string& name, std::vector<std::string> flags,
                    Progress& progress) {
    std::vector<Setting> headers;
    for (const Resource& file : resources_under(folder.substr(0, folder.size() - 1)))
        if (file.path.ends_with(".h"))
            headers.push_back({std::string(file.path.substr(folder.size())), std::string(file.bytes)});
    // Relocatable code keeps the functions that nothing calls yet.
    flags.insert(flags.end(), {"-arch=compute_75", "-std=c++17", "-rdc=true"});
    const std::string ptx =
        compiler({name, std::string(resource(std::string(folder) + name))}, flags, headers, progress);
    return ptx.substr(ptx.find('\n', ptx.find(".address_size")));
}

} // namespace

RecorderCode::RecorderCode(const RecorderCompiler& compiler, recorder::Variant variant, bool plain_arrays,
                           Progress& progress)
    : variant_(variant), library_(ptx_header(0)),
      declarations_(fmt::format(".extern .const .align 8 .b8 threadmap_launch[{}];\n"
                                ".extern .shared .align 32 .b8 threadmap_shared[];\n",
                                sizeof(recorder::Launch))) {
    const std::string ptx =
        compile(compiler, "recorder.cu",
                {fmt::format("-DPLAIN_ARRAYS={}", plain_arrays), fmt::format("-DVARIANT={}", +variant)}, progress);
    // NVRTC indents every brace but a function's own and those of a call, and follows the last with a blank line.
    std::size_t done = 0;
    for (std::size_t body = 0; (body = ptx.find(")\n{\n", done)) != std::string::npos;) {
        const std::size_t start = ptx.rfind(".visible .func", body), end = ptx.find("\n\n}\n", body) + 4;
        library_ += std::string_view(ptx).substr(done, start - done);
        add_function(std::string_view(ptx).substr(start, end - start));
        done = end;
    }
}

void RecorderCode::add_function(std::string_view text) {
    const std::string_view head = text.substr(0, text.find("\n{\n"));
    const std::size_t prefix = head.find(pasted_prefix);
    if (prefix == std::string_view::npos) {
        library_ += text;
        declarations_ += fmt::format(".extern{};\n", head.substr(visible.size()));
        return;
    }
    const std::string_view name = head.substr(prefix + pasted_prefix.size());
    pasted_[std::string(name.substr(0, name.find('(')))] =
        replace_all(std::string(text.substr(head.size(), text.rfind('}') - head.size())), "\tret;", "\tbra $pasted;") +
        "$pasted:\n}";
}

std::string compile_totals(const RecorderCompiler& compiler, Progress& progress) {
    return ptx_header(0) + compile(compiler, "totals.cu", {}, progress);
}

std::string ptx_header(int target, bool has_byte_floats) {
    const char* version = "9.0"; // the oldest that knows the target, for the sake of old drivers
    if (target <= 90) version = "7.8";
    if (target == 100 || target == 101) version = "8.6";
    if (target == 120 || (target <= 101 && has_byte_floats)) version = "8.7";
    return fmt::format(".version {}\n.target sm_{}\n.address_size 64\n", version, std::max(target, 75));
}

} // namespace threadmap::gpu
