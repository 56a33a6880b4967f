#include "run/launch/child_launches.hpp"

#include "code/module/compiled.hpp"
#include "code/ptx/marks.hpp"
#include "run/launch/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>

namespace threadmap {
namespace {

/// As kernels/device_runtime/launches.ptx writes it.
struct Entry {
    u64 kernel;
    u64 stream;
    std::array<u32, 3> grid, block;
    u32 shared_bytes;
    std::array<u32, 4> parent; ///< its block's z, y and x, and then its thread
    u32 unused;
    std::array<u8, 448> arguments;
};
static_assert(sizeof(Entry) == 512);

constexpr u64 tail_stream = 3;

Launch launch_of(const Compiled& code, const Entry& entry, const Launch& parent) {
    const auto kernel = std::ranges::find(code.kernels, entry.kernel,
                                          [](const Kernel& known) { return address_of_function(known.function); });
    if (kernel == code.kernels.end()) throw Refusal("a kernel launches something that is no kernel here");
    Launch launch{.kernel = static_cast<int>(kernel - code.kernels.begin()),
                  .grid = {entry.grid[0], entry.grid[1], entry.grid[2]},
                  .block = {entry.block[0], entry.block[1], entry.block[2]},
                  .dynamic_shared_bytes = entry.shared_bytes,
                  .line = parent.line,
                  .device = parent.device,
                  .order = parent.order,
                  .is_from_a_kernel = true};
    const ptx::Function& function = code.module.functions[kernel->function];
    for (u64 offset = 0; const int index : function.parameters) {
        const ptx::Variable& parameter = function.variables[index];
        offset = round_up<u64>(offset, std::max(parameter.alignment, size_of(parameter.type)));
        if (offset + parameter.size > entry.arguments.size())
            throw Refusal(fmt::format("a kernel launches {} with more than the limit of {} of arguments", kernel->name,
                                      counted(entry.arguments.size(), "byte")));
        const auto bytes = std::span(entry.arguments).subspan(offset, parameter.size);
        launch.arguments.emplace_back(bytes.begin(), bytes.end());
        offset += parameter.size;
    }
    return launch;
}

} // namespace

std::optional<u32> ChildLaunches::ring_of(const Plan& plan) {
    const int variable = plan.code->module.find_variable(ptx::launch_ring_symbol);
    if (variable < 0 || variable >= std::ssize(plan.variable_addresses) || plan.variable_addresses[variable] == 0)
        return std::nullopt;
    return plan.array_at(plan.variable_addresses[variable]);
}

void ChildLaunches::take_from(const Plan& plan, const Launch& parent, const BytesOf& bytes_of) {
    const std::optional<u32> ring = ring_of(plan);
    if (!ring) return;
    const std::span<const u8> bytes = bytes_of(*ring);
    const u64 capacity = bytes.size() / sizeof(Entry) - 1;
    const u64 made = load_bits(Scalar::U64, bytes.data());
    if (made - taken_ > capacity)
        throw Refusal(fmt::format("a launch of {} makes more than the limit of {}",
                                  plan.code->kernels[parent.kernel].name, counted(capacity, "launch")));
    if (made > max_launches)
        throw Refusal("the kernels make more than the limit of " + counted(max_launches, "launch"),
                      "Does a kernel that launches itself come to an end?");
    std::vector<Entry> entries(made - taken_);
    for (Entry& entry : entries) std::memcpy(&entry, &bytes[(taken_++ % capacity + 1) * sizeof entry], sizeof entry);
    std::ranges::stable_sort(entries, {},
                             [](const Entry& entry) { return std::pair(entry.stream == tail_stream, entry.parent); });
    for (const Entry& entry : entries | std::views::reverse) waiting_.push_back(launch_of(*plan.code, entry, parent));
}

std::optional<Launch> ChildLaunches::next() {
    if (waiting_.empty()) return std::nullopt;
    Launch launch = std::move(waiting_.back());
    waiting_.pop_back();
    return launch;
}

} // namespace threadmap
