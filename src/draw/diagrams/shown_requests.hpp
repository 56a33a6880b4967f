// Which of a warp's requests the sectors and banks layouts draw.
#pragma once

#include "draw/diagrams/diagram.hpp"

namespace threadmap::render {

/// Those of the view's line and arrays, if it names any. Of many, the most wasteful are kept, in program order.
std::vector<RequestShown> requests_to_show(const Diagram& diagram, Runner& runner, Progress& progress);

} // namespace threadmap::render
