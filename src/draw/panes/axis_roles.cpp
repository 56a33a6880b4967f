#include "draw/panes/axis_roles.hpp"

#include <algorithm>
#include <ranges>

namespace threadmap::render {
namespace {

void assign_named(std::vector<AxisRole>& axes, const std::vector<std::string>& names) {
    u8 next = 0;
    for (std::size_t slot = 0; slot < std::min<std::size_t>(names.size(), 4); ++slot) {
        const auto axis = std::ranges::find(axes, names[slot], &AxisRole::name);
        if (axis == axes.end()) continue;
        axis->role = slot == 3 && next > 0 ? Role::Frames : static_cast<Role>(next++);
    }
}

void assign_fastest(std::vector<AxisRole>& axes) {
    u8 next = 0;
    for (AxisRole& axis : axes | std::views::reverse)
        if (axis.extent > 1 && static_cast<Role>(next) != Role::Held) axis.role = static_cast<Role>(next++);
    if (next == 0) axes.back().role = Role::Across;
}

} // namespace

std::vector<AxisRole> axis_roles(const Array& array, const View& view) {
    const auto fields = static_cast<s64>(array.fields.size());
    std::vector<AxisRole> axes(array.axes.size());
    s64 stride = fields;
    for (std::size_t i = axes.size(); i-- > 0;) {
        axes[i] = {.name = array.axes[i].name, .extent = static_cast<s64>(array.axes[i].extent), .stride = stride};
        stride *= axes[i].extent;
    }
    assign_named(axes, view.axes);
    if (!std::ranges::contains(axes, Role::Across, &AxisRole::role)) assign_fastest(axes);
    if (fields > 1) axes.push_back({.name = "field", .extent = fields, .role = Role::Fields});

    for (AxisRole& axis : axes) {
        axis.last = std::max<s64>(axis.extent - 1, 0);
        if (const auto cut = std::ranges::find(view.cuts, axis.name, &Cut::axis); cut != view.cuts.end()) {
            axis.first = std::clamp<s64>(cut->first, 0, axis.last);
            axis.last = std::clamp(cut->last, axis.first, axis.last);
        }
        if (axis.role == Role::Frames && !view.all_frames)
            axis.first = axis.last = std::clamp(view.frame, axis.first, axis.last);
        if (axis.role == Role::Held) axis.last = axis.first;
    }
    return axes;
}

std::vector<AxisRole> axis_roles(const Picture& picture, const View& view) {
    const Array& array = picture.array();
    std::vector<AxisRole> axes = axis_roles(array, view);
    const std::vector<Finding>& findings = picture.outcome.analysis.findings;
    const auto fault = std::ranges::find_if(findings, [&](const Finding& finding) {
        return finding.is_error() && finding.array == picture.subject.array && finding.cell &&
               static_cast<u64>(*finding.cell) < array.cells();
    });
    if (view.layout != Layout::Auto || picture.diagram || !view.cuts.empty() || !view.axes.empty() ||
        fault == findings.end() || array.axes.size() != 3 || axes[0].role != Role::Depth)
        return axes;
    // The front, the top and the right side face the viewer.
    const std::vector<s64> at = array.coordinates_of(*fault->cell);
    if (at[1] > 0 && at[2] < axes[2].last) axes[0].first = at[0];
    return axes;
}

} // namespace threadmap::render
