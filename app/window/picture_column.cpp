#include "window/picture_column.hpp"

#include "panels/axis_controls.hpp"
#include "panels/playback_bar.hpp"
#include "panels/verdict_banner.hpp"
#include "panels/view_controls.hpp"
#include "widgets/widgets.hpp"

namespace threadmap::window {

void PictureColumn::draw() {
    const Comparison* comparison = nullptr;
    if (desk_.pinned.document() && desk_.run.outcome() != nullptr && desk_.pinned.run().outcome() != nullptr)
        comparison = comparison_.get({desk_.run.serial(), desk_.pinned.run().serial(), desk_.run.is_complete(),
                                      desk_.pinned.run().is_complete()},
                                     [first = *desk_.run.outcome(), second = *desk_.pinned.run().outcome()](Progress&) {
                                         return compare(first, second);
                                     });
    if (desk_.arrangement.is_presenting && !desk_.scene().lesson.title.empty()) heading(desk_.scene().lesson.title);
    if (draw_verdict(desk_.run, desk_.scene().job.source.path)) desk_.arrangement.tab = Tab::Findings;
    if (!desk_.arrangement.is_presenting) {
        ImGui::Spacing();
        draw_view_toolbar(desk_.view(), desk_.run);
    }
    if (desk_.pinned.document()) {
        if (button("Stop comparing", "Go back to one picture")) desk_.pinned.unpin();
        ImGui::SameLine();
        if (desk_.pinned.run().refusal())
            paragraph(capitalised(desk_.pinned.run().refusal()->what()), look().warning);
        else
            paragraph(comparison != nullptr ? comparison->verdict + "\n" + comparison->cost_verdict : "Comparing…\n ");
    }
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
    draw_slice_bar(desk_.view(), desk_.run.picture());
    if (const render::PicturePtr& picture = desk_.run.picture();
        picture && !picture->subject.launch && !picture->plan().launches.empty())
        draw_playback_bar(desk_.player);
    if (!desk_.pinned.document()) timeline_.draw();
    bars_height_ = ImGui::GetCursorPosY() - top;
}

void PictureColumn::draw_in_place_of_a_picture(ImVec2 size) {
    ImGui::BeginChild("nothing", {size.x, std::max(size.y, 1.0F)}, ImGuiChildFlags_AlwaysUseWindowPadding);
    paragraph("There is no launch and no array to draw.", look().dim);
    output_.draw(*desk_.run.outcome(), desk_.focus);
    ImGui::EndChild();
}

void PictureColumn::draw_side_by_side(ImVec2 size, const Comparison* comparison) {
    if (!other_) other_.emplace(desk_.view(), desk_.focus, desk_.run);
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
