// What to show of a run when the view leaves it open, so that the first picture makes its point. It goes by the record
// and the findings, with no replay.
#pragma once

#include "draw/panes/picture.hpp"

namespace threadmap::render {

/// With Auto resolved; unset for one array alone. Layout::Array stands for several side by side.
std::optional<Layout> diagram_layout(const Outcome& outcome, const View& view);

/// Whether View::array asks for more than one pane.
bool names_several(const Plan& plan, const View& view);

/// The first error that has a cell to show; of those in its array, one that has threads too.
const Finding* fault_to_draw(const Outcome& outcome);

/// Whether its threads stand in one row.
bool is_flat(const Launch& launch);
/// How many of its axes have more than one index.
int rank_of(const Array& array);

/// The view's threads if it has any, and otherwise a block that shows the fault, the guard or the pattern.
Selection focus_of(const Outcome& outcome, const View& view, Layout layout);

} // namespace threadmap::render
