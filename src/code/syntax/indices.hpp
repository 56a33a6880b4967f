// The variables in which a function keeps its indices, and the tests that bound them.
#pragma once

#include "code/syntax/node.hpp"

namespace threadmap {

/// Where a variable first gets a value that depends on the thread.
struct IndexVariable {
    const Node* variable = nullptr;
    const Node* value = nullptr;

    const std::string& name() const { return variable->name; }
    const Node& statement() const { return value->statement(); }
    /// Whether it has that value, and is still in scope, at a later node.
    bool reaches(const Node& site) const;
};
std::vector<IndexVariable> indices_of(const Node& function);

/// `variable < bound`, or its opposite, with a bound that all threads share.
struct IndexGuard {
    const Node* variable = nullptr;
    const Node* bound = nullptr;
};
std::vector<IndexGuard> guards_of(const Node& function);

/// The kernel, and the functions that it calls.
Nodes functions_reached_from(const Node& kernel);

} // namespace threadmap
