// Tooltips for what the pointer is on in a picture.
#pragma once

#include "draw/render/renderer.hpp"

namespace threadmap::window {

void describe(const render::Picture& picture, const render::Pick& pick);
void describe(const render::Diagram& diagram, const render::Spot& spot);

} // namespace threadmap::window
