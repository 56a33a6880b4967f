#include "run/program/infer_shape.hpp"

#include "run/cpu/observer.hpp"
#include "run/launch/shape.hpp"
#include "run/launch/slots.hpp"

#include <set>

namespace threadmap {
namespace {

constexpr u32 launches_watched = 8;

/// The first two offsets of the first threads, at each place in the code.
class FirstOffsets final : public cpu::Observer {
public:
    using Site = std::pair<u32, const ptx::Instruction*>;

    explicit FirstOffsets(const Plan& plan) : plan_(plan) {}

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        const Array& array = plan_.arrays[access.array];
        if (!array.shape_is_inferred) return;
        auto& threads = sites[{access.array, step.instruction}];
        for (const u32 lane : cpu::each_lane(access.lanes))
            if (std::vector<s64>& offsets = threads[step.first_thread + lane]; offsets.size() < 2)
                offsets.push_back(access.offsets[lane] / array.element_size);
    }

    std::map<Site, std::map<ThreadId, std::vector<s64>>> sites;

private:
    const Plan& plan_;
};

using Offsets = std::map<ThreadId, std::vector<s64>>;

/// The commonest distance between the offsets of threads `apart`; 0 if there are none.
u64 step_between(const Offsets& offsets, ThreadId first, ThreadId end, u64 apart) {
    std::map<u64, u64> votes;
    for (auto at = offsets.lower_bound(first); at != offsets.end() && at->first < end; ++at)
        if (const auto next = offsets.find(at->first + apart); next != offsets.end())
            ++votes[std::abs(next->second[0] - at->second[0])];
    return votes.empty() ? 0 : std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

/// Where four lanes share a row two elements apart, as with the result of a matrix instruction: how far it is to the
/// next.
u64 pitch_of_a_fragment(const Offsets& offsets, ThreadId first) {
    constexpr s64 lanes_of_a_row = 4;
    const auto at = [&](s64 lane) { return offsets.at(first + lane)[0] - offsets.at(first)[0]; };
    for (s64 lane = 0; lane < s64{warp_size}; ++lane)
        if (!offsets.contains(first + lane)) return 0;
    for (s64 lane = 0; lane < s64{warp_size}; ++lane)
        if (at(lane) != lane % lanes_of_a_row * 2 + lane / lanes_of_a_row * at(lanes_of_a_row)) return 0;
    return at(lanes_of_a_row) > 2 * lanes_of_a_row ? at(lanes_of_a_row) : 0;
}

std::vector<u64> integer_arguments(const Plan& plan, const Launch& launch) {
    std::vector<u64> values;
    for (const Slot& slot : slots_of(*plan.code, plan.code->kernels[launch.kernel]))
        if (slot.is_integer()) values.push_back(slot.bits_in(launch.arguments));
    for (const Setting& size : plan.code->request.sizes) values.push_back(number_from<u64>(size.value).value_or(0));
    return values;
}

/// Whether the array is a volume of three sizes, and two of them make `step`.
bool is_a_layer(u64 step, const std::vector<u64>& sizes, u64 elements) {
    const auto times_a_size_is = [&](u64 part, u64 whole) {
        return part > 1 && whole > part && whole % part == 0 && std::ranges::contains(sizes, whole / part);
    };
    return times_a_size_is(step, elements) &&
           std::ranges::any_of(sizes, [&](u64 size) { return times_a_size_is(size, step); });
}

void add_strides(const Plan& plan, u32 index, u64 elements, const Offsets& offsets, std::set<u64>& strides) {
    const Launch& launch = plan.launches[index];
    const ThreadId first = launch.first_thread;
    const ThreadId end = first + launch.block.volume();
    const auto seen = offsets.lower_bound(first);
    if (seen == offsets.end() || seen->first >= end) return;
    if (const u64 pitch = pitch_of_a_fragment(offsets, first)) return void(strides.insert(pitch));
    const std::vector<u64> sizes = integer_arguments(plan, launch);
    const auto add_if_a_size = [&](u64 step) {
        if (std::ranges::contains(sizes, step) || is_a_layer(step, sizes, elements)) strides.insert(step);
    };
    u64 threads_apart = 1;
    u64 blocks_apart = launch.block.volume();
    for (int axis = 0; axis < 3; threads_apart *= launch.block[axis], blocks_apart *= launch.grid[axis], ++axis) {
        const u64 by_thread =
            launch.block[axis] > 1 ? step_between(offsets, first, end - threads_apart, threads_apart) : 0;
        const u64 by_block = launch.grid[axis] > 1 ? step_between(offsets, first, end, blocks_apart) : 0;
        if (launch.block.volume() == launch.block.x && launch.grid.volume() == launch.grid.x)
            add_if_a_size(by_thread);
        else
            strides.insert(by_thread);
        if (by_thread == 0 && (axis > 0 || launch.grid.volume() > launch.grid.x))
            strides.insert(by_block);
        else
            add_if_a_size(by_block);
    }
    if (seen->second.size() > 1) add_if_a_size(std::abs(seen->second[1] - seen->second[0]));
    if (index + 1 < plan.launches.size()) strides.insert(step_between(offsets, first, end, launch.threads()));
}

/// For a flat index: two or three sizes whose product is the whole, given fastest first as is usual.
std::set<u64> strides_from_sizes(const std::vector<u64>& sizes, u64 elements) {
    for (std::size_t i = 0; i + 1 < sizes.size(); ++i) {
        if (sizes[i] * sizes[i + 1] == elements) return {sizes[i]};
        if (i + 2 < sizes.size() && sizes[i] * sizes[i + 1] * sizes[i + 2] == elements)
            return {sizes[i], sizes[i] * sizes[i + 1]};
    }
    return {};
}

} // namespace

std::vector<Axis> axes_from(const std::set<u64>& strides, u64 elements) {
    std::vector<Axis> axes;
    u64 below = 1;
    for (const u64 stride : strides)
        if (stride > below && stride < elements && stride % below == 0 && elements % stride == 0 &&
            axes.size() + 1 < max_axes)
            axes.insert(axes.begin(), {"", stride / std::exchange(below, stride)});
    axes.insert(axes.begin(), {"", elements / below});
    return axes;
}

void infer_shapes(Plan& plan, Progress& progress) {
    FirstOffsets watcher(plan);
    cpu::ReplayOptions options{.limits = {.loop_budget = 1 << 14}};
    options.blocks = [&](u32 index) {
        const Dim3 grid = plan.launches[index].grid;
        std::vector<cpu::BlockRun> runs;
        for (const u64 block : std::set<u64>{0, 1, grid.x, grid.x * grid.y})
            if (block < grid.volume() && index < launches_watched) runs.push_back({block, block + 1});
        return runs;
    };
    cpu::replay(plan, std::array<cpu::Observer*, 1>{&watcher}, options, progress);
    for (u32 index = 0; index < plan.arrays.size(); ++index) {
        Array& array = plan.arrays[index];
        if (!array.shape_is_inferred) continue;
        std::set<u64> strides;
        for (const auto& [site, offsets] : watcher.sites)
            for (u32 launch = 0;
                 site.first == index && launch < std::min<std::size_t>(plan.launches.size(), launches_watched);
                 ++launch)
                add_strides(plan, launch, array.elements(), offsets, strides);
        std::vector<Axis> axes = axes_from(strides, array.elements());
        if (axes.size() == 1)
            axes = axes_from(strides_from_sizes(integer_arguments(plan, plan.launches.front()), array.elements()),
                             array.elements());
        array.shape_is_inferred = axes.size() > 1;
        set_axes(array, std::move(axes));
    }
}

} // namespace threadmap
