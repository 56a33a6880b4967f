// Plays or steps through a run as its cells fill, or through one block. The step is kept in the view, and the picture
// follows it.
#pragma once

#include "work/workspace/live_run.hpp"

namespace threadmap::window {

/// Those of PlayBy, and then those of StepBy.
enum class Pace : u8 { Launch, Block, Warp, Barrier, BarrierOfOneBlock, LineOfOneBlock };

class Player {
public:
    Player(View& view, const workspace::LiveRun& run) : view_(view), run_(run) {}

    bool is_playing() const { return is_playing_; }
    /// How many steps have run; negative while the finished run is shown.
    s64 step() const { return std::max(view_.play_step, view_.block_step); }
    /// 0 until they have been counted.
    s64 steps() const;
    /// Before it starts, what suits the picture.
    Pace pace() const;

    void toggle();
    void pause() { is_playing_ = false; }
    void go_to(s64 step);
    void move(s64 by) { go_to(std::min(step(), steps()) + by); }
    void set_pace(Pace pace);
    /// Shows the finished run.
    void stop() { view_.play_step = view_.block_step = -1; }
    /// Once a frame.
    void advance(double seconds);

private:
    void set_step(s64 step);
    View& view_;
    const workspace::LiveRun& run_;
    bool is_playing_ = false;
    double steps_owed_ = 0;
};

} // namespace threadmap::window
