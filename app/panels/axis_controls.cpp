#include "panels/axis_controls.hpp"

#include "draw/diagrams/diagram.hpp"
#include "draw/panes/axis_roles.hpp"
#include "draw/panes/camera.hpp"
#include "widgets/widgets.hpp"

namespace threadmap::window {
namespace {

using render::AxisRole;
using render::Role;

constexpr std::array<Choice, 5> roles{{{"", "across", "Draw this axis from left to right"},
                                       {"", "down", "Draw this axis from top to bottom"},
                                       {"", "in depth", "Draw this axis from front to back"},
                                       {"", "as frames", "Draw one picture for each index"},
                                       {"", "held", "Show one index, chosen with a slider"}}};

void set_cut(View& view, const AxisRole& axis, s64 first, s64 last) {
    if (view.cuts.empty() && axis.first > 0) view.layout = Layout::Array; // or Auto would cut it open again
    std::erase_if(view.cuts, [&](const Cut& cut) { return cut.axis == axis.name; });
    if (first > 0 || last < axis.extent - 1 || axis.role == Role::Held) view.cuts.push_back({axis.name, first, last});
}

void set_role(View& view, const std::vector<AxisRole>& axes, const AxisRole& changed, Role role) {
    view.axes.assign(4, "-");
    for (const AxisRole& axis : axes) {
        const Role next = axis.name == changed.name ? role : (axis.role == role ? changed.role : axis.role);
        if (next < Role::Held) view.axes[static_cast<int>(next)] = axis.name;
    }
    view.cuts.clear();
}

void draw_cut(View& view, const AxisRole& axis) {
    const auto most = static_cast<int>(std::min<s64>(axis.extent - 1, std::numeric_limits<int>::max() / 2));
    int first = static_cast<int>(std::min<s64>(axis.first, most));
    int last = static_cast<int>(std::min<s64>(axis.last, most));
    if (ImGui::DragIntRange2("##cut", &first, &last, std::max(0.1F, static_cast<float>(most) / 200), 0, most, "from %d",
                             "to %d", ImGuiSliderFlags_AlwaysClamp))
        set_cut(view, axis, first, last == most ? axis.extent - 1 : last);
    tip("Keep only these indices, and cut the rest away. Drag, or click and type.");
}

std::vector<AxisRole> axes_of(const View& view, const render::PicturePtr& picture) {
    if (!picture || picture->subject.launch || view.layout == Layout::Memory ||
        (picture->diagram && picture->diagram->layout != Layout::Array))
        return {};
    std::vector<AxisRole> axes = render::axis_roles(*picture, view);
    std::erase_if(axes, [](const AxisRole& axis) { return axis.role == Role::Fields; });
    std::ranges::reverse(axes);
    return axes;
}

/// Sliders flow along the bar, and wrap.
void begin_slider(bool& is_first, const std::string& name, float width) {
    if (!std::exchange(is_first, false)) beside_if_room(scaled(width) + button_width(name));
    label(name);
    ImGui::SameLine();
    ImGui::SetNextItemWidth(scaled(width));
}

void draw_axis_slider(View& view, const AxisRole& axis, bool& is_first) {
    const WithId each(axis.name);
    begin_slider(is_first, axis.name, 130);
    s64 first = axis.first;
    if (axis.role == Role::Held) {
        if (slider("##held", first, 0, axis.extent - 1, "%lld", "Which index of this axis is shown"))
            set_cut(view, axis, first, first);
    } else if (axis.role == Role::Frames) {
        if (slider("##frame", view.frame, 0, axis.extent - 1, view.all_frames ? "all" : "%lld", "Show one frame"))
            view.all_frames = false;
        ImGui::SameLine(0, scaled(2));
        if (chip("All", view.all_frames, "All frames side by side")) view.all_frames = !view.all_frames;
    } else {
        const bool is_slice = axis.first == axis.last;
        if (slider("##depth", first, 0, axis.extent - 1, is_slice ? "%lld" : "from %lld",
                   "Cut away the layers in front"))
            set_cut(view, axis, first, is_slice && axis.first < axis.extent - 1 ? first : axis.extent - 1);
        ImGui::SameLine(0, scaled(2));
        if (chip("Slice", is_slice, "Show a single layer"))
            set_cut(view, axis, is_slice ? 0 : first, is_slice ? axis.extent - 1 : first);
    }
}

void draw_focus_sliders(View& view, const render::Diagram& diagram, bool& is_first) {
    const auto moved = [&](const std::string& name, auto& value, u64 count, std::string_view help) {
        auto number = static_cast<s64>(value);
        if (count < 2) return false;
        begin_slider(is_first, name, 84);
        const bool has_moved = slider(("##" + name).c_str(), number, 0,
                                      static_cast<s64>(std::min<u64>(count, u64{1} << 60U) - 1), "%lld", help);
        value = static_cast<std::remove_reference_t<decltype(value)>>(number);
        return has_moved;
    };
    const Plan& plan = diagram.plan();
    View unlit = view;
    unlit.line = 0;
    Selection at = render::valid_selection(plan, unlit).value_or(diagram.focus);
    const bool is_of_a_warp = diagram.shows_one_warp();
    u32 warp = at.warp.value_or(at.thread ? *at.thread / warp_size : diagram.focus.warp.value_or(0));
    const Launch& launch = plan.launches[at.launch];
    const bool has_launch = moved("Launch", at.launch, plan.launches.size(), "Which launch is in focus");
    const bool has_block = moved("Block", at.block, launch.grid.volume(), "Which block is in focus");
    const bool has_warp =
        is_of_a_warp && moved("Warp", warp, ceil_div<u64>(launch.block.volume(), warp_size), "Which of its warps");
    if (has_launch || has_block || has_warp) {
        view.selection = has_launch ? Selection{at.launch}
                                    : Selection{at.launch, at.block, is_of_a_warp ? std::optional(warp) : at.warp,
                                                is_of_a_warp ? std::nullopt : at.thread};
        view.shared_block = view.selection->block;
        view.trace.clear();
    }
    moved(diagram.layout == Layout::Stages ? "Page" : "Iteration", view.iteration, diagram.iterations(),
          "Which time round is drawn");
}

} // namespace

void draw_axis_options(View& view, const render::PicturePtr& picture) {
    const std::vector<AxisRole> axes = axes_of(view, picture);
    if (axes.size() < 2) {
        row("Row");
        number_field("##wrap", view.wrap, 0, 1 << 20, view.wrap == 0 ? "automatic" : "%lld cells",
                     "Where a strip wraps; 0 chooses.");
    }
    if (!axes.empty()) section("Axes and cuts");
    for (const AxisRole& axis : axes) {
        const WithId each(axis.name);
        row(axis.name);
        if (Role role = axis.role; axes.size() > 1) {
            ImGui::SetNextItemWidth(scaled(96));
            if (menu_of("##role", role, roles)) set_role(view, axes, axis, role);
            ImGui::SameLine();
            ImGui::SetNextItemWidth(-1);
        }
        if (axis.role == Role::Held || axis.extent == 1)
            ImGui::NewLine();
        else
            draw_cut(view, axis);
    }
    if (!view.cuts.empty() && button("Undo the cuts", "Show the whole array")) view.cuts.clear();
    if (!std::ranges::contains(axes, Role::Depth, &AxisRole::role)) return;
    section("Look from");
    constexpr std::array sides{"Corner", "Front", "Back", "Left", "Right", "Top", "Bottom"};
    for (std::size_t i = 0; i < sides.size(); ++i) {
        if (i > 0) beside_if_room(button_width(sides[i]));
        if (button(sides[i], "Turn the volume to this side"))
            view.camera = render::seen_from(static_cast<render::Side>(i));
    }
}

void draw_slice_bar(View& view, const render::PicturePtr& picture, bool is_first) {
    if (!picture) return;
    const Plan& plan = picture->plan();
    for (const AxisRole& axis : axes_of(view, picture))
        if (axis.role >= Role::Depth && axis.extent > 1) draw_axis_slider(view, axis, is_first);
    if (picture->diagram) return draw_focus_sliders(view, *picture->diagram, is_first);
    if (picture->subject.launch && plan.launches.size() > 1) {
        begin_slider(is_first, "Launch", 130);
        slider("##launch", view.frame, 0, std::ssize(plan.launches) - 1, "%lld", "Which launch is shown");
    }
    if (picture->subject.launch || picture->array().space != Space::Shared) return;
    u64 blocks = 1;
    for (const Launch& launch : plan.launches)
        blocks = std::max(blocks, launch.threads() > 0 ? launch.grid.volume() : 0);
    if (auto block = static_cast<s64>(view.shared_block); blocks > 1) {
        begin_slider(is_first, "Block", 130);
        if (slider("##block", block, 0, static_cast<s64>(std::min<u64>(blocks, u64{1} << 60U) - 1), "%lld",
                   "Each block has its own copy of a shared array"))
            view.shared_block = block;
    }
    if (picture->barrier_lines.size() < 2) return;
    begin_slider(is_first, "Interval", 130);
    slider("##interval", view.shared_interval, -1, std::ssize(picture->barrier_lines) - 1,
           view.shared_interval < 0 ? "all" : "%lld", "Show only what happens between two barriers");
}

} // namespace threadmap::window
