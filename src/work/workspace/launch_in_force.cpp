#include "work/workspace/launch_in_force.hpp"

#include "run/launch/slots.hpp"

namespace threadmap::workspace {
namespace {

/// A program may have thousands that the first launch has nothing to do with.
constexpr std::size_t most_other_arrays = 12;

std::string sizes_text(Dim3 sizes) {
    return join_sizes({std::to_string(sizes.x), std::to_string(sizes.y), std::to_string(sizes.z)}, ", ");
}

std::string shape_text(const Array& array) {
    std::vector<std::string> extents(array.axes.size());
    std::ranges::transform(array.axes, extents.begin(), [](const Axis& axis) { return std::to_string(axis.extent); });
    if (array.used_row_length != 0) extents.back() = std::to_string(array.used_row_length) + " of " + extents.back();
    return join(extents, ", ");
}

} // namespace

LaunchSpec launch_in_force(const Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    const Launch& launch = plan.launches.front();
    const Kernel& kernel = plan.code->kernels[launch.kernel];
    LaunchSpec ran{.kernel = kernel.name, .grid = sizes_text(launch.grid), .block = sizes_text(launch.block)};
    if (launch.dynamic_shared_bytes != 0) ran.shared = std::to_string(launch.dynamic_shared_bytes);
    const std::vector<Slot> slots = slots_of(*plan.code, kernel);
    for (const Slot& slot : slots)
        if (!slot.is_array() && slot.given_in(outcome.job.launch.args) == nullptr)
            ran.args.push_back({slot.name, to_string(slot.scalar, slot.bits_in(launch.arguments))});
    for (const Array& array : plan.arrays) {
        const auto slot = std::ranges::find(slots, array.name, &Slot::name);
        if (slot == slots.end() && plan.program && ran.arrays.size() >= most_other_arrays) continue;
        if (!array.is_internal && array.space != Space::Shared &&
            (slot == slots.end() || slot->given_in(outcome.job.launch.arrays) == nullptr))
            ran.arrays.push_back({array.name, shape_text(array)});
    }
    return completed(outcome.job.launch, ran);
}

LaunchSpec completed(LaunchSpec given, const LaunchSpec& rest) {
    for (const auto field : {&LaunchSpec::kernel, &LaunchSpec::grid, &LaunchSpec::block, &LaunchSpec::shared})
        if ((given.*field).empty()) given.*field = rest.*field;
    for (const auto list : {&LaunchSpec::args, &LaunchSpec::arrays, &LaunchSpec::fills})
        for (const Setting& setting : rest.*list)
            if (find_setting(given.*list, setting.name) == nullptr) (given.*list).push_back(setting);
    return given;
}

} // namespace threadmap::workspace
