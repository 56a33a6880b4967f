#include "panels/picture_tips.hpp"

#include "draw/diagrams/tips.hpp"
#include "widgets/widgets.hpp"

namespace threadmap::window {
namespace {

void show(const render::Tip& tip) {
    using Tone = render::TipLine::Tone;
    if (tip.empty()) return;
    ImGui::BeginTooltip();
    for (const auto& [text, tone] : tip)
        ImGui::TextColored(tone == Tone::Dim ? look().dim : (tone == Tone::Fault ? look().fault : look().text), "%s",
                           text.c_str());
    ImGui::EndTooltip();
}

} // namespace

void describe(const render::Picture& picture, const render::Pick& pick) {
    show(render::tip_for(picture, pick.cell));
}

void describe(const render::Diagram& diagram, const render::Spot& spot) {
    show(render::tip_for(diagram, spot));
}

} // namespace threadmap::window
