// What stands under a diagram and changes with its light: a sentence, and the legend.
#pragma once

#include "draw/plates/plate.hpp"

namespace threadmap::render {

/// For the diagram's own light and, with `is_live`, enough for one that follows the pointer.
double explanation_height(const Plate& plate, double width, bool is_live);
/// In Plate::footer.
void add_explanation(Drawing& drawing, const Plate& plate, const Light& light);

} // namespace threadmap::render
