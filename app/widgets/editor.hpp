// A text field for code. Dear ImGui does the editing with clear text, and this paints the colours, the line
// numbers and the marks over it.
#pragma once

#include "base/diagnostic.hpp"

#include <imgui.h>

#include <string>
#include <vector>

namespace threadmap::window {

struct LineMark {
    int line = 0;
    ImVec4 color;
    std::string help;
    int column = 0; ///< if not 0, the word there is underlined
};

struct EditorEvents {
    bool changed = false;
    int pointed_line = 0; ///< not while the text is being edited
    int clicked_line = 0; ///< on its number or, if the text is read-only, anywhere
};

/// Fills the room that is left. Scrolls to `line_to_show` unless it is 0. The type shrinks as far as `least_scale` of
/// its size before a line wraps.
EditorEvents draw_editor(std::string& text, bool is_read_only, const std::vector<LineMark>& marks, int line_to_show,
                         float least_scale);

} // namespace threadmap::window
