// A compiler may lay blocks out in any order. Ranks order them so that every block comes after those that
// lead to it and a loop's blocks stay together: then running the lowest rank first reunites a warp.
#include "run/cpu/program.hpp"

#include <algorithm>

namespace threadmap::cpu {
namespace {

class Ranker {
public:
    Ranker(std::vector<Op>& ops, u32 begin, u32 end) : ops_(ops) {
        std::map<u32, u32> block_at;
        for (u32 i = begin; i < end; ++i) {
            if (i == begin || ends_block(ops[i - 1])) {
                block_at[i] = blocks_.size();
                blocks_.push_back({.begin = i});
            }
            blocks_.back().end = i + 1;
        }
        for (Block& block : blocks_) {
            const Op& last = ops[block.end - 1];
            if (last.control == Control::Jump || last.control == Control::Branch)
                block.next.push_back(block_at.at(last.target));
            if (last.control == Control::Branch) block.next.push_back(block_at.at(block.end));
        }
    }

    void rank() {
        place({0}, 0);
        for (const Block& block : blocks_) {
            Op& last = ops_[block.end - 1];
            last.loops |=
                std::ranges::any_of(block.next, [&](u32 next) { return ops_[blocks_[next].begin].rank <= last.rank; });
        }
    }

private:
    struct Block {
        u32 begin = 0;
        u32 end = 0;
        std::vector<u32> next;
        int region = 0; ///< -1 once it is ranked
        u32 visit = 0;
        u32 lowest_reached = 0;
        bool is_open = false;
    };
    using Components = std::vector<std::vector<u32>>;

    static bool ends_block(const Op& op) {
        return op.control == Control::Jump || op.control == Control::Branch || op.control == Control::Return ||
               op.control == Control::Exit;
    }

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
            for (u32 i = head.begin; i < head.end; ++i) {
                ops_[i].rank = ++ranks_;
                ops_[i].is_in_a_loop = is_in_a_loop;
            }
            if (component->size() > 1) place(head.next, inner);
        }
    }

    std::vector<Op>& ops_;
    std::vector<Block> blocks_;
    u32 visits_ = 0;
    u32 ranks_ = 0;
    int regions_ = 0;
};

} // namespace

void rank_ops(std::vector<Op>& ops, u32 begin, u32 end) {
    Ranker(ops, begin, end).rank();
}

} // namespace threadmap::cpu
