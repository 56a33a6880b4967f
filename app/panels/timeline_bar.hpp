// A program's allocations, copies, launches and frees from left to right, with a lane for each device. A click on a
// step shows the arrays as they then were.
#pragma once

#include "state/focus.hpp"

namespace threadmap::window {

class TimelineBar {
public:
    TimelineBar(const workspace::LiveRun& run, Focus& focus) : run_(run), focus_(focus) {}

    /// Draws nothing unless the run is that of a program with steps.
    void draw();

private:
    struct Tile {
        std::size_t first = 0; ///< of its steps, which are those of a loop if there are several
        std::size_t end = 0;
        std::string text;
        float left = 0;
        float right = 0;
    };
    void draw_header(const Plan& plan);
    /// Gives up the names of the lesser steps if that makes all fit.
    void lay_out(const Plan& plan, float room);
    void draw_lanes(const Outcome& outcome, float lane_height);
    void follow_step();

    const workspace::LiveRun& run_;
    Focus& focus_;
    std::vector<Tile> tiles_;
    std::tuple<u64, float, float> laid_out_for_; ///< the run's serial, the room and the scale
    std::optional<std::size_t> followed_step_;
};

} // namespace threadmap::window
