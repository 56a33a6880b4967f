#include "window/application.hpp"

#include "panels/clash_sheet.hpp"
#include "panels/formula_panel.hpp"
#include "panels/pieces_sheet.hpp"
#include "panels/status_bar.hpp"
#include "panels/typed_file_sheet.hpp"
#include "widgets/widgets.hpp"
#include "window/menus.hpp"

#include <imgui_internal.h>

#include <algorithm>

namespace threadmap::window {
namespace {

constexpr float presentation_zoom = 1.5F;
constexpr double seconds_between_undo_steps = 0.7;

void begin_column(const char* id, ImVec2 size, ImVec4 color, ImGuiWindowFlags flags = 0) {
    ImGui::PushStyleColor(ImGuiCol_ChildBg, color);
    ImGui::BeginChild(id, size, ImGuiChildFlags_AlwaysUseWindowPadding, flags);
    ImGui::PopStyleColor();
}

/// ImGui judges a key by the modifiers at the frame's end, so Ctrl+O typed within one slow frame would count as O.
/// A modifier that changes after a key is pressed therefore waits for the next frame.
void begin_frame_keeping_modifiers() {
    ImVector<ImGuiInputEvent>& queue = ImGui::GetCurrentContext()->InputEventsQueue;
    const auto is_modifier = [](const ImGuiInputEvent& event) {
        return event.Type == ImGuiInputEventType_Key && (event.Key.Key & ImGuiMod_Mask_) != 0;
    };
    const auto is_press = [&](const ImGuiInputEvent& event) {
        return event.Type == ImGuiInputEventType_Key && event.Key.Down && !is_modifier(event);
    };
    auto* const first_waiting = std::find_if(std::ranges::find_if(queue, is_press), queue.end(), is_modifier);
    const std::vector<ImGuiInputEvent> waiting(first_waiting, queue.end());
    queue.shrink(static_cast<int>(first_waiting - queue.begin()));
    ImGui::NewFrame();
    for (const ImGuiInputEvent& event : waiting) queue.push_back(event);
}

bool has_something_to_say(Desk& desk) {
    const Outcome* const outcome = desk.run.outcome();
    return has_a_lesson(desk.scene()) || desk.run.refusal() ||
           (outcome != nullptr && (outcome->analysis.has_errors() || !outcome->warnings.empty()));
}

/// Returns how far it was dragged.
float splitter(const char* id, float height) {
    ImGui::SameLine(0, 0);
    ImGui::InvisibleButton(id, {scaled(4), height});
    if (ImGui::IsItemHovered() || ImGui::IsItemActive()) ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
    const float dragged = ImGui::IsItemActive() ? ImGui::GetIO().MouseDelta.x : 0;
    tip("Drag to resize");
    ImGui::SameLine(0, 0);
    return dragged;
}

} // namespace

Application::Application(const Start& start, Platform platform, workspace::StoredState state)
    : desk_(start, std::move(platform), std::move(state)),
      source_(desk_.run, desk_.editing, desk_.focus, desk_.notices), pictures_(desk_), side_(desk_),
      gallery_(desk_.background(), desk_.notices),
      export_(desk_.arrangement.shows_export, desk_.scene(), desk_.run, desk_.background(), desk_.platform.copy_png,
              desk_.chooser, desk_.notices) {
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.ConfigDragClickToInputText = true;
    load_fonts();
}

bool Application::is_animating() const {
    return desk_.player.is_playing() || pictures_.is_animating() || side_.is_busy() || export_.is_busy();
}

void Application::draw_frame(float monitor_scale) {
    const ImGuiIO& io = ImGui::GetIO();
    const auto zoom = static_cast<float>(desk_.preferences.zoom);
    // Past this, the three columns would not fit.
    const float most = std::max(0.6F, std::min(io.DisplaySize.x / 820, io.DisplaySize.y / 460));
    apply_theme(desk_.view().theme,
                std::min(monitor_scale * zoom * (desk_.arrangement.is_presenting ? presentation_zoom : 1), most));
    begin_frame_keeping_modifiers();
    if (!io.InputQueueCharacters.empty() || ImGui::IsKeyDown(ImGuiKey_Backspace)) last_typed_ = ImGui::GetTime();

    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize(io.DisplaySize);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
    ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, 0);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {scaled(8), scaled(7)});
    ImGui::Begin("threadmap", nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoScrollWithMouse |
                     ImGuiWindowFlags_NoBringToFrontOnFocus |
                     (desk_.arrangement.is_presenting ? 0 : ImGuiWindowFlags_MenuBar));
    ImGui::PopStyleVar(4);
    take_shortcuts(desk_);
    draw_menu_bar(desk_);
    desk_.player.advance(io.DeltaTime);
    side_.follow_task();
    draw_columns();
    if (draw_status_bar(desk_.run, desk_.notices.current())) desk_.run.cancel();
    draw_sheets();
    ImGui::End();
    desk_.follow_changes(!ImGui::IsAnyMouseDown() && !pictures_.is_animating() &&
                         (!io.WantTextInput || ImGui::GetTime() - last_typed_ > seconds_between_undo_steps));
    ImGui::Render();
}

