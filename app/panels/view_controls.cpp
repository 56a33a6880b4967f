#include "panels/view_controls.hpp"

#include "draw/panes/camera.hpp"
#include "panels/axis_controls.hpp"
#include "state/focus.hpp"
#include "widgets/widgets.hpp"

namespace threadmap::window {
namespace {

constexpr std::array<Choice, 11> colors{{{"", "Block", "Colour each cell by the block of its thread"},
                                         {"", "Thread", "By the thread's number within its block"},
                                         {"", "Warp", "By the warp within its block"},
                                         {"", "Lane", "By the thread's place in its warp, 0 to 31"},
                                         {"", "Launch", "By which launch it was"},
                                         {"", "Count", "By how often the cell was touched"},
                                         {"", "Value", "By what the cell holds at the end"},
                                         {"", "Origin", "For a copy or a permute, by the input cell that it came from"},
                                         {"", "Device", "By the GPU that the launch ran on"},
                                         {"", "Bank", "By the bank of shared memory that holds the cell"},
                                         {"", "Sector", "By the 32-byte sector that holds the cell"}}};
constexpr std::array<Choice, 12> layouts{
    {{"", "Arrays", "Each array in its own shape"},
     {"", "Memory", "Each array as it lies in flat memory"},
     {"", "Threads", "The launch itself: its blocks, and which threads work, idle or stray"},
     {"", "Mapping", "Threads joined to their cells, or the grid laid over its array"},
     {"", "Flow", "Where values go, from barrier to barrier and launch to launch"},
     {"", "Sectors", "One warp's requests to global memory"},
     {"", "Banks", "One warp's requests to shared memory"},
     {"", "Branches", "One warp's lanes against the lines that it runs"},
     {"", "Lanes", "Which lane gets each element of a block's tile, and what is masked off"},
     {"", "Fragments", "A tensor-core product by lane and register, and where its elements come from"},
     {"", "Tile", "A shared array as it lies, and as the matrix that it holds"},
     {"", "Stages", "Shared buffers over time: being filled, ready, being read"}}};
/// Only these have room in a row; the rest are in a menu beside it.
constexpr std::size_t layouts_in_a_row = 8;
constexpr std::array<Choice, 2> directions{
    {{"", "Writes", "Who wrote each cell"}, {"", "Reads", "Who read each cell"}}};
constexpr std::array<Choice, 7> numbers{{{"", "Automatic", "Numbers that suit the colouring, where there is room"},
                                         {"", "None", "No numbers"},
                                         {"", "Thread", "threadIdx"},
                                         {"", "Block", "blockIdx"},
                                         {"", "Offset", "The flat index"},
                                         {"", "Count", "How often it was touched"},
                                         {"", "Value", "What it holds"}}};

constexpr std::size_t most_array_tabs = 8;

void draw_view_options(View& view, const render::PicturePtr& picture) {
    if (button("Fit", "Show the whole picture (F)")) view.camera = render::fit(view.camera);
    ImGui::SameLine();
    checkbox("Only faults", view.only_faults, "Leave out the cells that are in order (O)");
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

void show_arrays(View& view, const std::string& names) {
    const Layout layout = view.layout;
    view = with_only_its_focus(view);
    view.layout = layout == Layout::Launch ? Layout::Array : layout;
    view.array = names;
    if (!names.contains(',') && names != "all") view.trace.clear();
}

/// A plain click shows the array alone. With Ctrl or Shift it joins or leaves those that are shown.
void choose_array(View& view, const Plan& plan, std::vector<u32> shown, u32 array) {
    if (!ImGui::GetIO().KeyCtrl && !ImGui::GetIO().KeyShift) shown.clear();
    if (std::erase(shown, array) == 0 || shown.empty()) shown.push_back(array);
    std::vector<std::string> names;
    names.reserve(shown.size());
    for (const u32 index : shown) names.push_back(plan.arrays[index].name);
    show_arrays(view, join(names, ","));
}

std::vector<u32> arrays_shown(const render::Picture* picture) {
    if (picture == nullptr || (picture->subject.launch && !picture->diagram)) return {};
    return picture->diagram ? picture->diagram->arrays : std::vector{*picture->subject.array};
}

std::string declaration_of(const Array& array) {
    const std::string space = std::array{"", "__constant__ ", "__shared__ "}[static_cast<int>(array.space)];
    return space + array.type_name + " " + array.name + array.extents_text();
}

void draw_array_menu(View& view, const Plan& plan, const std::vector<u32>& listed, const std::vector<u32>& shown) {
    const std::string name = counted(listed.size(), "array") + " ▾";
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
            if (ImGui::Selectable(
                    shortened(declaration_of(plan.arrays[listed[i]]), ImGui::GetContentRegionAvail().x).c_str(),
                    std::ranges::contains(shown, listed[i])))
                choose_array(view, plan, shown, listed[i]);
        }
    ImGui::EndPopup();
}

/// As tabs if they fit into `room`, and otherwise in a menu.
void draw_array_choice(View& view, const Outcome& outcome, const std::vector<u32>& shown, float room) {
    const std::vector<Array>& arrays = outcome.plan->arrays;
    std::vector<u32> listed;
    float width = button_width("All");
    for (u32 i = 0; i < arrays.size(); ++i)
        if (!arrays[i].is_internal) {
            listed.push_back(i);
            width += listed.size() <= most_array_tabs ? button_width(arrays[i].name) + scaled(2) : room;
        }
    if (listed.size() < 2) return;
    if (chip("All", false, "Inputs, shared arrays and outputs together")) show_arrays(view, "all");
    ImGui::SameLine(0, scaled(2));
    if (width > room) return draw_array_menu(view, *outcome.plan, listed, shown);
    for (const u32 i : listed) {
        const WithId each(i);
        if (chip(arrays[i].name, std::ranges::contains(shown, i),
                 declaration_of(arrays[i]) + "\nCtrl+click adds it to the picture."))
            choose_array(view, *outcome.plan, shown, i);
        if (std::ranges::any_of(outcome.analysis.findings,
                                [&](const Finding& f) { return f.is_error() && f.array == i; }))
            fault_dot();
        ImGui::SameLine(0, scaled(2));
    }
}

bool choose_layout_in_a_row(Layout& layout) {
    bool has_changed = row_of("layout", layout, std::span(layouts).first(layouts_in_a_row));
    const std::size_t chosen = std::to_underlying(layout);
    ImGui::SameLine(0, scaled(2));
    const std::string name = chosen < layouts_in_a_row ? "More" : std::string(layouts[chosen].label);
    if (chip((name + " ▾"), chosen >= layouts_in_a_row, "Lanes, fragments, tiles and stages")) ImGui::OpenPopup("more");
    if (!ImGui::BeginPopup("more")) return has_changed;
    for (std::size_t i = layouts_in_a_row; i < layouts.size(); ++i) {
        if (ImGui::Selectable(std::string(layouts[i].label).c_str(), i == chosen)) {
            layout = static_cast<Layout>(i);
            has_changed = true;
        }
        tip(layouts[i].help);
    }
    ImGui::EndPopup();
    return has_changed;
}

void draw_layout_choice(View& view, const render::Picture* picture, bool as_a_row) {
    const bool is_automatic = view.layout == Layout::Auto;
    Layout layout = !is_automatic ? view.layout
                                  : (picture != nullptr && picture->diagram ? picture->diagram->layout : Layout::Array);
    if (chip("Auto", is_automatic && view.array.empty(), "Let the findings and the accesses choose the picture")) {
        view = with_only_its_focus(view);
        view.color = ColorBy::Auto;
        view.play_step = -1;
    }
    ImGui::SameLine(0, scaled(2));
    ImGui::SetNextItemWidth(scaled(104));
    if (!(as_a_row ? choose_layout_in_a_row(layout) : menu_of("##layout", layout, layouts))) return;
    const bool had_several = picture != nullptr && picture->diagram && picture->diagram->arrays.size() > 1;
    if (layout > Layout::Launch || had_several) view.array = layout < Layout::Launch ? "all" : "";
    view.layout = layout;
    view.reads &= layout < Layout::Launch;
    view.camera = render::fit(view.camera);
    view.frame = 0;
    if (layout > Layout::Launch) view.play_step = -1;
}

} // namespace

void take_next_color(View& view, const workspace::LiveRun& run) {
    ColorBy color = view.color;
    if (color == ColorBy::Auto && run.outcome() != nullptr)
        color = render::color_in_force(*run.outcome()->plan, {}, view);
    view.color = color < ColorBy::Sector ? static_cast<ColorBy>(static_cast<int>(color) + 1) : ColorBy::Block;
    if (view.color == ColorBy::Device && !has_devices(run)) view.color = ColorBy::Bank;
}

void draw_view_toolbar(View& view, const workspace::LiveRun& run) {
    if (run.outcome() == nullptr || !render::has_something_to_draw(*run.outcome()->plan)) return;
    const Plan& plan = *run.outcome()->plan;
    const render::Subject subject = render::subject_of(*run.shown_outcome(), view);
    const render::Picture* const picture =
        run.picture() && run.picture()->outcome.plan == run.shown_outcome()->plan ? run.picture().get() : nullptr;
    const bool is_of_one_array = picture != nullptr && !picture->diagram && !subject.launch;
    const float right = ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x;
    const float space = ImGui::GetStyle().ItemSpacing.x;
    const float at_the_right = button_width("Colour") + scaled(92) + button_width("View ▾") +
                               (is_of_one_array ? row_width(directions) + space : 0);
    draw_layout_choice(view, picture,
                       ImGui::GetContentRegionAvail().x >
                           row_width(std::span(layouts).first(layouts_in_a_row)) + at_the_right + scaled(310));
    ImGui::SameLine(0, scaled(12));
    draw_array_choice(view, *run.outcome(), arrays_shown(picture),
                      std::max(ImGui::GetContentRegionAvail().x - at_the_right, scaled(150)));
    if (ImGui::GetContentRegionAvail().x < at_the_right) ImGui::NewLine();
    ImGui::SetCursorPosX(std::max(right - at_the_right, ImGui::GetCursorPosX()));
    if (is_of_one_array) {
        if (bool reads = subject.reads; row_of("direction", reads, directions)) {
            view.reads = reads;
            view.array = plan.arrays[*subject.array].name;
        }
        ImGui::SameLine();
    }
    ImGui::BeginDisabled(picture != nullptr && picture->diagram && picture->diagram->sheet);
    label("Colour");
    ImGui::SameLine();
    ImGui::SetNextItemWidth(scaled(92));
    const bool is_of_banks = picture != nullptr && picture->diagram &&
                             (picture->diagram->layout == Layout::Banks || picture->diagram->layout == Layout::Tile) &&
                             view.color == ColorBy::Auto;
    if (ColorBy color = is_of_banks ? ColorBy::Bank : render::color_in_force(plan, subject, view);
        menu_of("##colour", color, colors)) {
        view.color = color;
        if (view.array.empty() && picture != nullptr && picture->diagram && picture->diagram->panes.size() > 1 &&
            picture->diagram->layout == Layout::Array)
            view.array = "all";
    }
    ImGui::EndDisabled();
    ImGui::SameLine();
    if (chip("View ▾", view.only_faults, "Fit, only faults, numbers, gaps, cuts and axes")) ImGui::OpenPopup("view");
    ImGui::SetNextWindowSize({scaled(400), 0});
    if (!ImGui::BeginPopup("view")) return;
    draw_view_options(view, run.picture());
    ImGui::EndPopup();
}

} // namespace threadmap::window
