#include "window/menus.hpp"

#include "draw/panes/camera.hpp"
#include "widgets/widgets.hpp"
#include "work/scene/changes.hpp"

#include "panels/view_controls.hpp"
#include <fmt/chrono.h>
#include <imgui_internal.h>

namespace threadmap::window {
namespace {

using workspace::Document;

constexpr const char* starting_kernel = R"(__global__ void kernel(float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i;
}
)";

struct MenuEntry {
    std::string_view menu; ///< empty for one that only has a key
    const char* name;
    ImGuiKeyChord keys;
    const char* help;
    void (*run)(Desk&);
    bool (*is_on)(Desk&) = nullptr;
    bool starts_group = false;
};

void open_file(Desk& desk) {
    desk.chooser.choose({false, "Kernels and scenes", "cu;cuh;cpp;h;hpp;ptx;toml;txt;py;ipynb"},
                        [&desk](const std::string& path) { desk.open(path); });
}

void paste_kernel(Desk& desk) {
    const char* const text = ImGui::GetClipboardText();
    if (text == nullptr || trim(text).empty()) return desk.notices.tell("The clipboard holds no text.");
    desk.open_code(text);
}

void new_kernel(Desk& desk) {
    desk.replace(
        Document::of({.job = {.source = {"kernel.cu", starting_kernel}}, .view = {.layout = Layout::Auto}}, ""));
}

void compare_with_file(Desk& desk) {
    desk.chooser.choose({false, "Kernels and scenes", "cu;cuh;ptx;toml"}, [&desk](const std::string& path) {
        Document other = Document::of(open_input(path), path);
        if (!names_a_scene(path) && !desk.scene().formula) {
            other.scene.job.launch = desk.scene().job.launch;
            other.scene.job.launch.kernel.clear();
            other.scene.job.program = desk.scene().job.program;
        }
        desk.pinned.pin(std::move(other));
    });
}

void copy_as_a_step(Desk& desk) {
    desk.notices.attempt([&] {
        const Document& document = desk.document;
        Scene opened = document.scene;
        opened.view = {};
        if (!document.lesson.empty()) opened = open_input(document.lesson);
        if (!document.saved_scene.empty()) opened = read_scene_text(document.saved_scene, document.scene_path).scene;
        opened.job.source.text = document.saved_code;
        ImGui::SetClipboardText(step_between(opened, document.scene).c_str());
        desk.notices.tell("Copied. Paste it at the end of the scene's file.");
    });
}

void zoom(Desk& desk, double factor) {
    using workspace::Preferences;
    desk.preferences.zoom = std::clamp(desk.preferences.zoom * factor, Preferences::least_zoom, Preferences::most_zoom);
}

void let_go(Desk& desk) {
    if (desk.focus.is_empty() || desk.lecture) desk.arrangement.is_presenting = false;
    desk.focus.let_go();
}

void go_to_fault(Desk& desk) {
    if (!desk.focus.go_to_fault()) desk.notices.tell("No cell is at fault.");
}

template <Theme Which> constexpr MenuEntry theme(const char* name, const char* help) {
    return {"View",
            name,
            0,
            help,
            [](Desk& d) { d.view().theme = Which; },
            [](Desk& d) { return d.view().theme == Which; },
            Which == Theme::Dark};
}

template <BackendChoice Which> constexpr MenuEntry engine(const char* name, const char* help) {
    return {"Run",
            name,
            0,
            help,
            [](Desk& d) { d.backend = Which; },
            [](Desk& d) { return d.backend == Which; },
            Which == BackendChoice::Auto};
}

constexpr ImGuiKeyChord ctrl(ImGuiKeyChord keys) {
    return ImGuiMod_Ctrl | keys;
}

