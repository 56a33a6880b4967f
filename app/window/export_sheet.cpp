#include "window/export_sheet.hpp"

#include "base/files.hpp"
#include "window/widgets.hpp"

#include <fmt/format.h>

namespace threadmap::window {
namespace {

constexpr std::array<Choice, 4> formats{{{"png", "PNG", "Pixels, at any size"},
                                         {"svg", "SVG", "Vectors, with text as text"},
                                         {"pdf", "PDF", "Vectors, for LaTeX and print"},
                                         {"gif", "GIF", "An animation"}}};
constexpr std::array<Choice, 3> themes{{{"", "Dark", "For a dark slide"},
                                        {"", "Light", "For a page or a light slide"},
                                        {"", "Print", "Greys and patterns only"}}};
constexpr std::array<Choice, 2> animations{
    {{"", "Playback", "The cells fill step by step"}, {"", "Orbit", "A volume turns once"}}};

} // namespace

View ExportSheet::figure_view(Desk& desk) const {
    View view = desk.view();
    view.theme = theme_.value_or(view.theme);
    if (view.title.empty()) view.title = desk.scene().lesson.title;
    return view;
}

void ExportSheet::draw(Desk& desk) {
    if (!begin_sheet("Export a figure", desk.shows_export, {1120, 640})) {
        recording_.reset();
        return;
    }
    desk.is_playing = false;
    if (!desk.run.picture()) {
        paragraph("There is no picture yet.", look().dim);
    } else {
        ImGui::BeginChild("options", {scaled(290), 0});
        draw_options(desk);
        ImGui::EndChild();
        ImGui::SameLine(0, scaled(16));
        ImGui::BeginChild("preview");
        draw_preview(desk);
        ImGui::EndChild();
    }
    ImGui::EndPopup();
    if (recording_ && !desk.attempt([&] { record_a_step(desk); })) recording_.reset();
}

void ExportSheet::draw_options(Desk& desk) {
    View& view = desk.view();
    row("Format");
    row_of("format", format_, formats);
    if (format_ == render::Format::Gif) {
        row("Shows");
        row_of("animation", motion_, animations);
    }
    row("Theme");
    if (Theme theme = theme_.value_or(view.theme); row_of("theme", theme, themes)) theme_ = theme;
    row("Width");
    number_field("##width", width_, render::smallest_figure_side, render::largest_figure_side, "%lld pixels",
                 "Text grows with the figure.");
    row("Height");
    number_field("##height", height_, 0, render::largest_figure_side, height_ == 0 ? "to suit" : "%lld pixels",
                 "0 suits it to the picture.");
    row("Title");
    text_field("##title", view.title, desk.scene().lesson.title, "The figure's heading");
    ImGui::Spacing();
    checkbox("Title and verdict", view.show_title, "Above the picture");
    checkbox("Legend", view.show_legend, "What the colours and patterns mean");
    checkbox("Axes", view.show_axes, "Their names and indices");
    checkbox("Launch line", view.show_launch, "The kernel's name, grid, block and arguments");
    checkbox("Kernel source", view.show_source, "The code, with its colours");
    checkbox("Clear background", view.transparent, "Let the slide show through");
    ImGui::Spacing();
    if (recording_) {
        ImGui::ProgressBar(static_cast<float>(recording_->progress.fraction()), {-1, 0}, "");
        if (button("Cancel", "Stop making the figure")) recording_.reset();
        return;
    }
    const std::string ending(formats[static_cast<int>(format_)].key);
    if (accent_button("Save…", "Choose where the figure goes"))
        desk.choose_file(
            {true, "Figures", ending, (desk.document.lesson.empty() ? "figure" : desk.document.lesson) + "." + ending},
            [this, &desk](const std::string& path) { save(desk, path); });
}

void ExportSheet::draw_preview(Desk& desk) {
    try {
        const View view = figure_view(desk);
        const render::Size whole = render::figure_canvas(*desk.run.picture(), view, size()).size;
        const ImVec2 room{ImGui::GetContentRegionAvail().x - 2,
                          ImGui::GetContentRegionAvail().y - ImGui::GetFrameHeightWithSpacing()};
        const float shrink =
            std::min(room.x / static_cast<float>(whole.width), room.y / static_cast<float>(whole.height));
        const float density = ImGui::GetIO().DisplayFramebufferScale.x;
        const auto side = [&](int pixels) {
            return std::max(static_cast<int>(static_cast<float>(pixels) * shrink * density),
                            render::smallest_figure_side);
        };
        const render::Canvas canvas =
            render::figure_canvas(*desk.run.picture(), view, {side(whole.width), side(whole.height)});
        if (!preview_) preview_.emplace();
        ImGui::PushStyleVar(ImGuiStyleVar_ImageBorderSize, 1);
        ImGui::ImageWithBg(
            preview_->draw(desk.run.picture(), view, canvas),
            {static_cast<float>(canvas.size.width) / density, static_cast<float>(canvas.size.height) / density}, {0, 0},
            {1, 1}, {0.5F, 0.5F, 0.5F, 1});
        ImGui::PopStyleVar();
        paragraph(fmt::format("{} × {}", whole.width, whole.height), look().dim);
    } catch (const Refusal& refusal) {
        paragraph(capitalised(refusal.diagnostics().front().message), look().warning);
    }
}

void ExportSheet::save(Desk& desk, const std::string& path) {
    if (!desk.run.picture()) return;
    auto recording = std::make_unique<Recording>();
    recording->path = path;
    recording->figure.emplace(desk.run.picture(), figure_view(desk), size(), render::format_of(path), motion_,
                              recording->progress);
    recording_ = std::move(recording);
    desk.shows_export = true;
}

void ExportSheet::record_a_step(Desk& desk) {
    if (recording_->figure->advance(recording_->progress)) return;
    write_file(recording_->path, recording_->figure->finish());
    desk.tell("Saved " + recording_->path);
    desk.shows_export = false;
    recording_.reset();
}

} // namespace threadmap::window
