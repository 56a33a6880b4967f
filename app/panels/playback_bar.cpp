#include "panels/playback_bar.hpp"

#include "widgets/widgets.hpp"

namespace threadmap::window {
namespace {

constexpr std::array<Choice, 6> paces{
    {{"", "by launch", "Each step runs one launch"},
     {"", "by block", "Each step runs one block"},
     {"", "by warp", "Each step runs one warp up to its next barrier"},
     {"", "by barrier", "Each step runs one block up to its next barrier"},
     {"", "one block, by barrier", "Light what one block reads and writes between two barriers"},
     {"", "one block, by line", "Light what one block reads and writes at each line"}}};

} // namespace

void draw_playback_bar(Player& player) {
    if (button(player.is_playing() ? "❚❚ Pause###play" : "▶ Play###play",
               "Go through the run step by step, in one possible order (Space)"))
        player.toggle();
    ImGui::SameLine();
    Pace pace = player.pace();
    ImGui::SetNextItemWidth(button_width(paces[static_cast<std::size_t>(pace)].label) + scaled(18));
    if (menu_of("##by", pace, paces)) player.set_pace(pace);
    if (player.step() < 0) return;
    ImGui::SameLine();
    if (button("◂", "One step back (Left)")) player.move(-1);
    ImGui::SameLine(0, scaled(2));
    if (button("▸", "One step on (Right)")) player.move(1);
    ImGui::SameLine();
    ImGui::SetNextItemWidth(std::clamp(
        ImGui::GetContentRegionAvail().x - button_width("Stop") - ImGui::GetStyle().ItemSpacing.x, 1.0F, scaled(200)));
    const s64 first = pace >= Pace::BarrierOfOneBlock ? 1 : 0; // a block's steps are named from 1
    s64 step = player.step() + first;
    if (slider("##step", step, first, player.steps() + first, "%lld of " + grouped(player.steps() + first),
               Playback::disclaimer))
        player.go_to(step - first);
    ImGui::SameLine();
    if (button("Stop", "Show the finished run")) player.stop();
}

} // namespace threadmap::window
