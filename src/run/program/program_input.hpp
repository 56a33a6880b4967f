// What a program takes from outside. One that goes wrong for want of it has no fault.
#pragma once

#include "code/syntax/syntax.hpp"

namespace threadmap {

bool reads_standard_input(const Syntax& syntax);

/// Where a number or a text is read that has no other value, and that a launch or an allocation depends on. Null if
/// there is none.
const Node* size_from_standard_input(const Syntax& syntax);

bool uses_arguments_on(const Syntax& syntax, int line);
bool divides_by_an_argument_on(const Syntax& syntax, int line);

} // namespace threadmap
