// Saves a figure, with a preview. It goes through the same calls as `threadmap render`.
#pragma once

#include "base/file_draft.hpp"
#include "draw/figures/figure.hpp"
#include "state/background.hpp"
#include "state/file_chooser.hpp"
#include "work/workspace/live_run.hpp"

namespace threadmap::window {

class ExportSheet {
public:
    using CopyPng = std::function<void(const std::string&)>;

    /// The figure's title and parts are kept in the scene's view.
    ExportSheet(bool& is_open, Scene& scene, const workspace::LiveRun& run, const Background& background,
                const CopyPng& copy_png, FileChooser& chooser, Notices& notices)
        : is_open_(is_open), scene_(scene), view_(scene.view), run_(run), background_(background), copy_png_(copy_png),
          chooser_(chooser), notices_(notices), handout_(background.mailbox) {}

    /// `file_stem` is offered as the file's name.
    void draw(const std::string& file_stem);
    bool is_busy() const { return making_ != nullptr || handout_.progress() != nullptr; }

private:
    enum class Kind : u8 { Png, Svg, Pdf, Gif, Html }; ///< the first are render::Format's
    struct FigureInProgress {
        std::string path; ///< empty for the clipboard
        Progress progress;
        std::optional<render::Figure> figure;
        std::optional<FileDraft> file;
    };
    View figure_view() const;
    render::Size size() const { return {static_cast<int>(width_), static_cast<int>(height_)}; }
    void draw_options(const std::string& file_stem);
    void draw_preview();
    void draw_parts();
    void make_handout(const std::string& path, bool is_a_page);
    void save(const std::string& path);
    void make_a_step();
    void deliver();

    bool& is_open_;
    const Scene& scene_;
    View& view_;
    const workspace::LiveRun& run_;
    Background background_;
    const CopyPng& copy_png_;
    FileChooser& chooser_;
    Notices& notices_;
    Kind kind_ = Kind::Png;
    bool has_all_steps_ = true;
    render::Motion motion_ = render::Motion::Playback;
    std::optional<Theme> theme_;
    s64 width_ = render::default_figure_width;
    s64 height_ = 0;
    std::optional<render::Renderer> preview_;
    std::unique_ptr<FigureInProgress> making_;
    workspace::TaskThread handout_;
};

} // namespace threadmap::window
