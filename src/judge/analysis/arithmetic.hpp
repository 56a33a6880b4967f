// A thread's variables at one moment, and the source's index arithmetic with their values put in.
#pragma once

#include "judge/analysis/inspect.hpp"

namespace threadmap {

class Syntax;

/// The scalars in scope that have been assigned, outermost call first.
std::vector<Setting> variables_of(const Plan& plan, const cpu::WarpStep& step, u32 lane);

/// The assignments that lead to the subscript of `access`, then the subscript. `access.variables` must be set.
std::vector<Arithmetic> arithmetic_of(const Plan& plan, const Syntax& syntax, const CellAccess& access);

} // namespace threadmap
