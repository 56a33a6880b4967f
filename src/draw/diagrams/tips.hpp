// What is said of the thing that the pointer is on, in the window and on a web page.
#pragma once

#include "draw/diagrams/diagram.hpp"

namespace threadmap::render {

struct TipLine {
    enum class Tone : u8 { Plain, Dim, Fault, Code };
    std::string text;
    Tone tone = Tone::Plain;
};
using Tip = std::vector<TipLine>;

/// In the picture of a launch, `cell` is a thread's number within it.
Tip tip_for(const Picture& picture, s64 cell);
/// Empty for a source line.
Tip tip_for(const Diagram& diagram, const Spot& spot);

} // namespace threadmap::render
