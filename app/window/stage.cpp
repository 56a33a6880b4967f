#include "window/stage.hpp"

#include "window/axis_controls.hpp"
#include "window/playback_bar.hpp"
#include "window/view_controls.hpp"
#include "window/widgets.hpp"

namespace threadmap::window {
namespace {

void banner(const std::string& text, ImVec4 color) {
    const WithFont font(look().medium, heading_size - 1);
    paragraph(text, color);
}

void draw_verdict(Desk& desk) {
    const Outcome* const outcome = desk.outcome();
    if (desk.run.refusal()) {
        const Diagnostic& first = desk.run.refusal()->diagnostics().front();
        const std::string line = first.line > 0 ? "Line " + std::to_string(first.line) + ": " : "";
        const WithFont font(look().medium, heading_size - 1);
        banner(shortened("⚠  " + (line.empty() ? capitalised(first.message) : line + first.message),
                         ImGui::GetContentRegionAvail().x * 1.8F),
               look().warning);
    } else if (outcome == nullptr) {
        banner("Running…", look().dim);
    } else if (outcome->analysis.has_errors()) {
        banner("✗  " + outcome->analysis.verdict, look().fault);
    } else {
        banner("✓  " + outcome->analysis.verdict, look().good);
    }
    if (ImGui::IsItemClicked()) desk.tab = Tab::Findings;
    tip("Click for the findings");
}

} // namespace

void Stage::draw(Desk& desk) {
    const Comparison* comparison = nullptr;
    if (desk.compared && desk.outcome() != nullptr && desk.compared_run.outcome())
        comparison = comparison_.get(
            {desk.run.serial(), desk.compared_run.serial(), desk.run.is_complete(), desk.compared_run.is_complete()},
            [first = *desk.outcome(), second = *desk.compared_run.outcome()](Progress&) {
                return compare(first, second);
            });
    if (desk.is_presenting && !desk.scene().lesson.title.empty()) heading(desk.scene().lesson.title);
    draw_verdict(desk);
    if (!desk.is_presenting) {
        ImGui::Spacing();
        draw_view_toolbar(desk);
    }
    if (desk.compared) {
        if (button("Stop comparing", "Go back to one picture")) desk.compared.reset(), desk.compared_run.clear();
        ImGui::SameLine();
        if (desk.compared_run.refusal())
            paragraph(capitalised(desk.compared_run.refusal()->what()), look().warning);
        else
            paragraph(comparison != nullptr ? comparison->verdict + "\n" + comparison->cost_verdict : "Comparing…\n ");
    }
    if (!desk.run.view_problem().empty()) paragraph(capitalised(desk.run.view_problem()), look().warning);

    // The picture has margins of its own, so it runs to the panel's edges.
    const float margin = ImGui::GetStyle().WindowPadding.x;
    const ImVec2 size{ImGui::GetContentRegionAvail().x + 2 * margin, ImGui::GetContentRegionAvail().y - bars_height_};
    ImGui::SetCursorPosX(0);
    if (desk.compared) {
        draw_side_by_side(desk, size, comparison);
    } else {
        other_.reset();
        marked_ = {};
        main_.draw(desk, desk.run.picture(), size, true);
    }
    const float top = ImGui::GetCursorPosY();
    draw_slice_bar(desk);
    draw_playback_bar(desk);
    bars_height_ = ImGui::GetCursorPosY() - top;
}

void Stage::draw_side_by_side(Desk& desk, ImVec2 size, const Comparison* comparison) {
    if (!other_) other_.emplace();
    const std::pair serials(desk.run.serial(), desk.compared_run.serial());
    for (const int side : {0, 1}) {
        const workspace::LiveRun& run = side == 0 ? desk.run : desk.compared_run;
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
        label(shortened((side == 0 ? "First: " + desk.document.title() : "Second: " + desk.compared->title()),
                        size.x / 2 - scaled(24)),
              look().text);
        (side == 0 ? main_ : *other_)
            .draw(desk, marked.marked ? marked.marked : marked.plain,
                  {size.x / 2, size.y - ImGui::GetFrameHeightWithSpacing()}, side == 0);
        ImGui::EndGroup();
    }
}

} // namespace threadmap::window
