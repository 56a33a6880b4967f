// Where a value comes from: through variables, parameters and results, whatever the order of the statements.
#pragma once

#include "code/syntax/node.hpp"

namespace threadmap {

/// The variable that an assignment, ++ or -- changes, in whole or in a member; null for any other node.
const Node* variable_set_by(const Node& node);
/// The assignments, ++ and -- that change it.
Nodes changes_of(const Node& variable);
/// The last of those in the text before a node, or else the variable itself. Its second child is the value.
const Node& last_change_of(const Node& variable, const Node& before);
/// The calls and launches of a function, each as its Call.
Nodes calls_of(const Node& function);
/// Its initial value, what is assigned to it, and what is passed for it in a call that is no launch.
Nodes values_of(const Node& variable);
/// What a variable holds where this Name uses it: the last value that the text gives it before. Nothing if there is
/// none.
const Node& value_at(const Node& use);
/// The expression itself, without parentheses and casts, or the only value of the variable that it names, and so on.
const Node& resolved(const Node& expression);
/// Whether it resolves to the .x of "threadIdx", or of one of the three others.
bool is_along_x(const Node& expression, std::string_view built_in);
/// The expression, the values of its variables and the results of its calls, and theirs in turn.
Nodes sources_of(const Node& expression);
/// Whether any part of any of them passes.
bool comes_from(const Node& expression, const NodeTest& test);

/// Sets every node's `terms` and `is_data`.
void find_terms(std::span<Node> nodes);

} // namespace threadmap
