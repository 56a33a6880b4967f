#include "panels/view_controls.hpp"

#include "draw/panes/camera.hpp"
#include "panels/axis_controls.hpp"
#include "widgets/widgets.hpp"
#include <fmt/format.h>
#include <set>

namespace threadmap::window {
namespace {

constexpr std::array<Choice, 9> colors{{{"", "Block", "Colour each cell by the block of its thread"},
                                        {"", "Thread", "By the thread's number within its block"},
                                        {"", "Warp", "By the warp within its block"},
                                        {"", "Lane", "By the thread's place in its warp, 0 to 31"},
                                        {"", "Launch", "By which launch it was"},
                                        {"", "Count", "By how often the cell was touched"},
                                        {"", "Value", "By what the cell holds at the end"},
                                        {"", "Origin", "For a copy or a permute, by the input cell that it came from"},
                                        {"", "Device", "By the GPU that the launch ran on"}}};
constexpr std::array<Choice, 3> layouts{
    {{"", "Array", "The array in its own shape"},
     {"", "Memory", "The array as it lies in flat memory"},
     {"", "Threads", "The launch itself: its blocks, and which threads work, idle or stray"}}};
constexpr std::array<Choice, 2> directions{
    {{"", "Writes", "Who wrote each cell"}, {"", "Reads", "Who read each cell"}}};
constexpr std::array<Choice, 7> numbers{{{"", "Automatic", "Numbers that suit the colouring, where there is room"},
                                         {"", "None", "No numbers"},
                                         {"", "Thread", "threadIdx"},
                                         {"", "Block", "blockIdx"},
                                         {"", "Offset", "The flat index"},
                                         {"", "Count", "How often it was touched"},
                                         {"", "Value", "What it holds"}}};

constexpr std::size_t most_array_tabs = 12;

void draw_view_options(View& view, const render::PicturePtr& picture) {
    row("Numbers");
    menu_of("##numbers", view.labels, numbers);
    row("Gaps");
    ImGui::SetNextItemWidth(ImGui::CalcItemWidth() / 2);
    ImGui::SliderFloat("##blocks", &view.block_gap, 0, 4, "blocks %.1f", ImGuiSliderFlags_AlwaysClamp);
    tip("Pull the blocks apart, in cells");
    ImGui::SameLine();
    ImGui::SetNextItemWidth(-1);
    ImGui::SliderFloat("##layers", &view.layer_gap, 0, 16, "layers %.1f", ImGuiSliderFlags_AlwaysClamp);
    tip("Pull a volume's layers apart, in cells");
    draw_axis_options(view, picture);
}

bool has_devices(const workspace::LiveRun& run) {
    return run.outcome() != nullptr && run.outcome()->plan->program && run.outcome()->plan->program->devices > 1;
}

void show_array(View& view, const Array& array) {
    view = {.array = array.name,
            .color = view.color,
            .labels = view.labels,
            .theme = view.theme,
            .selection = view.selection,
            .line = view.line,
            .shared_block = view.shared_block,
            .play_by = view.play_by,
            .play_step = view.play_step,
            .title = view.title,
            .step = view.step};
}

std::string declaration_of(const Array& array) {
    const std::string space = std::array{"", "__constant__ ", "__shared__ "}[static_cast<int>(array.space)];
    return space + array.type_name + " " + array.name + array.extents_text();
}

void draw_array_menu(View& view, const std::vector<Array>& arrays, const std::vector<u32>& listed) {
    const std::string name = fmt::format("All {} ▾", grouped(listed.size()));
    if (ImGui::GetContentRegionAvail().x < button_width(name)) ImGui::NewLine();
    if (chip(name, false, "Choose among all the arrays")) ImGui::OpenPopup("arrays");
    ImGui::SameLine(0, scaled(2));
    ImGui::SetNextWindowSizeConstraints({scaled(300), 0}, {scaled(300), scaled(360)});
    if (!ImGui::BeginPopup("arrays")) return;
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(listed.size()));
    while (clipper.Step())
        for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
            const WithId each(i);
            const Array& array = arrays[listed[i]];
            if (ImGui::Selectable(shortened(declaration_of(array), ImGui::GetContentRegionAvail().x).c_str()))
                show_array(view, array);
        }
    ImGui::EndPopup();
}

