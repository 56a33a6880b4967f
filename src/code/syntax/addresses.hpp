// How code gets to memory: the pointers that an access goes through, and the numbers that are added to them.
#pragma once

#include "code/syntax/node.hpp"

namespace threadmap {

/// All of `a[i][j].x`, `*p` or `p->x`, or an atomic or the like that is given a pointer with no `&`.
bool is_an_access(const Node& node);
/// Whether it is assigned to, counted up or down, or updated atomically.
bool is_stored_to(const Node& access);
/// Whether it names an array that is declared __shared__.
bool is_in_shared_memory(const Node& access);

struct Address {
    struct Offset {
        const Node* amount = nullptr;
        const Node* pointer = nullptr; ///< that it is added to
        bool is_negative = false;
    };
    std::vector<Offset> offsets; ///< the last to be added comes first
    Nodes pointers;              ///< Names and Members, from the access back to where it starts

    Nodes amounts() const;
    /// Whether any part of what the offsets are computed from passes.
    bool comes_from(const NodeTest& test) const;
};

/// It follows variables, and the parameters of helpers. Where a helper has several callers, the offsets are those of
/// the call on one of these lines.
Address address_of(const Node& access, const std::set<int>& call_lines = {});

/// What the only call passes for it, or else the one on these lines; Nothing if there is no such call.
const Node& argument_for(const Node& parameter, const std::set<int>& call_lines);

} // namespace threadmap
