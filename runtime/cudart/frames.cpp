#include "frames.hpp"

#include <link.h>
#include <sys/auxv.h>
#include <unwind.h>

#include <span>

namespace threadmap::runtime {
namespace {

struct Walk {
    wire::Frames& frames;
    std::size_t count = 0;
    std::uint64_t bias = 0;
    std::uint64_t entry = 0;
    std::span<const Elf64_Phdr> segments;
};

bool is_in_program(const Walk& walk, std::uint64_t address) {
    constexpr std::uint64_t start_up_code_bytes = 40;
    if (address - walk.entry < start_up_code_bytes) return false;
    for (const Elf64_Phdr& segment : walk.segments)
        if (segment.p_type == PT_LOAD && address - walk.bias - segment.p_vaddr < segment.p_memsz) return true;
    return false;
}

_Unwind_Reason_Code visit(_Unwind_Context* context, void* state) {
    Walk& walk = *static_cast<Walk*>(state);
    int was_interrupted = 0;
    std::uint64_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (was_interrupted == 0) --address;
    if (is_in_program(walk, address)) walk.frames[walk.count++] = address - walk.bias;
    return walk.count == walk.frames.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
}

} // namespace

void find_frames(wire::Frames& frames) {
    const std::uint64_t headers = getauxval(AT_PHDR);
    Walk walk{.frames = frames,
              .entry = getauxval(AT_ENTRY),
              .segments = {reinterpret_cast<const Elf64_Phdr*>(headers), getauxval(AT_PHNUM)}};
    for (const Elf64_Phdr& segment : walk.segments)
        if (segment.p_type == PT_PHDR) walk.bias = headers - segment.p_vaddr;
    _Unwind_Backtrace(visit, &walk);
}

} // namespace threadmap::runtime