constexpr std::array menu_entries{
    MenuEntry{"File", "New formulas", ctrl(ImGuiKey_N), "Build a kernel from menus",
              [](Desk& d) { d.replace({.scene = {.formula = Formula{}, .view = {.layout = Layout::Auto}}}); }},
    MenuEntry{"File", "New kernel", ctrl(ImGuiMod_Shift | ImGuiKey_N), "Write a kernel in the editor", new_kernel},
    MenuEntry{"File", "Paste a kernel", ctrl(ImGuiKey_V),
              "Open the code on the clipboard: a kernel, a program or a few statements", paste_kernel},
    MenuEntry{"File", "Open…", ctrl(ImGuiKey_O), "A .cu or .ptx file, or a scene. Dropping it on the window works too.",
              open_file},
    MenuEntry{"File", "Save", ctrl(ImGuiKey_S), "Save the code and the scene to their files", [](Desk& d) { d.save(); },
              nullptr, true},
    MenuEntry{"File", "Save scene as…", ctrl(ImGuiMod_Shift | ImGuiKey_S),
              "The code, the launch and the view, as a .toml file", [](Desk& d) { d.save_as(false); }},
    MenuEntry{"File", "Save code as…", 0, "Only the source", [](Desk& d) { d.save_as(true); }},
    MenuEntry{"File", "Export a figure…", ctrl(ImGuiKey_E), "PNG, SVG, PDF, an animated GIF or a web page",
              [](Desk& d) { d.arrangement.shows_export = true; }},
    MenuEntry{"File", "Quit", ctrl(ImGuiKey_Q), "Everything is restored at the next start",
              [](Desk& d) { d.platform.close(); }, nullptr, true},
    MenuEntry{"Edit", "Undo", ctrl(ImGuiKey_Z), "Any change, to the code, the launch or the view",
              [](Desk& d) { d.step_history(true); }},
    MenuEntry{"Edit", "Redo", ctrl(ImGuiMod_Shift | ImGuiKey_Z), "What was last undone",
              [](Desk& d) { d.step_history(false); }},
    MenuEntry{"Lessons", "All lessons…", ImGuiKey_L, "The gallery",
              [](Desk& d) { d.arrangement.shows_gallery = true; }},
    MenuEntry{"Lessons", "Next lesson", ImGuiKey_PageDown, "In teaching order",
              [](Desk& d) {
                  if (!d.move_in_lecture(1)) d.open_lesson_beside(1);
              }},
    MenuEntry{"Lessons", "Previous lesson", ImGuiKey_PageUp, "In teaching order",
              [](Desk& d) {
                  if (!d.move_in_lecture(-1)) d.open_lesson_beside(-1);
              }},
    MenuEntry{"Lessons", "Copy as a step of a lecture", 0,
              "What you have changed in this scene, as a [[step]] to paste into its file", copy_as_a_step, nullptr,
              true},
    MenuEntry{"View", "Fit the picture", ImGuiKey_F, "Show all of it",
              [](Desk& d) { d.view().camera = render::fit(d.view().camera); }},
    MenuEntry{"View", "Go to the fault", ImGuiKey_G, "Fly to the first cell at fault", go_to_fault},
    MenuEntry{"View", "Only faults", ImGuiKey_O, "Leave out the cells that are in order",
              [](Desk& d) { d.view().only_faults ^= true; }, [](Desk& d) { return d.view().only_faults; }},
    MenuEntry{"View", "Next colouring", ImGuiKey_C, "Block, thread, warp and so on",
              [](Desk& d) { take_next_color(d.view(), d.run); }},
    MenuEntry{"View", "The code", ImGuiKey_1, "Fold or unfold the left column",
              [](Desk& d) { d.arrangement.shows_code ^= true; }, [](Desk& d) { return d.arrangement.shows_code; },
              true},
    MenuEntry{"View", "The findings", ImGuiKey_2, "Fold or unfold the right column",
              [](Desk& d) { d.arrangement.toggle_side(); }, [](Desk& d) { return d.arrangement.shows_side; }},
    theme<Theme::Dark>("Dark", "Light on dark"),
    theme<Theme::Light>("Light", "Dark on light, for a projector"),
    theme<Theme::Print>("Print", "Greys and patterns only"),
    MenuEntry{"View", "Present", ImGuiKey_P,
              "Large type, with only the picture and the source; a lecture's steps in turn",
              [](Desk& d) { d.arrangement.is_presenting ^= true; }, [](Desk& d) { return d.arrangement.is_presenting; },
              true},
    MenuEntry{"View", "Larger text", ctrl(ImGuiKey_Equal), "Zoom the whole window in", [](Desk& d) { zoom(d, 1.1); }},
    MenuEntry{"View", "Smaller text", ctrl(ImGuiKey_Minus), "Zoom the whole window out",
              [](Desk& d) { zoom(d, 1 / 1.1); }},
    MenuEntry{"View", "Usual text", ctrl(ImGuiKey_0), "Follow the monitor's scale",
              [](Desk& d) { d.preferences.zoom = 1; }},
    MenuEntry{"Run", "Run again", ImGuiKey_F5, "After a cancelled run, or a change to a data file",
              [](Desk& d) { d.run.run_again(); }},
    MenuEntry{"Run", "Play or pause", ImGuiKey_Space, "Watch the cells fill", [](Desk& d) { d.player.toggle(); }},
    MenuEntry{"Run", "Step on", ImGuiKey_RightArrow, "Of playback, or of the lecture that is presented",
              [](Desk& d) {
                  if (!d.move_in_lecture(1)) d.player.move(1);
              }},
    MenuEntry{"Run", "Step back", ImGuiKey_LeftArrow, "Of playback, or of the lecture that is presented",
              [](Desk& d) {
                  if (!d.move_in_lecture(-1)) d.player.move(-1);
              }},
    MenuEntry{"Run", "Earlier in the program", ImGuiKey_LeftBracket,
              "The arrays as they were one step earlier in its timeline", [](Desk& d) { d.focus.move_step(true); }},
    MenuEntry{"Run", "Later in the program", ImGuiKey_RightBracket, "One step later in its timeline",
              [](Desk& d) { d.focus.move_step(false); }},
    MenuEntry{"Run", "Try other sizes", ImGuiKey_T, "Find the smallest size that fails",
              [](Desk& d) { d.arrangement.show(Tab::Sizes); }, nullptr, true},
    MenuEntry{"Run", "Pin to compare", ImGuiKey_K, "Keep this run beside whatever you change or open next",
              [](Desk& d) { d.pinned.pin(d.document); }},
    MenuEntry{"Run", "Compare with a file…", 0, "Another kernel at this launch, or another scene", compare_with_file},
    engine<BackendChoice::Auto>("On the GPU if there is one", "Otherwise on the CPU"),
    engine<BackendChoice::Cuda>("Only on the GPU", "Fail rather than fall back"),
    engine<BackendChoice::Cpu>("Only on the CPU", "The interpreter gives the same record"),
    MenuEntry{"Help", "Keys and mouse", ImGuiKey_F1, "Every shortcut",
              [](Desk& d) { d.arrangement.shows_help = true; }},
    MenuEntry{"", "Let go of the selection", ImGuiKey_Escape, "", let_go},
};

