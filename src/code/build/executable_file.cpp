#include "code/build/executable_file.hpp"

#include "base/resources.hpp"
#include "code/build/tool.hpp"
#include "code/build/toolchain.hpp"

#include <fmt/ranges.h>

#include <cstdlib>
#include <set>

namespace threadmap {

std::shared_ptr<const confine::Scratch> unpack_runtime() {
    constexpr std::string_view prefix = "runtime/";
    auto folder = std::make_shared<const confine::Scratch>();
    for (const Resource& library : resources_under(prefix))
        folder->write(std::string(library.path.substr(prefix.size())), library.bytes);
    return folder;
}

ExecutableFile::ExecutableFile(std::shared_ptr<const confine::Scratch> scratch,
                               std::shared_ptr<const confine::Scratch> runtime, OwnPath own_path, bool is_confined)
    : scratch_(std::move(scratch)), runtime_(std::move(runtime)), own_path_(std::move(own_path)),
      is_confined_(is_confined) {
    library_folder = runtime_->path();
}

void ExecutableFile::look_up(const std::vector<u64>& addresses, const Progress& progress) const {
    const ToolCall call{.words = {find_binary_tool("addr2line"), "--addresses", "--functions", "--inlines", "-e", path},
                        .scratch = scratch_->path(),
                        .readable = {path},
                        .input = fmt::format("{:#x}\n", fmt::join(addresses, "\n")),
                        .is_confined = is_confined_};
    const std::string output = run_tool(call, progress).output;
    for (const u64 address : addresses) places_[address];

    // Each address is followed by pairs of lines: a function, and its FILE:LINE.
    const std::vector<std::string_view> lines = split(output, '\n');
    std::vector<Place>* places = nullptr;
    for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
        if (lines[i].starts_with("0x")) {
            places = &places_[number_from<u64>(lines[i].substr(2), 16).value_or(0)];
            continue;
        }
        const bool is_launch_stub = lines[i].contains("__device_stub_");
        const std::string where(lines[++i]);
        const std::size_t colon = where.rfind(':');
        if (places == nullptr || colon == std::string::npos) continue;
        const SourceLine line{own_path_(where.substr(0, colon)),
                              static_cast<int>(std::strtol(&where[colon + 1], nullptr, 10))};
        places->push_back({line.path.empty() ? SourceLine{} : line, is_launch_stub});
    }
}

SourceLine ExecutableFile::line_of(const std::vector<u64>& stack) const {
    // The caller of nvcc's launch stub stands for the kernel, and has the line of its definition.
    bool follows_stub = false;
    for (const u64 address : stack) {
        if (address == 0) continue;
        for (const Place& place : places_.at(address)) {
            if (place.line.line > 0 && !place.is_launch_stub && !follows_stub) return place.line;
            follows_stub = place.is_launch_stub;
        }
    }
    return {};
}

std::vector<SourceLine> ExecutableFile::lines_of(std::span<const std::vector<u64>> stacks, Progress& progress) const {
    const std::scoped_lock lock(mutex_);
    std::set<u64> unknown;
    for (const std::vector<u64>& stack : stacks)
        for (const u64 address : stack)
            if (address != 0 && !places_.contains(address)) unknown.insert(address);
    if (!unknown.empty()) look_up({unknown.begin(), unknown.end()}, progress);

    std::vector<SourceLine> lines;
    lines.reserve(stacks.size());
    for (const std::vector<u64>& stack : stacks) lines.push_back(line_of(stack));
    return lines;
}

} // namespace threadmap
