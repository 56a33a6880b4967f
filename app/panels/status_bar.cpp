#include "panels/status_bar.hpp"

#include "widgets/widgets.hpp"

#include <fmt/format.h>

namespace threadmap::window {
namespace {

using namespace std::chrono_literals;

/// Work that is quicker than this shows no progress, so that the status bar does not flicker.
constexpr auto noticeable = 250ms;

} // namespace

bool draw_status_bar(const workspace::LiveRun& run, const std::optional<Notice>& notice) {
    bool is_cancelled = false;
    const WithFont font(look().regular, small_size);
    ImGui::SetCursorPos({scaled(12), ImGui::GetCursorPosY() - scaled(3)});
    if (run.options.is_unconfined) {
        label("Unconfined", look().warning);
        tip("Started with --unconfined: every program that is opened here runs with all your own rights");
        ImGui::SameLine();
    }
    const Progress* const progress = run.progress();
    if (progress != nullptr && run.busy_for() > noticeable) {
        label(progress->activity(), look().text);
        ImGui::SameLine();
        ImGui::ProgressBar(static_cast<float>(progress->fraction()), {scaled(140), 0}, "");
        ImGui::SameLine();
        is_cancelled = button("Cancel", "Stop this run");
        ImGui::SameLine();
    }
    const float room = ImGui::GetContentRegionAvail().x - scaled(12);
    if (notice) {
        label(shortened(notice->is_problem ? "⚠  " + notice->text : notice->text, room),
              notice->is_problem ? look().fault : look().text);
        tip(notice->text);
    } else if (const Outcome* const outcome = run.outcome()) {
        label(shortened(fmt::format("{}   ·   {}   ·   {:.1f} ms", outcome->engine,
                                    counted(outcome->plan->threads(), "thread"), outcome->record->milliseconds),
                        room));
    } else {
        label(" ");
    }
    return is_cancelled;
}

} // namespace threadmap::window
