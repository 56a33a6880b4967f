#include "window/picture_column.hpp"

#include "panels/axis_controls.hpp"
#include "panels/playback_bar.hpp"
#include "panels/verdict_banner.hpp"
#include "panels/view_controls.hpp"
#include "widgets/widgets.hpp"

namespace threadmap::window {

void PictureColumn::draw_heading() {
    Arrangement& arrangement = desk_.arrangement;
    const bool has_folds = !arrangement.is_presenting;
    const Outcome* const outcome = desk_.run.outcome();
    const bool has_printed = outcome != nullptr && (outcome->plan->program ? !outcome->plan->program->output.empty()
                                                                           : !outcome->record->printed.empty());
    const std::string side =
        arrangement.shows_side ? "▸###side" : (has_printed ? "◂ Findings and output###side" : "◂ Findings###side");
    if (has_folds) {
        if (chip(arrangement.shows_code ? "◂###code" : "Code ▸###code", false, "Fold or unfold the code (1)"))
            arrangement.shows_code ^= true;
        ImGui::SameLine();
    }
    const float side_width =
        has_folds ? button_width(side.substr(0, side.find('#'))) + ImGui::GetStyle().ItemSpacing.x : 0;
    ImGui::BeginChild("verdict", {std::max(ImGui::GetContentRegionAvail().x - side_width, 1.0F), 0},
                      ImGuiChildFlags_AutoResizeY);
    ImGui::SetCursorPosY(scaled(2));
    if (draw_verdict(desk_.run, desk_.scene().job.source.path)) arrangement.show(Tab::Findings);
    ImGui::EndChild();
    if (!has_folds) return;
    ImGui::SameLine();
    if (chip(side, false, "Fold or unfold the findings, costs and output (2)")) arrangement.toggle_side();
}

void PictureColumn::draw() {
    const Comparison* comparison = nullptr;
    if (desk_.pinned.document() && desk_.run.outcome() != nullptr && desk_.pinned.run().outcome() != nullptr)
        comparison = comparison_.get({desk_.run.serial(), desk_.pinned.run().serial(), desk_.run.is_complete(),
                                      desk_.pinned.run().is_complete()},
                                     [first = *desk_.run.outcome(), second = *desk_.pinned.run().outcome()](Progress&) {
                                         return compare(first, second);
                                     });
    if (desk_.arrangement.is_presenting && !desk_.scene().lesson.title.empty()) heading(desk_.scene().lesson.title);
    desk_.focus.lit_lines.clear();
    draw_heading();
    if (!desk_.arrangement.is_presenting) draw_view_toolbar(desk_.view(), desk_.run);
    if (desk_.pinned.document()) {
        if (button("Stop comparing", "Go back to one picture")) desk_.pinned.unpin();
        ImGui::SameLine();
        if (desk_.pinned.run().refusal())
            paragraph(capitalised(desk_.pinned.run().refusal()->what()), look().warning);
        else
            paragraph(comparison != nullptr ? comparison->verdict + "\n" + comparison->cost_verdict : "Comparing…\n ");
    }
    if (desk_.view().only_faults && desk_.run.outcome() != nullptr && !desk_.run.outcome()->analysis.has_errors())
        paragraph("Only faults are shown, and no error was found. O shows every cell again.", look().dim);
    if (!desk_.run.view_problem().empty()) paragraph(capitalised(desk_.run.view_problem()), look().warning);

    // The picture has margins of its own, so it runs to the panel's edges.
    const float margin = ImGui::GetStyle().WindowPadding.x;
    const ImVec2 size{ImGui::GetContentRegionAvail().x + 2 * margin, ImGui::GetContentRegionAvail().y - bars_height_};
    ImGui::SetCursorPosX(0);
    if (desk_.pinned.document()) {
        desk_.focus.go_to_end();
        draw_side_by_side(size, comparison);
    } else if (desk_.run.outcome() != nullptr && !render::has_something_to_draw(*desk_.run.outcome()->plan)) {
        draw_in_place_of_a_picture(size);
    } else {
        other_.reset();
        marked_ = {};
        main_.draw(desk_.run.picture(), size, true);
    }
    const float top = ImGui::GetCursorPosY();
    const render::PicturePtr& picture = desk_.run.picture();
    const bool can_play =
        picture && (picture->diagram || !picture->subject.launch) && !picture->plan().launches.empty();
    if (desk_.lecture) draw_lecture_bar();
    if (can_play) draw_playback_bar(desk_.player);
    draw_slice_bar(desk_.view(), picture, !can_play);
    if (!desk_.pinned.document()) timeline_.draw();
    bars_height_ = ImGui::GetCursorPosY() - top;
}

void PictureColumn::draw_lecture_bar() {
    const Lecture& lecture = *desk_.lecture;
    if (!lecture.stage().caption.empty()) {
        const WithFont font(nullptr, text_size * 1.15F);
        paragraph(lecture.stage().caption);
    }
    const bool goes_back = chip("◂###earlier", false, "The step before (left arrow, Page Up)");
    ImGui::SameLine();
    label(std::to_string(lecture.step + 1) + " / " + std::to_string(lecture.scenes.size()));
    ImGui::SameLine();
    const bool goes_on = chip("▸###later", false, "The next step (right arrow, Page Down)");
    if (goes_back || goes_on) desk_.move_in_lecture(goes_on ? 1 : -1);
    beside_if_room(scaled(480));
}

void PictureColumn::draw_in_place_of_a_picture(ImVec2 size) {
    ImGui::BeginChild("nothing", {size.x, std::max(size.y, 1.0F)}, ImGuiChildFlags_AlwaysUseWindowPadding);
    paragraph("There is no launch and no array to draw.", look().dim);
    output_.draw(*desk_.run.outcome(), desk_.focus);
    ImGui::EndChild();
}

void PictureColumn::draw_side_by_side(ImVec2 size, const Comparison* comparison) {
    if (!other_) other_.emplace(desk_.view(), desk_.focus, desk_.run, *desk_.mailbox);
    const std::pair serials(desk_.run.serial(), desk_.pinned.run().serial());
    for (const int side : {0, 1}) {
        const workspace::LiveRun& run = side == 0 ? desk_.run : desk_.pinned.run();
        Marked& marked = marked_[side];
        if (marked.plain != run.picture() || marked.serials != serials) marked = {run.picture(), serials};
        for (std::size_t i = 0;
             comparison != nullptr && marked.plain && !marked.marked && i < comparison->arrays.size(); ++i) {
            const ArrayComparison& array = comparison->arrays[i];
            if ((side == 0 ? array.first_array : array.second_array) != marked.plain->subject.array ||
                marked.plain->subject.launch || array.differing_cells.empty())
                continue;
            auto copy = std::make_shared<render::Picture>(*marked.plain);
            copy->marked = array.differing_cells;
            marked.marked = std::move(copy);
        }
        if (side == 1) ImGui::SameLine(0, 0);
        ImGui::BeginGroup();
        ImGui::SetCursorPosX(ImGui::GetCursorPosX() + scaled(16));
        label(
            shortened((side == 0 ? "First: " + desk_.document.title() : "Second: " + desk_.pinned.document()->title()),
                      size.x / 2 - scaled(24)),
            look().text);
        (side == 0 ? main_ : *other_)
            .draw(marked.marked ? marked.marked : marked.plain,
                  {size.x / 2, size.y - ImGui::GetFrameHeightWithSpacing()}, side == 0);
        ImGui::EndGroup();
    }
}

} // namespace threadmap::window
