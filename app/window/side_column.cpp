#include "window/side_column.hpp"

#include "panels/cost_panel.hpp"
#include "widgets/widgets.hpp"

namespace threadmap::window {
namespace {

void draw_tabs(Desk& desk) {
    const Outcome* const outcome = desk.run.outcome();
    const bool has_lesson = has_a_lesson(desk.scene());
    const bool has_output = outcome != nullptr && (outcome->plan->program || !outcome->record->printed.empty());
    if ((desk.arrangement.tab == Tab::Lesson && !has_lesson) || (desk.arrangement.tab == Tab::Output && !has_output))
        desk.arrangement.tab = Tab::Findings;
    const auto tab = [&](Tab which, const std::string& name, std::string_view help) {
        if (ImGui::GetContentRegionAvail().x < button_width(name)) ImGui::NewLine();
        if (chip(name, desk.arrangement.tab == which, help)) desk.arrangement.tab = which;
        ImGui::SameLine(0, scaled(2));
    };
    if (has_lesson) tab(Tab::Lesson, "Lesson", "What this scene shows, and something to try");
    tab(Tab::Findings, "Findings", "What is wrong, why, and how to mend it");
    if (desk.run.refusal() || (outcome != nullptr && outcome->analysis.has_errors())) fault_dot();
    tab(Tab::Cost, "Cost", "Sectors, bank conflicts and idle threads");
    tab(Tab::Sizes, "Sizes", "Try other sizes");
    if (has_output) tab(Tab::Output, "Output", "What was printed");
    ImGui::NewLine();
    ImGui::Separator();
}

void act_on(LessonButton pressed, Desk& desk) {
    switch (pressed) {
    case LessonButton::None: break;
    case LessonButton::Back: desk.open_lesson_beside(-1); break;
    case LessonButton::Next: desk.open_lesson_beside(1); break;
    case LessonButton::Gallery: desk.arrangement.shows_gallery = true; break;
    case LessonButton::StartTask: desk.start_task(); break;
    case LessonButton::Present: desk.arrangement.is_presenting = true; break;
    }
}

} // namespace

SideColumn::SideColumn(Desk& desk)
    : desk_(desk), lesson_(desk.document, desk.preferences.tasks_done, desk.run, desk.focus, desk.background()),
      findings_(desk.run, desk.editing, desk.focus, desk.arrangement.tab),
      sweep_(desk.run, desk.editing, desk.notices, desk.background()), inspector_(desk.run, desk.focus, *desk.mailbox) {
}

void SideColumn::draw() {
    draw_tabs(desk_);
    const bool inspects = inspector_.has_a_subject();
    const float room = ImGui::GetContentRegionAvail().y;
    // A refusal needs to be seen whatever was open, but for a lesson that the user is reading.
    const Tab tab = desk_.run.refusal() && desk_.run.outcome() == nullptr ? Tab::Findings : desk_.arrangement.tab;
    ImGui::PushID(static_cast<int>(tab));
    // A lesson may open on a selection, which must not push its task out of sight.
    const float beside_inspector = std::clamp(tab == Tab::Lesson ? tab_height_ : 0, room * 0.45F, room * 0.75F);
    ImGui::BeginChild("tab", {0, inspects ? beside_inspector : room - 2.6F * ImGui::GetTextLineHeight()});
    switch (tab) {
    case Tab::Lesson: act_on(lesson_.draw(), desk_); break;
    case Tab::Findings: findings_.draw(); break;
    case Tab::Cost: draw_costs(desk_.run, desk_.focus); break;
    case Tab::Sizes: sweep_.draw(); break;
    case Tab::Output: output_.draw(*desk_.run.outcome(), desk_.focus); break;
    }
    tab_height_ = ImGui::GetCursorPosY();
    ImGui::EndChild();
    ImGui::PopID();
    ImGui::Separator();
    if (!inspects)
        return paragraph(shortened("Click a cell to see who wrote it, and why.", ImGui::GetContentRegionAvail().x),
                         look().dim);
    ImGui::BeginChild("inspector");
    inspector_.draw();
    ImGui::EndChild();
}

} // namespace threadmap::window
