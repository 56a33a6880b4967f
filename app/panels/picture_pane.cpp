#include "panels/picture_pane.hpp"

#include "draw/panes/camera.hpp"
#include "judge/analysis/values.hpp"
#include "widgets/widgets.hpp"

#include "draw/panes/host_contents.hpp"
#include <fmt/format.h>

namespace threadmap::window {
namespace {

constexpr double flight_seconds = 0.45;
constexpr double seconds_until_smooth = 0.15;

std::string thread_line(const Plan& plan, ThreadId thread) {
    const ThreadPlace place = plan.place_of(thread);
    std::string line =
        fmt::format("blockIdx {}  threadIdx {}", to_string(place.block_index), to_string(place.thread_index));
    if (plan.launches.size() > 1) line += fmt::format("  launch {}", place.launch);
    if (plan.program && plan.program->devices > 1)
        line += fmt::format("  device {}", plan.launches[place.launch].device);
    return line;
}

void describe_cell(const render::Picture& picture, s64 index) {
    const Array& array = picture.array();
    const bool is_inside = index >= 0 && static_cast<u64>(index) < array.cells();
    const Cell cell = picture.shown->at(index);
    const char* const access = picture.subject.reads ? "read" : "write";
    ImGui::TextUnformatted(cell_text(array, index).c_str());
    ImGui::SameLine();
    ImGui::TextDisabled(" offset %lld", static_cast<long long>(index));
    if (!is_inside) ImGui::TextColored(look().fault, "Out of bounds");
    std::string counts =
        cell.count == 0 ? (picture.subject.reads ? "Never read" : "Never written") : counted(cell.count, access);
    const bool is_filled = render::overlaps(picture.filled, index, index);
    if (cell.count == 0 && picture.subject.contents) counts = is_filled ? "Set by no thread" : "Not set";
    if (cell.has_several_threads())
        counts += cell.count == 2 ? ", by two threads" : "; the lowest and the highest thread";
    ImGui::TextDisabled("%s", counts.c_str());
    if (cell.count > 0) ImGui::TextUnformatted(thread_line(picture.plan(), cell.lowest).c_str());
    if (cell.has_several_threads()) ImGui::TextUnformatted(thread_line(picture.plan(), cell.highest).c_str());
    if (is_inside && picture.contents && (cell.count > 0 || is_filled || !picture.subject.contents))
        ImGui::TextDisabled("Holds %s",
                            to_string(array.field_of(index).type, value_of(array, *picture.contents, index)).c_str());
    if (const std::optional<Origin> origin = picture.origins ? picture.origins->at(index) : std::nullopt)
        ImGui::TextDisabled("Copied from %s", cell_text(picture.plan().arrays[origin->array], origin->cell).c_str());
}

void describe(const render::Picture& picture, const render::Pick& pick) {
    ImGui::BeginTooltip();
    if (pick.thread) {
        const ThreadPlace place = picture.plan().place_of(*pick.thread);
        constexpr std::array states{"not replayed", "idle", "working", "out of bounds"};
        ImGui::TextUnformatted(thread_line(picture.plan(), *pick.thread).c_str());
        ImGui::TextDisabled("Warp %u, lane %u: %s", place.warp(), place.lane(),
                            states[static_cast<int>(picture.threads->at(place.block, place.thread))]);
    } else {
        describe_cell(picture, pick.cell);
    }
    ImGui::EndTooltip();
}

/// The picked cell or, in the view of the launch, the thread that wrote it.
std::optional<s64> marked_in(const render::Picture& picture, const std::optional<PickedCell>& picked) {
    const Plan& plan = picture.plan();
    const std::optional<u32> array = picked ? plan.find_array(picked->array) : std::nullopt;
    if (!array) return std::nullopt;
    if (!picture.subject.launch) return array == picture.subject.array ? std::optional(picked->cell) : std::nullopt;
    const Cell cell = picture.outcome.record->arrays[*array].writes->at(picked->cell);
    if (cell.count == 0 || plan.place_of(cell.lowest).launch != *picture.subject.launch) return std::nullopt;
    return cell.lowest - plan.launches[*picture.subject.launch].first_thread;
}

} // namespace

void PicturePane::take_click(const render::Picture& picture, const std::optional<render::Pick>& pick) {
    focus_.let_go_of_cell();
    focus_.let_go_of_threads();
    if (!pick || picture.outcome.plan != run_.shown_outcome()->plan) return;
    if (pick->thread)
        focus_.select_thread(*pick->thread);
    else
        focus_.pick({picture.array().name, pick->cell});
}

void PicturePane::draw(const render::PicturePtr& picture, ImVec2 size, bool is_main) {
    size = {std::max(std::floor(size.x), 16.0F), std::max(std::floor(size.y), 16.0F)};
    const ImVec2 corner = ImGui::GetCursorScreenPos();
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
    view.show_legend = view.show_axes = view.show_launch = true;
    try {
        const u32 texture =
            renderer_.draw(picture, view,
                           {.size = {static_cast<int>(size.x * density), static_cast<int>(size.y * density)},
                            .scale = look().scale * density,
                            .samples = renderer_.shows_a_volume() ? 2 : 1,
                            .is_moving = is_rough_,
                            .marked = marked_in(*picture, focus_.cell()),
                            .may_lag = true});
        const bool is_stale = is_main && run_.refusal();
        if (texture != 0)
            canvas.AddImage(texture, corner, {corner.x + size.x, corner.y + size.y}, {0, 0}, {1, 1},
                            packed({1, 1, 1, 1}, is_stale ? 0.4F : 1));
        if (is_main) fly();
        if (!ImGui::IsItemHovered() || ImGui::IsMouseDragging(0) || ImGui::IsMouseDown(1) || ImGui::IsMouseDown(2))
            return;
        const std::optional<render::Pick> pick = renderer_.pick(mouse);
        if (pick) describe(*picture, *pick);
        if (is_main && ImGui::IsItemDeactivated() && ImGui::IsMouseReleased(0) &&
            io.MouseDragMaxDistanceSqr[0] < io.MouseDragThreshold * io.MouseDragThreshold)
            take_click(*picture, pick);
    } catch (const Refusal& refusal) {
        failed_ = picture;
        problem_ = capitalised(refusal.what());
    }
}

void PicturePane::steer(render::Point mouse, float density) {
    const ImGuiIO& io = ImGui::GetIO();
    if (renderer_.fitted().empty()) return;
    if (ImGui::IsItemHovered() && io.MouseWheel != 0) {
        view_.camera = render::zoomed(view_.camera, renderer_.fitted(), mouse, std::pow(1.25, io.MouseWheel));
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
    if (focus_.cell() && run_.shows(view_) && !renderer_.is_lagging() && focus_.take_flight()) {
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
