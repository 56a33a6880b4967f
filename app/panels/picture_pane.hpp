// One picture, with the mouse's hold on it: orbit, pan, zoom, hover and pick.
#pragma once

#include "draw/render/renderer.hpp"
#include "judge/analysis/inspect.hpp"
#include "state/focus.hpp"

#include <imgui.h>

namespace threadmap::window {

class PicturePane {
public:
    /// `run` is the main one, which the focus refers to.
    PicturePane(View& view, Focus& focus, const workspace::LiveRun& run, workspace::Mailbox& mailbox)
        : view_(view), focus_(focus), run_(run), pointed_cell_(mailbox) {}

    /// Only the main pane's cells can be picked. All panes move the one camera.
    void draw(const render::PicturePtr& picture, ImVec2 size, bool is_main);
    const render::Renderer& renderer() const { return renderer_; }
    /// Of the picture as it was last drawn, in the window.
    ImVec2 corner() const { return corner_; }
    bool is_animating() const { return flight_.has_value() || is_rough_ || renderer_.is_lagging(); }

private:
    struct Flight {
        Camera from;
        Camera to;
        double start = 0;
    };
    void steer(render::Point mouse, float density);
    void take_click(const render::Picture& picture, const std::optional<render::Pick>& pick);
    /// In a diagram: what is under the mouse if that is here, and otherwise the source line that it is on.
    std::optional<render::Spot> pointed_in(const render::Picture& picture, std::optional<render::Point> mouse) const;
    /// A single array has no log of its accesses, so they are replayed in the background.
    void light_the_lines_of(const render::Picture& picture, s64 cell);
    void fly();

    View& view_;
    Focus& focus_;
    const workspace::LiveRun& run_;
    workspace::Query<std::tuple<u64, u32, s64, u64>, CellHistory> pointed_cell_;
    render::Renderer renderer_;
    std::optional<Flight> flight_;
    ImVec2 corner_;
    Camera last_camera_;
    double last_move_ = -1;
    bool is_rough_ = false;
    render::PicturePtr failed_;
    std::string problem_;
};

} // namespace threadmap::window