void Application::draw_columns() {
    const ImVec2 room = ImGui::GetContentRegionAvail();
    const float height = std::max(room.y - ImGui::GetFrameHeight() - scaled(4), 1.0F);
    const bool is_presenting = desk_.arrangement.is_presenting;
    Arrangement& arrangement = desk_.arrangement;
    arrangement.shows_side |= !arrangement.is_side_chosen && has_something_to_say(desk_);
    const bool has_side = arrangement.shows_side && !is_presenting;
    const float right = has_side ? std::floor(room.x * right_share_) + scaled(4) : 0;
    desk_.focus.pointed_line = 0;
    if (arrangement.shows_code) {
        begin_column("controls",
                     {std::floor(room.x * (is_presenting ? std::max(left_share_, 0.4F) : left_share_)), height},
                     look().panel);
        draw_code_column();
        ImGui::EndChild();
        left_share_ = std::clamp(left_share_ + splitter("left", height) / room.x, 0.18F, 0.48F);
    }
    begin_column("pictures", {std::max(ImGui::GetContentRegionAvail().x - right, 1.0F), height}, look().canvas,
                 ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    pictures_.draw();
    ImGui::EndChild();
    if (!has_side) return;
    right_share_ = std::clamp(right_share_ - splitter("right", height) / room.x, 0.16F, 0.36F);
    begin_column("side", {0, height}, look().panel, ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    side_.draw();
    ImGui::EndChild();
}

void Application::draw_code_column() {
    const bool is_presenting = desk_.arrangement.is_presenting;
    const bool inspects = !is_presenting && !desk_.arrangement.shows_side && side_.inspector().has_a_subject();
    if (!is_presenting && desk_.arrangement.shows_launch) draw_controls();
    ImGui::BeginChild("source", {0, inspects ? ImGui::GetContentRegionAvail().y * 0.55F : 0});
    source_.draw(is_presenting, desk_.arrangement.shows_launch);
    ImGui::EndChild();
    if (!inspects) return;
    ImGui::BeginChild("inspector");
    side_.inspector().draw();
    ImGui::EndChild();
}

void Application::draw_controls() {
    ImGui::SetNextWindowSizeConstraints({0, 0}, {FLT_MAX, std::max(ImGui::GetContentRegionAvail().y * 0.55F, 1.0F)});
    ImGui::BeginChild("launch", {}, ImGuiChildFlags_AutoResizeY);
    if (desk_.scene().formula)
        draw_formula_panel(*desk_.scene().formula);
    else
        launch_.draw(desk_.scene().job, desk_.run.outcome(), desk_.chooser);
    ImGui::EndChild();
    ImGui::Separator();
}

void Application::draw_sheets() {
    const std::string& lesson = desk_.document.lesson;
    if (const Lesson* const chosen =
            gallery_.draw(desk_.arrangement.shows_gallery, lesson, desk_.preferences.tasks_done, desk_.view().theme))
        desk_.open_lesson(*chosen);
    if (desk_.arrangement.shows_export) desk_.player.pause();
    if (!desk_.chooser.typed) export_.draw(lesson.empty() ? "figure" : lesson);
    draw_help_sheet(desk_);
    switch (draw_clash_sheet(desk_.arrangement.clash)) {
    case ClashAnswer::None: break;
    case ClashAnswer::KeepMine: desk_.save(OnClash::KeepOurs); break;
    case ClashAnswer::TakeTheirs: desk_.save(OnClash::KeepTheirs); break;
    case ClashAnswer::SaveAs: desk_.save_as(desk_.document.scene_path.empty()); break;
    }
    if (const std::optional<std::string> piece = draw_pieces_sheet(desk_.pieces)) desk_.open(*piece);
    draw_typed_file_sheet(desk_.chooser.typed, desk_.notices);
}

} // namespace threadmap::window
