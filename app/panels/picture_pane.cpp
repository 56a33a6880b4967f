#include "panels/picture_pane.hpp"

#include "draw/panes/camera.hpp"
#include "panels/picture_tips.hpp"
#include "widgets/widgets.hpp"

namespace threadmap::window {
namespace {

constexpr double flight_seconds = 0.45;
constexpr double seconds_until_smooth = 0.15;
constexpr float most_diagram_zoom = 40;

/// It has many words, which in a small pane would leave its cells no room.
float scale_for_a_diagram(ImVec2 size) {
    return std::min(look().scale, std::max(std::min(size.x / 640, size.y / 460), 0.85F));
}

/// The picked cell or, in the view of the launch, the thread that wrote it.
std::optional<s64> marked_in(const render::Picture& picture, const std::optional<PickedCell>& picked) {
    const Plan& plan = picture.plan();
    const std::optional<u32> array = picked ? plan.find_array(picked->array) : std::nullopt;
    if (!array || picture.diagram) return std::nullopt;
    if (!picture.subject.launch) return array == picture.subject.array ? std::optional(picked->cell) : std::nullopt;
    const Cell cell = picture.outcome.record->arrays[*array].writes->at(picked->cell);
    if (cell.count == 0 || plan.place_of(cell.lowest).launch != *picture.subject.launch) return std::nullopt;
    return cell.lowest - plan.launches[*picture.subject.launch].first_thread;
}

} // namespace

void PicturePane::take_click(const render::Picture& picture, const std::optional<render::Pick>& pick) {
    focus_.let_go_of_cell();
    if (!picture.diagram || picture.diagram->layout <= Layout::Flow) focus_.let_go_of_threads();
    if (!pick) return;
    if (pick->thread)
        focus_.select_thread(*pick->thread);
    else
        focus_.pick({picture.array().name, pick->cell});
}

std::optional<render::Spot> PicturePane::pointed_in(const render::Picture& picture,
                                                    std::optional<render::Point> mouse) const {
    const render::Plate* const plate = renderer_.plate();
    if (plate == nullptr || plate->diagram != picture.diagram) return std::nullopt;
    if (mouse) return plate->spot_at(*mouse);
    // Most lines touch nothing, and the picture should not flicker as the pointer crosses them.
    const int line = run_.is_current() ? focus_.pointed_line : 0;
    return line != 0 && std::ranges::contains(picture.diagram->log->touches, line, &Touch::line)
               ? std::optional(render::Spot::of_line(line))
               : std::nullopt;
}

void PicturePane::draw(const render::PicturePtr& picture, ImVec2 size, bool is_main) {
    size = {std::max(std::floor(size.x), 16.0F), std::max(std::floor(size.y), 16.0F)};
    const ImVec2 corner = corner_ = ImGui::GetCursorScreenPos();
    ImGui::InvisibleButton(is_main ? "picture" : "compared", size,
                           ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonRight |
                               ImGuiButtonFlags_MouseButtonMiddle);
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    if (!picture || picture == failed_) {
        flight_.reset();
        is_rough_ = false;
        if (picture)
            canvas.AddText(nullptr, 0, {corner.x + scaled(16), corner.y + scaled(16)}, packed(look().fault),
                           problem_.c_str(), nullptr, size.x - scaled(32));
        return;
    }
    failed_.reset();
    const ImGuiIO& io = ImGui::GetIO();
    const float density = io.DisplayFramebufferScale.x;
    const render::Point mouse{(io.MousePos.x - corner.x) * density, (io.MousePos.y - corner.y) * density};
    steer(mouse, density);
    if (view_.camera != last_camera_) last_move_ = ImGui::GetTime();
    last_camera_ = view_.camera;
    is_rough_ = ImGui::GetTime() - last_move_ < seconds_until_smooth;

    // The verdict and the source have places of their own in the window.
    View view = view_;
    view.show_title = view.show_source = view.transparent = false;
    view.show_legend = view.show_axes = true;
    view.show_launch = !picture->diagram || picture->plan().program || picture->plan().launches.size() > 1;
    const bool is_pointing =
        ImGui::IsItemHovered() && !ImGui::IsMouseDragging(0) && !ImGui::IsMouseDown(1) && !ImGui::IsMouseDown(2);
    const std::optional<render::Spot> pointed = pointed_in(*picture, is_pointing ? std::optional(mouse) : std::nullopt);
    try {
        const u32 texture =
            renderer_.draw(picture, view,
                           {.size = {static_cast<int>(size.x * density), static_cast<int>(size.y * density)},
                            .scale = (picture->diagram ? scale_for_a_diagram(size) : look().scale) * density,
                            .samples = renderer_.shows_a_volume() ? 2 : 1,
                            .is_moving = is_rough_,
                            .marked = marked_in(*picture, focus_.cell()),
                            .is_live = true,
                            .pointed = pointed || !picture->diagram ? pointed : focus_.held_in(*picture->diagram)});
        const bool is_stale = is_main && run_.refusal();
        if (texture != 0)
            canvas.AddImage(texture, corner, {corner.x + size.x, corner.y + size.y}, {0, 0}, {1, 1},
                            packed({1, 1, 1, 1}, is_stale ? 0.4F : 1));
        if (is_main) fly();
        if (is_main && picture->diagram && run_.is_current()) focus_.lit_lines = renderer_.light()->lines;
        if (!is_pointing) return;
        const bool is_clicked = is_main && ImGui::IsItemDeactivated() && ImGui::IsMouseReleased(0) &&
                                io.MouseDragMaxDistanceSqr[0] < io.MouseDragThreshold * io.MouseDragThreshold &&
                                picture->outcome.plan == run_.shown_outcome()->plan;
        const std::optional<render::Pick> pick = renderer_.pick(mouse);
        if (pick) describe(*picture, *pick);
        if (pick && !pick->thread && is_main && run_.is_current() && run_.shows(view_))
            light_the_lines_of(*picture, pick->cell);
        if (pointed) describe(*picture->diagram, *pointed);
        if (is_clicked && pointed)
            focus_.choose(*pointed);
        else if (is_clicked)
            take_click(*picture, pick);
    } catch (const Refusal& refusal) {
        failed_ = picture;
        problem_ = capitalised(refusal.what());
    }
}

void PicturePane::light_the_lines_of(const render::Picture& picture, s64 cell) {
    if (picture.shown->at(cell).count == 0) return;
    const CellQuery query{*picture.subject.array, cell, focus_.shared_block()};
    const CellHistory* const history =
        pointed_cell_.get({run_.shown_serial(), query.array, cell, query.shared_block},
                          [plan = picture.outcome.plan, record = picture.outcome.record, query](Progress& progress) {
                              return inspect_cell(*plan, *record, query, progress);
                          });
    if (history == nullptr) return;
    for (const CellAccess& access : picture.subject.reads ? history->reads : history->writes)
        focus_.lit_lines.insert(access.line);
}

void PicturePane::steer(render::Point mouse, float density) {
    const ImGuiIO& io = ImGui::GetIO();
    if (renderer_.fitted().empty()) return;
    if (ImGui::IsItemHovered() && io.MouseWheel != 0) {
        view_.camera = render::zoomed(view_.camera, renderer_.fitted(), mouse, std::pow(1.25, io.MouseWheel));
        if (renderer_.plate() != nullptr && view_.camera.zoom > most_diagram_zoom) view_.camera = last_camera_;
        flight_.reset();
    }
    if (!ImGui::IsItemActive() ||
        !(ImGui::IsMouseDragging(0) || ImGui::IsMouseDragging(1) || ImGui::IsMouseDragging(2)))
        return;
    const render::Point drag{io.MouseDelta.x, io.MouseDelta.y};
    const bool orbits = renderer_.shows_a_volume() && ImGui::IsMouseDown(0) && !io.KeyShift;
    view_.camera = orbits ? render::orbited(view_.camera, drag * (1 / look().scale))
                          : render::panned(view_.camera, renderer_.fitted(), drag * density);
    flight_.reset();
}

void PicturePane::fly() {
    if (focus_.cell() && run_.shows(view_) && !renderer_.is_lagging() && focus_.take_flight() &&
        renderer_.plate() == nullptr) {
        const View there = renderer_.going_to(focus_.cell()->cell);
        view_.cuts = there.cuts;
        view_.frame = there.frame;
        flight_ = {view_.camera, there.camera, ImGui::GetTime()};
    }
    if (!flight_) return;
    const double share = (ImGui::GetTime() - flight_->start) / flight_seconds;
    view_.camera = share < 1 ? render::between(flight_->from, flight_->to, share) : flight_->to;
    if (share >= 1) flight_.reset();
}

} // namespace threadmap::window