std::string keys_text(ImGuiKeyChord keys) {
    if (keys == 0) return "";
    std::string text = ImGui::GetKeyChordName(keys);
    for (const auto& [from, to] : {std::pair{"Equal", "+"},
                                   {"Minus", "−"},
                                   {"Arrow", ""},
                                   {"Page", "Page "},
                                   {"Escape", "Esc"},
                                   {"LeftBracket", "["},
                                   {"RightBracket", "]"}})
        text = replace_all(text, from, to);
    return text;
}

void draw_recent_files(Desk& desk) {
    if (!ImGui::BeginMenu("Open recent", !desk.preferences.recent_files.empty())) return;
    for (const std::string& path : std::vector(desk.preferences.recent_files)) {
        const WithId each(path);
        if (ImGui::MenuItem(std::filesystem::path(path).filename().c_str())) desk.open(path);
        tip(path);
    }
    ImGui::EndMenu();
}

void draw_kept_work(Desk& desk) {
    if (!ImGui::BeginMenu("Open unsaved work")) return;
    const std::vector<workspace::KeptWork> all = desk.kept_work();
    if (all.empty()) ImGui::TextDisabled("None has had to be kept");
    for (const auto& [path, time] : all) {
        const WithId each(path);
        const std::time_t seconds = std::chrono::system_clock::to_time_t(std::chrono::file_clock::to_sys(time));
        std::tm local{};
        localtime_r(&seconds, &local);
        if (ImGui::MenuItem(std::filesystem::path(path).filename().c_str(), fmt::format("{:%F %R}", local).c_str()))
            desk.open(path);
        tip(path);
    }
    ImGui::EndMenu();
}

} // namespace

