// The panes of a diagram whose focus, arrays and touches are known.
#pragma once

#include "draw/diagrams/diagram.hpp"

namespace threadmap::render {

/// Sets Diagram::main, the panes, and what tells how to arrange them.
void make_panes(Diagram& diagram, bool with_threads, Progress& progress);

} // namespace threadmap::render
