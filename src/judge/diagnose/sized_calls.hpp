// The host's calls that are given a number of bytes, and changes to those numbers.
#pragma once

#include "judge/diagnose/quantities.hpp"

#include <algorithm>

namespace threadmap {

/// Of one size that are tried, as each needs a new build.
constexpr std::size_t most_rewrites = 2;

/// A variable, or else the text.
using HostPointer = std::pair<const Node*, std::string>;

/// A parameter stands for what it is given.
HostPointer pointer_in(const Suspect& suspect, const Node& argument, int calls_left = 3);

struct SizedCall {
    const Node* call = nullptr;
    const Node* size = nullptr;
    std::set<HostPointer> pointers; ///< that it is given, or that its result is stored in

    bool allocates() const { return is_an_allocation(*call); }
    bool shares_a_pointer_with(const SizedCall& other) const {
        return std::ranges::any_of(pointers, [&](const HostPointer& own) { return other.pointers.contains(own); });
    }
};

class SizedCalls {
public:
    explicit SizedCalls(Suspect& suspect);

protected:
    bool makes(const SizedCall& allocation, const ProgramStep& step) const;
    std::optional<u32> allocated_by(const SizedCall& allocation) const;
    /// The rewrites of its size up to that distance, in its twins too.
    void propose(Cause cause, const std::string& why, const SizedCall& own, const Wanted& wanted, int farthest);

    Suspect& suspect_;
    std::vector<SizedCall> calls_;

private:
    /// The same edit in each call that passes the test, and whose size reads the same.
    std::vector<TextEdit> in_twins(const SizedCall& own, const TextEdit& edit,
                                   const std::function<bool(const SizedCall&)>& test) const;
};

} // namespace threadmap
