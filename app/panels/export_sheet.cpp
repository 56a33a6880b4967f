#include "panels/export_sheet.hpp"

#include "base/files.hpp"
#include "widgets/widgets.hpp"
#include "work/handout/slides.hpp"
#include "work/handout/web_page.hpp"

#include <fmt/format.h>

namespace threadmap::window {
namespace {

constexpr std::array<Choice, 5> formats{{{"png", "PNG", "Pixels, at any size"},
                                         {"svg", "SVG", "Vectors, with text as text"},
                                         {"pdf", "PDF", "Vectors, for LaTeX and print"},
                                         {"gif", "GIF", "An animation"},
                                         {"html", "HTML", "A live page for any browser"}}};
constexpr std::array<Choice, 3> themes{{{"", "Dark", "For a dark slide"},
                                        {"", "Light", "For a page or a light slide"},
                                        {"", "Print", "Greys and patterns only"}}};
constexpr std::array<Choice, 2> animations{
    {{"", "Playback", "The cells fill step by step"}, {"", "Orbit", "A volume turns once"}}};

} // namespace

View ExportSheet::figure_view() const {
    View view = view_;
    view.theme = theme_.value_or(view.theme);
    if (view.title.empty()) view.title = scene_.lesson.title;
    return view;
}

void ExportSheet::draw(const std::string& file_stem) {
    if (!begin_sheet("Export a figure", is_open_, {1120, 640})) {
        making_.reset();
        handout_.cancel();
        return;
    }
    if (!run_.picture()) {
        paragraph("There is no picture yet.", look().dim);
    } else {
        ImGui::BeginChild("options", {scaled(310), 0});
        draw_options(file_stem);
        ImGui::EndChild();
        ImGui::SameLine(0, scaled(16));
        ImGui::BeginChild("preview");
        draw_preview();
        ImGui::EndChild();
    }
    ImGui::EndPopup();
    if (making_ && !notices_.attempt([&] { make_a_step(); })) making_.reset();
}

void ExportSheet::draw_parts() {
    row("Width");
    number_field("##width", width_, render::smallest_figure_side, render::largest_figure_side, "%lld pixels",
                 "Text grows with the figure.");
    row("Height");
    number_field("##height", height_, 0, render::largest_figure_side, height_ == 0 ? "to suit" : "%lld pixels",
                 "0 suits it to the picture.");
    row("Title");
    text_field("##title", view_.title, scene_.lesson.title, "The figure's heading");
    ImGui::Spacing();
    checkbox("Title and verdict", view_.show_title, "Above the picture");
    checkbox("Legend", view_.show_legend, "What the colours and patterns mean");
    checkbox("Axes", view_.show_axes, "Their names and indices");
    checkbox("Launch line", view_.show_launch, "The kernel's name, grid, block and arguments");
    checkbox("Kernel source", view_.show_source, "The code, with its colours");
    checkbox("Clear background", view_.transparent, "Let the slide show through");
}

void ExportSheet::draw_options(const std::string& file_stem) {
    row_of("format", kind_, formats);
    if (kind_ == Kind::Gif) {
        row("Shows");
        row_of("animation", motion_, animations);
    }
    row("Theme");
    if (Theme theme = theme_.value_or(view_.theme); row_of("theme", theme, themes)) theme_ = theme;
    const bool has_steps = !scene_.course.steps.empty();
    if (kind_ == Kind::Pdf && has_steps)
        checkbox("A slide for each step", has_all_steps_, "The whole lecture, in place of this picture");
    if (kind_ == Kind::Html)
        paragraph(has_steps ? "One file with every step of the lecture, which opens in any browser, offline."
                            : "One file that opens in any browser, offline. Its picture can be pointed at, turned and "
                              "stepped through.",
                  look().dim);
    else if (kind_ != Kind::Pdf || !has_steps || !has_all_steps_)
        draw_parts();
    ImGui::Spacing();
    if (const Progress* const progress = making_ ? &making_->progress : handout_.progress()) {
        ImGui::ProgressBar(static_cast<float>(progress->fraction()), {-1, 0}, "");
        if (!button("Cancel", "Stop making the figure")) return;
        making_.reset();
        return handout_.cancel();
    }
    const std::string ending(formats[static_cast<int>(kind_)].key);
    if (accent_button("Save…", "Choose where the figure goes"))
        chooser_.choose({true, "Figures", ending, file_stem + "." + ending},
                        [this](const std::string& path) { save(path); });
    if (kind_ != Kind::Png && kind_ != Kind::Svg) return;
    ImGui::SameLine();
    if (button("Copy", "Put it on the clipboard")) notices_.attempt([&] { save(""); });
}

void ExportSheet::draw_preview() {
    try {
        const View view = figure_view();
        const render::Size whole = render::figure_canvas(*run_.picture(), view, size()).size;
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
            render::figure_canvas(*run_.picture(), view, {side(whole.width), side(whole.height)});
        if (!preview_) preview_.emplace();
        ImGui::PushStyleVar(ImGuiStyleVar_ImageBorderSize, 1);
        ImGui::ImageWithBg(
            preview_->draw(run_.picture(), view, canvas),
            {static_cast<float>(canvas.size.width) / density, static_cast<float>(canvas.size.height) / density}, {0, 0},
            {1, 1}, {0.5F, 0.5F, 0.5F, 1});
        ImGui::PopStyleVar();
        paragraph(fmt::format("{} × {}", whole.width, whole.height), look().dim);
    } catch (const Refusal& refusal) {
        paragraph(capitalised(refusal.diagnostics().front().message), look().warning);
    }
}

void ExportSheet::make_handout(const std::string& path, bool is_a_page) {
    require_writable(path);
    Scene scene = scene_;
    scene.view.theme = theme_.value_or(view_.theme);
    scene.view = render::known_part_of(run_.picture()->plan(), scene.view);
    RunOptions options = run_.options;
    options.backend = background_.backend;
    options.guess = true;
    const auto write = [this, path](const std::function<std::string()>& bytes) {
        if (!notices_.attempt([&] { write_file(path, bytes()); })) return;
        notices_.tell("Saved " + path);
        is_open_ = false;
    };
    handout_.start(
        [&runner = background_.runner, scene, options, write, is_a_page](Progress& progress,
                                                                         const workspace::TaskThread::Post& post) {
            if (is_a_page)
                return post([write, page = handout::web_page(scene, runner, options, progress)] {
                    write([&] { return page; });
                });
            // Only the window's thread can draw.
            post([write, slides = handout::slides_of(scene, runner, options, progress)] {
                write([&] { return handout::to_pdf(slides); });
            });
        },
        [this](const Refusal& refusal) { notices_.warn(refusal); });
    is_open_ = true;
}

void ExportSheet::save(const std::string& path) {
    if (!run_.picture()) return;
    const bool is_a_page = has_ending(path, ".html") || has_ending(path, ".htm");
    if (is_a_page || (has_ending(path, ".pdf") && has_all_steps_ && !scene_.course.steps.empty()))
        return make_handout(path, is_a_page);
    auto making = std::make_unique<FigureInProgress>();
    making->path = path;
    making->figure.emplace(run_.picture(), figure_view(), size(),
                           path.empty() ? static_cast<render::Format>(kind_) : render::format_of(path), motion_,
                           background_.runner, making->progress);
    if (!path.empty()) making->file.emplace(path);
    making_ = std::move(making);
    is_open_ = true;
}

void ExportSheet::deliver() {
    if (making_->file) {
        making_->file->finish();
        return notices_.tell("Saved " + making_->path);
    }
    const std::string bytes = making_->figure->take_bytes();
    bytes.starts_with('<') ? ImGui::SetClipboardText(bytes.c_str()) : copy_png_(bytes);
    notices_.tell("Copied.");
}

void ExportSheet::make_a_step() {
    const bool has_more = making_->figure->advance(making_->progress);
    if (making_->file) making_->file->append(making_->figure->take_bytes());
    if (has_more) return;
    deliver();
    is_open_ = false;
    making_.reset();
}

} // namespace threadmap::window
