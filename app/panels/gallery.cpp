#include "panels/gallery.hpp"

#include "widgets/widgets.hpp"

namespace threadmap::window {

void Gallery::start() {
    thumbnails_.resize(lessons().size());
    task_.start(
        [this](Progress& progress, const workspace::TaskThread::Post& post) {
            for (std::size_t i = 0; i < lessons().size(); ++i) {
                const Scene& scene = lessons()[i].scene;
                try {
                    const Outcome outcome =
                        runner_.run(job_of(scene),
                                    {.backend = BackendChoice::Cpu,
                                     .depth = scene.view.layout == Layout::Auto ? Depth::Full : Depth::Errors},
                                    progress);
                    post([this, i, picture = render::gather_with_diagram(outcome, scene.view, runner_, progress)] {
                        thumbnails_[i].picture = picture;
                    });
                } catch (const Refusal&) {
                    if (scene.formula || !scene.job.launch.grid.empty()) throw; // a program needs `threadmap setup`
                }
            }
        },
        [this](const Refusal& refusal) { notices_.warn(refusal); });
}

bool Gallery::draw_card(std::size_t index, float width, bool is_current, bool is_done, Theme theme) {
    const Lesson& lesson = lessons()[index];
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const float height = std::floor(width * 0.56F);
    const bool is_clicked = ImGui::InvisibleButton(
        lesson.name.c_str(), {width, height + ImGui::GetFrameHeight() + scaled(4)}, ImGuiButtonFlags_EnableNav);
    const bool is_lit = ImGui::IsItemHovered() || is_current;
    tip(lesson.scene.lesson.text);
    if (!ImGui::IsItemVisible()) return is_clicked;
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    const ImVec2 far_corner{corner.x + width, corner.y + height};
    canvas.AddRectFilled(corner, far_corner, packed(look().canvas), scaled(5));
    if (Thumbnail& thumbnail = thumbnails_[index]; thumbnail.picture) {
        View view = lesson.scene.view;
        view.theme = theme;
        view.labels = CellLabel::None;
        view.show_title = view.show_legend = view.show_axes = view.show_launch = view.show_source = false;
        if (!thumbnail.renderer) thumbnail.renderer = std::make_unique<render::Renderer>();
        const float density = ImGui::GetIO().DisplayFramebufferScale.x;
        const u32 texture =
            thumbnail.renderer->draw(thumbnail.picture, view,
                                     {.size = {static_cast<int>(width * density), static_cast<int>(height * density)},
                                      .scale = (thumbnail.picture->diagram ? 0.25 : 0.5) * look().scale * density});
        canvas.AddImageRounded(texture, corner, far_corner, {0, 0}, {1, 1}, IM_COL32_WHITE, scaled(5));
    }
    if (is_lit) canvas.AddRect(corner, far_corner, packed(look().accent), scaled(5), scaled(2));
    canvas.AddText(
        {corner.x + scaled(2), far_corner.y + scaled(5)}, packed(is_done ? look().good : look().text),
        shortened((is_done ? "✓" : std::to_string(index + 1)) + "  " + lesson.scene.lesson.title, width).c_str());
    return is_clicked;
}

const Lesson* Gallery::draw(bool& is_open, const std::string& current, const std::set<std::string>& done, Theme theme) {
    if (!begin_sheet("Lessons", is_open, {1180, 900})) return nullptr;
    const Lesson* chosen = nullptr;
    if (thumbnails_.empty()) start();
    ImGui::BeginChild("cards", {}, ImGuiChildFlags_None, ImGuiWindowFlags_AlwaysVerticalScrollbar);
    const float gap = scaled(12);
    const float room = ImGui::GetContentRegionAvail().x;
    const int columns = std::max(1, static_cast<int>(room / scaled(205)));
    const float width = std::max(std::floor(room / static_cast<float>(columns) - gap), 32.0F);
    for (std::size_t i = 0, column = 0; i < lessons().size(); ++i, ++column) {
        if (i == 0 || lessons()[i].scene.lesson.chapter != lessons()[i - 1].scene.lesson.chapter) {
            section(lessons()[i].scene.lesson.chapter);
            column = 0;
        }
        if (column % columns != 0) ImGui::SameLine(0, gap);
        if (!draw_card(i, width, lessons()[i].name == current, done.contains(lessons()[i].name), theme)) continue;
        chosen = &lessons()[i];
        is_open = false;
    }
    ImGui::EndChild();
    ImGui::EndPopup();
    return chosen;
}

} // namespace threadmap::window