void draw_menu_bar(Desk& desk) {
    if (!ImGui::BeginMenuBar()) return;
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {scaled(14), scaled(8)});
    for (const char* const menu : {"File", "Edit", "Lessons", "View", "Run", "Help"}) {
        if (!ImGui::BeginMenu(menu)) continue;
        for (const MenuEntry& entry : menu_entries) {
            if (entry.menu != menu) continue;
            if (entry.starts_group) ImGui::Separator();
            if (ImGui::MenuItem(entry.name, keys_text(entry.keys).c_str(), entry.is_on != nullptr && entry.is_on(desk)))
                entry.run(desk);
            tip(entry.help);
            if (entry.run != open_file) continue;
            draw_recent_files(desk);
            draw_kept_work(desk);
        }
        ImGui::EndMenu();
    }
    ImGui::PopStyleVar();
    ImGui::EndMenuBar();
}

void take_shortcuts(Desk& desk) {
    if (ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup)) {
        if (ImGui::IsKeyPressed(ImGuiKey_Escape) && !ImGui::IsAnyItemActive()) ImGui::ClosePopupsExceptModals();
        return;
    }
    for (const MenuEntry& entry : menu_entries) {
        const bool is_typing =
            ImGui::IsAnyItemActive() && (entry.keys & ImGuiMod_Ctrl) == 0 && entry.keys != ImGuiKey_F5;
        const bool repeats =
            entry.keys == ImGuiKey_LeftArrow || entry.keys == ImGuiKey_RightArrow || entry.menu == "Edit";
        if (entry.keys != 0 &&
            ImGui::Shortcut(entry.keys, ImGuiInputFlags_RouteGlobal | (repeats ? ImGuiInputFlags_Repeat : 0)) &&
            !is_typing)
            entry.run(desk);
    }
}

void draw_help_sheet(Desk& desk) {
    if (!begin_sheet("Keys and mouse", desk.arrangement.shows_help, {820, 0})) return;
    const auto list = [](const std::string& keys, const char* what) {
        ImGui::TableNextColumn();
        ImGui::TextColored(look().accent, "%s", keys.c_str());
        ImGui::TableNextColumn();
        ImGui::TextUnformatted(what);
    };
    if (ImGui::BeginTable("keys", 4, ImGuiTableFlags_SizingStretchProp)) {
        list("Drag", "Turn a volume, or move a flat picture");
        list("Right-drag", "Move the picture");
        list("Wheel", "Zoom");
        list("Point at anything", "Light it in every pane");
        list("Click a cell", "Who wrote it, and from what");
        list("Click a line number", "Light that line's cells");
        list("Drop a file", "Open it");
        for (const MenuEntry& entry : menu_entries)
            if (entry.keys != 0) list(keys_text(entry.keys), entry.name);
        ImGui::EndTable();
    }
    ImGui::EndPopup();
}

} // namespace threadmap::window
