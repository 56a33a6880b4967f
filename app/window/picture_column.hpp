// The middle of the window: the verdict, the picture with its controls, a program's timeline, and a second picture to
// compare with.
#pragma once

#include "judge/diagnose/compare.hpp"
#include "panels/output_panel.hpp"
#include "panels/picture_pane.hpp"
#include "panels/timeline_bar.hpp"
#include "window/desk.hpp"

namespace threadmap::window {

class PictureColumn {
public:
    explicit PictureColumn(Desk& desk)
        : desk_(desk), main_(desk.view(), desk.focus, desk.run, *desk.mailbox), timeline_(desk.run, desk.focus),
          comparison_(*desk.mailbox) {}

    void draw();
    const PicturePane& pane() const { return main_; }
    bool is_animating() const { return main_.is_animating() || (other_ && other_->is_animating()); }

private:
    /// A picture with the cells that differ marked, kept so that it is not drawn anew each frame.
    struct Marked {
        render::PicturePtr plain;
        std::pair<u64, u64> serials;
        render::PicturePtr marked;
    };
    void draw_heading();
    void draw_lecture_bar();
    void draw_in_place_of_a_picture(ImVec2 size);
    void draw_side_by_side(ImVec2 size, const Comparison* comparison);

    Desk& desk_;
    PicturePane main_;
    std::optional<PicturePane> other_;
    TimelineBar timeline_;
    OutputPanel output_;
    workspace::Query<std::tuple<u64, u64, bool, bool>, Comparison> comparison_;
    std::array<Marked, 2> marked_;
    float bars_height_ = 0;
};

} // namespace threadmap::window
