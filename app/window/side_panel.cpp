#include "window/side_panel.hpp"

#include "window/findings_panel.hpp"
#include "window/lesson_panel.hpp"
#include "window/widgets.hpp"

#include <fmt/format.h>

namespace threadmap::window {
namespace {

void draw_output(Desk& desk) {
    const Outcome& outcome = *desk.outcome();
    const std::vector<PrintedText>& printed = outcome.record->printed;
    paragraph("By thread. On a GPU the order may differ.", look().dim);
    if (outcome.record->prints_left_out > 0)
        paragraph(counted(outcome.record->prints_left_out, "later call") + " left out.", look().warning);
    ImGui::BeginChild("printed", {}, ImGuiChildFlags_None, ImGuiWindowFlags_HorizontalScrollbar);
    ImGui::PushFont(look().code, code_size);
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(printed.size()));
    while (clipper.Step())
        for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
            ImGui::TextUnformatted(replace_all(std::string(trim(printed[i].text)), "\n", " ↵ ").c_str());
            if (ImGui::IsItemClicked()) desk.select_thread(printed[i].thread);
            tip(capitalised(thread_text(*outcome.plan, printed[i].thread)));
        }
    ImGui::PopFont();
    ImGui::EndChild();
}

void draw_tabs(Desk& desk) {
    const Outcome* const outcome = desk.outcome();
    const bool has_lesson = !desk.scene().lesson.text.empty();
    const bool has_output = outcome != nullptr && !outcome->record->printed.empty();
    if ((desk.tab == Tab::Lesson && !has_lesson) || (desk.tab == Tab::Output && !has_output)) desk.tab = Tab::Findings;
    const auto tab = [&](Tab which, const std::string& name, std::string_view help) {
        if (ImGui::GetContentRegionAvail().x < button_width(name)) ImGui::NewLine();
        if (chip(name, desk.tab == which, help)) desk.tab = which;
        ImGui::SameLine(0, scaled(2));
    };
    if (has_lesson) tab(Tab::Lesson, "Lesson", "What this scene shows, and something to try");
    tab(Tab::Findings, "Findings", "What is wrong, why, and how to mend it");
    if (desk.run.refusal() || (outcome != nullptr && outcome->analysis.has_errors())) fault_dot();
    tab(Tab::Cost, "Cost", "Sectors, bank conflicts and idle threads");
    tab(Tab::Sizes, "Sizes", "Try other sizes");
    if (has_output) tab(Tab::Output, "Output", "What the kernel printed");
    ImGui::NewLine();
    ImGui::Separator();
}

} // namespace

void SidePanel::draw(Desk& desk) {
    draw_tabs(desk);
    const bool inspects = Inspector::has_a_subject(desk);
    const float room = ImGui::GetContentRegionAvail().y;
    // A refusal needs to be seen whatever was open, but for a lesson that the user is reading.
    const Tab tab = desk.run.refusal() && desk.outcome() == nullptr ? Tab::Findings : desk.tab;
    ImGui::PushID(static_cast<int>(tab));
    ImGui::BeginChild(
        "tab", {0, inspects ? room * (tab == Tab::Cost ? 0.7F : 0.45F) : room - 2.6F * ImGui::GetTextLineHeight()});
    switch (tab) {
    case Tab::Lesson: draw_lesson(desk); break;
    case Tab::Findings: draw_findings(desk); break;
    case Tab::Cost: cost_.draw(desk); break;
    case Tab::Sizes: sweep_.draw(desk); break;
    case Tab::Output: draw_output(desk); break;
    }
    ImGui::EndChild();
    ImGui::PopID();
    ImGui::Separator();
    if (!inspects)
        return paragraph(shortened("Click a cell to see who wrote it, and why.", ImGui::GetContentRegionAvail().x),
                         look().dim);
    ImGui::BeginChild("inspector");
    inspector_.draw(desk);
    ImGui::EndChild();
}

} // namespace threadmap::window
