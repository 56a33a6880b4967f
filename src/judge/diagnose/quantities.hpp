// The values that sizes had in the failed run, and the least edits that give an expression another value.
#pragma once

#include "judge/diagnose/suspect.hpp"

namespace threadmap {

/// Of an expression that is the same in every thread. Unset unless the text and the launch tell it.
std::optional<s64> value_of(const Suspect& suspect, const Node& expression);

/// The text that gives those of a vector or the like.
std::string bytes_in_a_container(const Suspect& suspect, const Node& container);

/// The name of an array that is declared as one, and is no parameter.
bool is_a_whole_array(const Suspect& suspect, const Node& name);

/// A call of malloc, cudaMalloc, cudaHostAlloc or the like.
bool is_an_allocation(const Node& node);
/// `x / 2` or `x >> 1`, or an assignment with either sign.
bool halves(const Node& node);

/// The nearest first.
Nodes variables_in_sight_of(const Node& site);

struct Quantity {
    std::string name;
    s64 value = 0;
};
/// The positive whole numbers that have a name there, the nearest first.
std::vector<Quantity> quantities_at(const Suspect& suspect, const Node& site);

struct Rewrite {
    std::string description;
    TextEdit edit;
    /// 0 for a wrong or missing sizeof and a needless operand, 1 for a wrong name, and more for less likely slips.
    int distance = 0;

    bool is_within(const Node& node) const { return node.span.begin <= edit.offset && edit.offset < node.span.end; }
};

struct Wanted {
    s64 actual = 0;
    s64 needed = 0;
    const Array* array = nullptr; ///< if they are bytes of its elements
};
/// In the code's own names, the likeliest first. It enters definitions, but changes no size of the problem.
std::vector<Rewrite> rewrites_of(const Suspect& suspect, const Node& expression, const Wanted& wanted);

} // namespace threadmap
