// Words above or below a diagram, each joined to its spot by a line.
#pragma once

#include "draw/plates/sketch.hpp"

namespace threadmap::render {

/// The rows that they take on each side.
struct CalloutRoom {
    std::vector<bool> is_above; ///< for each of Diagram::callouts
    double above = 0;
    double below = 0;
};

/// From a trial layout that left none.
CalloutRoom room_for_callouts(const Plate& trial);
void add_callouts(Sketch& sketch, const CalloutRoom& room);

} // namespace threadmap::render
