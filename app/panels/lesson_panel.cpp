#include "panels/lesson_panel.hpp"

#include "widgets/widgets.hpp"
#include "work/grade/task.hpp"

#include <fmt/format.h>

namespace threadmap::window {
namespace {

void subheading(std::string_view text, ImVec4 color) {
    ImGui::Spacing();
    const WithFont font(look().medium, text_size);
    paragraph(text, color);
}

/// From 1; one past the last if it is not built in.
std::ptrdiff_t number_of(const workspace::Document& document) {
    return std::ranges::find(lessons(), document.lesson, &Lesson::name) - lessons().begin() + 1;
}

/// The task has said what is required, so a requirement's name would only repeat it.
std::string reply_to(const Marks& marks, std::ptrdiff_t requirements) {
    const auto unmet = std::ranges::find(marks.each, false, &Mark::is_met);
    return marks.problem.empty() && marks.each.end() - unmet <= requirements ? unmet->detail : marks.summary();
}

} // namespace

void LessonPanel::follow_task() {
    const Task& task = document_.scene.course.task;
    if (attempt_.task != document_.task_name()) attempt_ = {document_.task_name()};
    is_checking_ = false;
    if (!has_a_task(document_.scene)) return;
    if (task.is_a_prediction())
        follow_prediction();
    else
        follow_code();
    if (attempt_.is_done) tasks_done_.insert(attempt_.task);
}

void LessonPanel::ask_the_question() {
    focus_.let_go();
    document_.scene.view = view_of_the_question(document_.scene);
    attempt_.is_predicting = true;
    attempt_.is_done = false;
}

void LessonPanel::follow_prediction() {
    // Any other picture may give the answer away.
    attempt_.is_predicting &= document_.scene.view.play_step == 0;
    if (!attempt_.is_predicting || !run_.is_current() || run_.refusal()) return;
    const std::set<s64>* const cells =
        cells_.get(run_.serial(), [task = document_.scene.course.task, outcome = *run_.outcome()](Progress& progress) {
            return cells_to_predict(task, outcome, progress);
        });
    is_checking_ = cells == nullptr && cells_.error().empty();
    if (!cells_.error().empty()) attempt_.reply = capitalised(cells_.error()) + ".";
    if (cells == nullptr || !focus_.cell()) return;
    const PickedCell picked = *focus_.cell();
    const Plan& plan = *run_.outcome()->plan;
    if (picked.array == view_of_the_question(document_.scene).array && cells->contains(picked.cell)) {
        document_.scene.view = view_of_the_answer(document_.scene);
        attempt_ = {attempt_.task, attempt_.hints_shown, false, true};
        return;
    }
    attempt_.reply =
        fmt::format("It is not {}.", cell_text(plan.arrays[plan.find_array(picked.array).value()], picked.cell));
    focus_.let_go_of_cell();
}

void LessonPanel::follow_code() {
    attempt_.is_done = false;
    attempt_.reply.clear();
    if (document_.scene.course.task.start != Change{} || !run_.is_current() || !run_.is_complete() || run_.refusal() ||
        run_.outcome()->analysis.status() != CheckStatus::Passed)
        return;
    RunOptions options = run_.options;
    options.backend = background_.backend;
    const Marks* const marks = marks_.get(run_.serial(), [scene = document_.scene, code = document_.saved_code, options,
                                                          &runner = background_.runner](Progress& progress) {
        return mark_task(scene, code, runner, options, progress);
    });
    is_checking_ = marks == nullptr && marks_.error().empty();
    attempt_.is_done = marks != nullptr && marks->are_all_met();
    if (marks != nullptr && !attempt_.is_done)
        attempt_.reply = reply_to(*marks, std::ssize(document_.scene.course.requirements));
    if (!marks_.error().empty()) attempt_.reply = "This cannot be checked: " + marks_.error();
}

LessonButton LessonPanel::draw_task() {
    const LessonText& lesson = document_.scene.lesson;
    const Task& task = document_.scene.course.task;
    if (attempt_.is_done) {
        subheading("✓  Solved", look().good);
        paragraph(task.why.empty() ? lesson.solved : task.why);
        return LessonButton::None;
    }
    subheading(tasks_done_.contains(attempt_.task) ? "Your task, which you have done before" : "Your task",
               look().accent);
    paragraph(task.ask.empty() ? lesson.try_this : task.ask);
    for (std::size_t i = 0; i < std::min(attempt_.hints_shown, task.hints.size()); ++i)
        paragraph(fmt::format("Hint {}: {}", i + 1, task.hints[i]), look().dim);
    if (!attempt_.reply.empty()) paragraph(attempt_.reply, look().warning);
    if (attempt_.is_predicting) paragraph("Click your answer in the picture.", look().dim);
    const bool is_waiting = task.is_a_prediction() ? !attempt_.is_predicting : task.start != Change{};
    if (is_waiting && accent_button(task.is_a_prediction() ? "Predict" : "Start the task",
                                    task.is_a_prediction() ? "Empty the array, to click your answer in it"
                                                           : "Open the code that is yours to finish")) {
        if (!task.is_a_prediction()) return LessonButton::StartTask;
        ask_the_question();
    }
    if (!is_waiting && attempt_.hints_shown < task.hints.size() &&
        button(attempt_.hints_shown == 0 ? "A hint" : "Another hint", "One at a time"))
        ++attempt_.hints_shown;
    return LessonButton::None;
}

LessonButton LessonPanel::draw_way_on() const {
    const std::ptrdiff_t number = number_of(document_);
    ImGui::Spacing();
    if (!document_.scene.course.steps.empty() &&
        accent_button("Present " + counted(document_.scene.course.steps.size(), "step"), "P"))
        return LessonButton::Present;
    if (number > std::ssize(lessons())) return LessonButton::None;
    ImGui::BeginDisabled(number == 1);
    const bool goes_back = button("Back", "The lesson before (Page Up)");
    ImGui::EndDisabled();
    ImGui::SameLine();
    ImGui::BeginDisabled(number == std::ssize(lessons()));
    const bool goes_on = (attempt_.is_done ? accent_button : button)("Next lesson", "Page Down");
    ImGui::EndDisabled();
    beside_if_room(button_width("All lessons"));
    if (chip("All lessons", false, "The gallery (L)")) return LessonButton::Gallery;
    if (goes_back) return LessonButton::Back;
    return goes_on ? LessonButton::Next : LessonButton::None;
}

LessonButton LessonPanel::draw() {
    const LessonText& lesson = document_.scene.lesson;
    const std::ptrdiff_t number = number_of(document_);
    paragraph(number <= std::ssize(lessons()) ? fmt::format("{}  ·  {} of {}", lesson.chapter, number, lessons().size())
                                              : lesson.chapter,
              look().dim);
    heading(lesson.title);
    paragraph(lesson.text);
    const bool has_task = has_a_task(document_.scene);
    if (!lesson.try_this.empty() && (!has_task || !document_.scene.course.task.ask.empty())) {
        subheading("Try this", look().accent);
        paragraph(lesson.try_this);
    }
    const LessonButton pressed = has_task ? draw_task() : LessonButton::None;
    const LessonButton way_on = draw_way_on();
    return pressed != LessonButton::None ? pressed : way_on;
}

} // namespace threadmap::window
