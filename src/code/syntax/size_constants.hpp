// The sizes that a whole program sets in its text.
#pragma once

#include "code/syntax/syntax.hpp"

namespace threadmap {

bool names_a_block_size(std::string_view name);

/// A macro or a variable that a program sets to an integer constant and that may be a size.
struct SizeConstant {
    std::string name;
    s64 value = 0;
    int line = 0;
    TextEdit place;       ///< the initialiser; give it a replacement to change the size
    std::string function; ///< that it is local to; empty for a macro, or at file scope
    bool sizes_an_allocation = false;

    /// By its name. Kernels rely on such a size, so it is not varied as the problem's are.
    bool sizes_a_block() const { return names_a_block_size(name); }
    bool is_worth_shrinking() const { return value > 256 && !sizes_a_block(); }
};

std::vector<SizeConstant> size_constants(const Syntax& syntax);
/// A sentence that names the largest of them, and a space; empty if all are small.
std::string way_to_shrink(const Syntax& syntax);

/// The first value of a macro, or of an integer variable of the host, be that a constant or not.
std::optional<TextEdit> initialiser_of(const Syntax& syntax, std::string_view name);
/// Likewise, of what the first launch with such a parameter passes for it: a name, or "#2". With that thing's name.
std::optional<std::pair<std::string, TextEdit>> initialiser_passed_for(const Syntax& syntax,
                                                                       std::string_view parameter);

/// Whether a name reaches the size of an allocation or of a launch.
bool sizes_anything(const Syntax& syntax, const std::string& name);

} // namespace threadmap
