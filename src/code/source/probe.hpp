// A probe makes a kernel that only prints its index write to an array as well.
#pragma once

#include "code/source/outline.hpp"
#include "code/source/source.hpp"

namespace threadmap {

/// The prelude declares it; users know it as "probe".
constexpr std::string_view probe_symbol = "threadmap_probe";

/// The insertions for "LINE:EXPR", or for "LINE.N:EXPR" at the line's Nth statement. They add no lines.
std::vector<TextEdit> probe_edits(const Source& source, const Outline& outline, std::string_view probe);

/// "LINE.N", for the statement that starts at this line and byte of a text.
std::string place_of_statement(const std::string& text, int line, std::size_t offset);

} // namespace threadmap
