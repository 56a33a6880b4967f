// What threads pass to one another through fences and atomics, as a graph. Its nodes are threads, warps, blocks and
// channels. A channel is one release sequence of PTX's memory model: a place in memory, for as long as only atomics
// update it.
#pragma once

#include "base/numbers.hpp"

#include <array>
#include <unordered_map>
#include <vector>

namespace threadmap {

class Handovers {
public:
    using Node = u64;
    /// All that a node has done and learnt up to a time.
    struct Past {
        Node node = 0;
        u32 until = 0;
    };
    /// Of a thread, of its warp and of its block.
    using Pasts = std::array<Past, 3>;

    static constexpr std::array<Node, 3> nodes_of(u32 thread, u32 warp, u32 block) {
        return {thread, Node{1} << 32U | warp, Node{2} << 32U | block};
    }
    Node new_channel() { return Node{3} << 32U | channels_++; }

    bool is_empty() const { return links_.empty(); }
    /// From `now` on, which never goes back, `heir` knows of this past.
    void pass(Past past, Node heir, u32 now);
    /// Whether these pasts take in what any of `doers` did at `time`.
    bool take_in(const Pasts& known, const std::array<Node, 3>& doers, u32 time) const;

private:
    /// Both ascend along a list.
    struct Link {
        u32 until = 0;
        u32 since = 0;
    };

    static u32 known_at(const std::vector<Link>& links, u32 time);

    std::unordered_map<Node, std::unordered_map<Node, std::vector<Link>>> links_; ///< by heir, and then by source
    u32 channels_ = 0;
};

} // namespace threadmap
