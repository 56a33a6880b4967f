#include "window/playback_bar.hpp"

#include "window/widgets.hpp"

namespace threadmap::window {
namespace {

constexpr std::array<Choice, 4> step_sizes{{{"", "by launch", "Each step runs one launch"},
                                            {"", "by block", "Each step runs one block"},
                                            {"", "by warp", "Each step runs one warp up to its next barrier"},
                                            {"", "by barrier", "Each step runs one block up to its next barrier"}}};
constexpr double seconds_a_step = 0.5;
constexpr double longest_playing_seconds = 15;

/// 0 until they have been counted.
s64 steps_of(const Desk& desk) {
    const render::PicturePtr& picture = desk.run.picture();
    return picture && picture->playback ? static_cast<s64>(picture->playback->steps()) : 0;
}

void advance(Desk& desk) {
    ImGuiStorage& storage = *ImGui::GetStateStorage();
    float& owed = *storage.GetFloatRef(ImGui::GetID("steps owed"));
    const s64 steps = steps_of(desk);
    if (desk.outcome() == nullptr || !desk.run.view_problem().empty() || desk.view().play_step < 0)
        desk.is_playing = false;
    if (!desk.is_playing) return;
    owed += std::min(ImGui::GetIO().DeltaTime, 0.25F) *
            static_cast<float>(std::max(1 / seconds_a_step, static_cast<double>(steps) / longest_playing_seconds));
    if (owed < 1 || !desk.run.shows(desk.view())) return;
    desk.view().play_step = std::min(desk.view().play_step + static_cast<s64>(std::exchange(owed, 0)), steps);
    desk.is_playing = desk.view().play_step < steps;
}

} // namespace

void toggle_playing(Desk& desk) {
    desk.is_playing = !desk.is_playing;
    if (desk.is_playing && (desk.view().play_step < 0 || desk.view().play_step >= steps_of(desk)))
        desk.view().play_step = 0;
}

void step_playback(Desk& desk, s64 steps) {
    desk.is_playing = false;
    desk.view().play_step = std::clamp<s64>(desk.view().play_step + steps, 0, steps_of(desk));
}

void draw_playback_bar(Desk& desk) {
    advance(desk);
    View& view = desk.view();
    if (!desk.run.picture() || desk.run.picture()->subject.launch) return;
    if (button(desk.is_playing ? "❚❚ Pause###play" : "▶ Play###play",
               "Watch the cells fill, in one possible order (Space)"))
        toggle_playing(desk);
    ImGui::SameLine();
    ImGui::SetNextItemWidth(scaled(104));
    if (menu_of("##by", view.play_by, step_sizes)) view.play_step = 0;
    if (view.play_step < 0) return;
    ImGui::SameLine();
    if (button("◂", "One step back (Left)")) step_playback(desk, -1);
    ImGui::SameLine(0, scaled(2));
    if (button("▸", "One step on (Right)")) step_playback(desk, 1);
    ImGui::SameLine();
    ImGui::SetNextItemWidth(
        std::max(ImGui::GetContentRegionAvail().x - button_width("Stop") - ImGui::GetStyle().ItemSpacing.x, 1.0F));
    if (slider("##step", view.play_step, 0, steps_of(desk), "%lld of " + grouped(steps_of(desk)), Playback::disclaimer))
        desk.is_playing = false;
    ImGui::SameLine();
    if (button("Stop", "Show the finished run")) view.play_step = -1;
}

} // namespace threadmap::window
