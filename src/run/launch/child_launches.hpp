// The launches that kernels make. Each runs after its parent has ended, which CUDA allows for every one of them.
#pragma once

#include "run/launch/plan.hpp"

#include <functional>

namespace threadmap {

class ChildLaunches {
public:
    using BytesOf = std::function<std::span<const u8>(u32 array)>;

    /// The array in which kernels write their launches down; unset if none of the plan's can make any.
    static std::optional<u32> ring_of(const Plan& plan);

    /// After every launch. Throws a Refusal past the limits.
    void take_from(const Plan& plan, const Launch& parent, const BytesOf& bytes_of);
    /// A launch's own children come before its siblings, and tail launches last.
    std::optional<Launch> next();

private:
    u64 taken_ = 0;
    std::vector<Launch> waiting_; ///< the last goes first
};

} // namespace threadmap
