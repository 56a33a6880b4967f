// The whole interface, a frame at a time. It needs an ImGui context and an OpenGL context, but no real window.
#pragma once

#include "panels/export_sheet.hpp"
#include "panels/gallery.hpp"
#include "panels/launch_panel.hpp"
#include "panels/source_panel.hpp"
#include "window/picture_column.hpp"
#include "window/side_column.hpp"

namespace threadmap::window {

class Application {
public:
    Application(const Start& start, Platform platform, workspace::StoredState state);

    /// From ImGui::NewFrame to ImGui::Render.
    void draw_frame(float monitor_scale);
    /// Whether the next frame will differ even with no input.
    bool is_animating() const;
    bool is_checking_a_task() const { return side_.is_checking_a_task(); }
    Desk& desk() { return desk_; }
    const PicturePane& picture_pane() const { return pictures_.pane(); }

private:
    void draw_columns();
    void draw_code_column();
    void draw_controls();
    void draw_sheets();

    Desk desk_;
    LaunchPanel launch_;
    SourcePanel source_;
    PictureColumn pictures_;
    SideColumn side_;
    Gallery gallery_;
    ExportSheet export_;
    float left_share_ = 0.27F;
    float right_share_ = 0.21F;
    double last_typed_ = 0;
};

} // namespace threadmap::window