void draw_array_tabs(View& view, const Outcome& outcome, const render::Subject& subject) {
    const std::vector<Array>& arrays = outcome.plan->arrays;
    std::set<std::optional<u32>> at_fault;
    for (const Finding& finding : outcome.analysis.findings)
        if (finding.is_error() && at_fault.size() < most_array_tabs) at_fault.insert(finding.array);
    std::vector<u32> listed;
    for (u32 i = 0; i < arrays.size(); ++i)
        if (!arrays[i].is_internal) listed.push_back(i);
    const bool are_many = listed.size() > most_array_tabs;

    for (std::size_t place = 0; place < listed.size(); ++place) {
        const u32 i = listed[place];
        if (are_many && place >= most_array_tabs / 2 && subject.array != i && !at_fault.contains(i)) continue;
        const WithId each(i);
        if (ImGui::GetCursorPosX() > ImGui::GetStyle().WindowPadding.x &&
            ImGui::GetContentRegionAvail().x < button_width(arrays[i].name))
            ImGui::NewLine();
        if (chip(arrays[i].name, subject.array == i && !subject.launch, declaration_of(arrays[i])))
            show_array(view, arrays[i]);
        if (at_fault.contains(i)) fault_dot();
        ImGui::SameLine(0, scaled(2));
    }
    if (are_many) draw_array_menu(view, arrays, listed);
    ImGui::Dummy({scaled(4), 0});
    beside_if_room(row_width(directions));
    if (bool reads = subject.reads; row_of("direction", reads, directions)) {
        view.reads = reads;
        if (subject.array) view.array = arrays[*subject.array].name;
    }
}

} // namespace

void take_next_color(View& view, const workspace::LiveRun& run) {
    ColorBy color = view.color;
    if (color == ColorBy::Auto && run.outcome() != nullptr)
        color = render::color_in_force(*run.outcome()->plan, {}, view);
    const ColorBy last = has_devices(run) ? ColorBy::Device : ColorBy::Origin;
    view.color = color < last ? static_cast<ColorBy>(static_cast<int>(color) + 1) : ColorBy::Block;
}

void draw_view_toolbar(View& view, const workspace::LiveRun& run) {
    if (run.outcome() == nullptr || !render::has_something_to_draw(*run.outcome()->plan)) return;
    const Plan& plan = *run.outcome()->plan;
    const render::Subject subject = render::subject_of(*run.shown_outcome(), view);
    draw_array_tabs(view, *run.outcome(), subject);
    beside_if_room(row_width(layouts));
    if (row_of("layout", view.layout, layouts)) {
        view.camera = render::fit(view.camera);
        view.frame = 0;
    }
    const float buttons = button_width("Only faults") + button_width("Fit") + button_width("View ▾") +
                          3 * ImGui::GetStyle().ItemSpacing.x;
    ColorBy color = render::color_in_force(plan, subject, view);
    const std::span offered =
        std::span(colors).first(colors.size() - (has_devices(run) || color == ColorBy::Device ? 0 : 1));
    beside_if_room(button_width("Colour") + row_width(offered) + buttons);
    label("Colour");
    ImGui::SameLine();
    ImGui::BeginDisabled(view.layout == Layout::Launch);
    if (ImGui::GetContentRegionAvail().x >= row_width(offered) + buttons) {
        if (row_of("colour", color, offered)) view.color = color;
    } else {
        ImGui::SetNextItemWidth(scaled(100));
        if (menu_of("##colour", color, offered)) view.color = color;
    }
    ImGui::EndDisabled();
    beside_if_room(buttons - ImGui::GetStyle().ItemSpacing.x);
    if (chip("Only faults", view.only_faults, "Leave out the cells that are in order (O)"))
        view.only_faults = !view.only_faults;
    ImGui::SameLine();
    if (chip("Fit", false, "Show the whole picture (F)")) view.camera = render::fit(view.camera);
    ImGui::SameLine();
    if (chip("View ▾", false, "Numbers, gaps, cuts, axes and standard views")) ImGui::OpenPopup("view");
    ImGui::SetNextWindowSize({scaled(400), 0});
    if (!ImGui::BeginPopup("view")) return;
    draw_view_options(view, run.picture());
    ImGui::EndPopup();
}

} // namespace threadmap::window
