#include "run/record/block_order.hpp"

#include <algorithm>

namespace threadmap {
namespace {

class Orderer {
public:
    explicit Orderer(const std::vector<std::vector<u32>>& successors) {
        for (const std::vector<u32>& next : successors) blocks_.push_back({next});
        place({0}, 0);
    }

    std::vector<OrderedBlock> order;

private:
    struct Block {
        std::vector<u32> next;
        int region = 0; ///< -1 once it is placed
        u32 visit = 0;
        u32 lowest_reached = 0;
        bool is_open = false;
    };
    using Components = std::vector<std::vector<u32>>;

    /// Tarjan's strongly connected components, last first. The block that enters one is its last.
    void find_components(u32 root, int region, Components& components) {
        std::vector<u32> open;
        std::vector<std::pair<u32, std::size_t>> path{{root, 0}};
        while (!path.empty()) {
            const auto [index, edge] = path.back();
            Block& block = blocks_[index];
            if (edge == 0) {
                block.visit = block.lowest_reached = ++visits_;
                block.is_open = true;
                open.push_back(index);
            }
            if (edge < block.next.size()) {
                ++path.back().second;
                if (const Block& next = blocks_[block.next[edge]]; next.region == region && next.visit == 0)
                    path.emplace_back(block.next[edge], 0);
                continue;
            }
            path.pop_back();
            for (const u32 next : block.next)
                if (blocks_[next].is_open)
                    block.lowest_reached = std::min(block.lowest_reached, blocks_[next].lowest_reached);
            if (block.lowest_reached != block.visit) continue;
            for (components.emplace_back(); block.is_open; open.pop_back())
                blocks_[components.back().emplace_back(open.back())].is_open = false;
        }
    }

    void place(const std::vector<u32>& roots, int region) {
        Components components;
        for (const u32 root : roots)
            if (blocks_[root].region == region && blocks_[root].visit == 0) find_components(root, region, components);
        for (auto component = components.rbegin(); component != components.rend(); ++component) {
            const int inner = ++regions_;
            for (const u32 index : *component) {
                blocks_[index].region = inner;
                blocks_[index].visit = 0;
            }
            Block& head = blocks_[component->back()];
            head.region = -1;
            const bool is_in_a_loop =
                region != 0 || component->size() > 1 || std::ranges::contains(head.next, component->back());
            order.push_back({component->back(), is_in_a_loop});
            if (component->size() > 1) place(head.next, inner);
        }
    }

    std::vector<Block> blocks_;
    u32 visits_ = 0;
    int regions_ = 0;
};

} // namespace

std::vector<OrderedBlock> order_blocks(const std::vector<std::vector<u32>>& successors) {
    return Orderer(successors).order;
}

} // namespace threadmap
