#include "window/lesson_panel.hpp"

#include "window/widgets.hpp"

#include <fmt/format.h>

namespace threadmap::window {

void draw_lesson(Desk& desk) {
    const LessonText& lesson = desk.scene().lesson;
    const auto number = std::ranges::find(lessons(), desk.document.lesson, &Lesson::name) - lessons().begin() + 1;
    const bool is_built_in = number <= std::ssize(lessons());
    paragraph(is_built_in ? fmt::format("{}  ·  {} of {}", lesson.chapter, number, lessons().size()) : lesson.chapter,
              look().dim);
    heading(lesson.title);
    paragraph(lesson.text);
    const bool is_solved = !lesson.solved.empty() && desk.run.is_current() && desk.run.is_complete() &&
                           !desk.run.refusal() && !desk.outcome()->analysis.has_errors();
    if (is_solved || !lesson.try_this.empty()) {
        ImGui::Spacing();
        {
            const WithFont font(look().medium, text_size);
            paragraph(is_solved ? "✓  Solved" : "Try this", is_solved ? look().good : look().accent);
        }
        paragraph(is_solved ? lesson.solved : lesson.try_this);
    }
    if (!is_built_in) return;
    ImGui::Spacing();
    ImGui::BeginDisabled(number == 1);
    const bool goes_back = button("Back", "The lesson before (Page Up)");
    ImGui::EndDisabled();
    ImGui::SameLine();
    ImGui::BeginDisabled(number == std::ssize(lessons()));
    const bool goes_on = accent_button("Next lesson", "Page Down");
    ImGui::EndDisabled();
    beside_if_room(button_width("All lessons"));
    if (chip("All lessons", false, "The gallery (L)")) desk.shows_gallery = true;
    if (goes_back || goes_on) desk.open_lesson_beside(goes_on ? 1 : -1);
}

} // namespace threadmap::window
