#include "judge/trace/grid_fit.hpp"

#include <map>

namespace threadmap {
namespace {

/// The element that each thread first touches.
using Firsts = std::map<ThreadId, s64>;

/// How much further the element lies for the next thread, or the next block, along an axis.
std::optional<s64> step_along(const Plan& plan, const Launch& launch, const Firsts& firsts, int axis, bool of_blocks) {
    const Dim3 extent = of_blocks ? launch.grid : launch.block;
    const u64 apart = std::array{u64{1}, extent.x, extent.x * extent.y}[axis] * (of_blocks ? launch.block.volume() : 1);
    for (const auto& [thread, element] : firsts) {
        const ThreadPlace place = plan.place_of(thread);
        if ((of_blocks ? place.block_index : place.thread_index)[axis] + 1 == extent[axis]) continue;
        if (const auto next = firsts.find(thread + apart); next != firsts.end()) return next->second - element;
    }
    return std::nullopt;
}

s64 element_at(const Array& array, std::span<const s64> coordinates) {
    s64 element = 0;
    for (std::size_t axis = 0; axis < coordinates.size(); ++axis)
        element = element * static_cast<s64>(array.axes[axis].extent) + coordinates[axis];
    return element;
}

bool fit_axis(GridFit& fit, const Plan& plan, const Firsts& firsts, int axis) {
    const Launch& launch = plan.launches[fit.launch];
    const Array& array = plan.arrays[fit.array];
    const auto threads = static_cast<s64>(launch.block[axis]);
    const auto blocks = static_cast<s64>(launch.grid[axis]);
    if (threads * blocks == 1) return true;
    const std::optional<s64> of_thread = step_along(plan, launch, firsts, axis, false);
    const std::optional<s64> of_block = step_along(plan, launch, firsts, axis, true);
    const s64 step = of_thread.value_or(of_block.value_or(0));
    auto stride = static_cast<s64>(array.elements());
    for (std::size_t i = 0; i < array.axes.size() && step > 0; ++i) {
        stride /= static_cast<s64>(array.axes[i].extent);
        if (step % stride != 0 || array.axes[i].extent == 1) continue;
        const s64 block_step = of_block.value_or(threads * step);
        if (fit.axes[i].launch_axis || block_step <= 0 || block_step % stride != 0) return false;
        fit.axes[i] = {axis, 0, block_step / stride, threads == 1 ? 1 : step / stride, blocks, threads};
        return true;
    }
    return false;
}

} // namespace

std::vector<s64> GridFit::place_of(const ThreadPlace& thread) const {
    std::vector<s64> coordinates;
    coordinates.reserve(axes.size());
    for (const Along& along : axes)
        coordinates.push_back(along.origin +
                              (along.launch_axis
                                   ? static_cast<s64>(thread.block_index[*along.launch_axis]) * along.block_step +
                                         static_cast<s64>(thread.thread_index[*along.launch_axis]) * along.thread_step
                                   : 0));
    return coordinates;
}

std::optional<ThreadId> GridFit::thread_at(const Plan& plan, std::span<const s64> coordinates) const {
    std::array<u64, 3> block{};
    std::array<u64, 3> thread{};
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const Along& along = axes[i];
        const s64 index = coordinates[i] - along.origin;
        const s64 which = std::min(index / along.block_step, along.blocks - 1);
        const s64 within = index - which * along.block_step;
        if (index < 0 || within % along.thread_step != 0 || within / along.thread_step >= along.threads)
            return std::nullopt;
        if (!along.launch_axis) continue;
        block[*along.launch_axis] = which;
        thread[*along.launch_axis] = within / along.thread_step;
    }
    const Launch& own = plan.launches[launch];
    return plan.thread_at(launch, own.grid.flatten({block[0], block[1], block[2]}),
                          own.block.flatten({thread[0], thread[1], thread[2]}));
}

std::optional<GridFit> fit_grid(const Plan& plan, const TouchLog& log, u32 launch, u32 array, bool by_writes) {
    const Array& own = plan.arrays[array];
    Firsts firsts;
    for (const Touch& touch : log.touches)
        if (touch.array == array && touch.writes == by_writes &&
            touch.thread - plan.launches[launch].first_thread < plan.launches[launch].threads())
            firsts.try_emplace(touch.thread, floor_div(touch.cell, std::ssize(own.fields)));
    GridFit fit{array, launch, std::vector<GridFit::Along>(own.axes.size())};
    if (firsts.empty() || own.space == Space::Shared) return std::nullopt;
    for (int axis = 0; axis < 3; ++axis)
        if (!fit_axis(fit, plan, firsts, axis)) return std::nullopt;

    const auto [first, its_element] = *firsts.begin();
    const std::vector<s64> actual = own.coordinates_of(its_element * std::ssize(own.fields));
    const std::vector<s64> from_zero = fit.place_of(plan.place_of(first));
    for (std::size_t i = 0; i < fit.axes.size(); ++i) fit.axes[i].origin = actual[i] - from_zero[i];

    // A launch that is flat where the array is not agrees in its offsets too, but runs on far past the end of a row.
    for (std::size_t i = 1; i < fit.axes.size(); ++i)
        if (!fit.axes[i - 1].launch_axis && own.axes[i - 1].extent > 1 &&
            std::ranges::any_of(firsts, [&](const auto& entry) {
                return std::cmp_greater_equal(fit.place_of(plan.place_of(entry.first))[i], own.axes[i].extent);
            }))
            return std::nullopt;
    for (const auto& [thread, element] : firsts)
        if (element_at(own, fit.place_of(plan.place_of(thread))) != element) return std::nullopt;
    return fit;
}

} // namespace threadmap
