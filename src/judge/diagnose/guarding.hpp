// Putting a test before a statement's accesses, where threads may not simply leave.
#pragma once

#include "judge/diagnose/suspect.hpp"

namespace threadmap {

/// Whether it declares variables, or stores what it reads in a shared array that nothing strays from.
bool is_a_fill(const Suspect& suspect, const Node& statement);
/// A literal 0 of any type, in parentheses and casts or not.
bool is_zero(const Suspect& suspect, const Node& value);
/// What a thread with no data should bring to the function's sums, maxima or minima.
std::string neutral_value(const Suspect& suspect, const Node& filled);
/// A fill gets the neutral value, and any other statement is skipped.
std::vector<TextEdit> guarding(const Suspect& suspect, const Node& statement, const std::string& condition);
/// Whether it is, or leads to, a barrier or a shuffle.
bool waits_for_others(const Node& node);

} // namespace threadmap
