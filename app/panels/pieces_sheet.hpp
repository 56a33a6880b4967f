// Asks which to open, of the pieces of CUDA in a notebook or a Python file.
#pragma once

#include "work/scene/embedded_code.hpp"

#include <optional>

namespace threadmap::window {

/// It shows while there are `pieces`, and empties them on closing. Returns the input that was chosen.
std::optional<std::string> draw_pieces_sheet(std::vector<EmbeddedCode>& pieces);

} // namespace threadmap::window
