// Numbers the ops of a function in the order in which the lanes of a warp that has split should run them.
#include "run/cpu/program.hpp"
#include "run/record/block_order.hpp"

namespace threadmap::cpu {

std::vector<u32> targets_of(const std::vector<Op>& ops, u32 index) {
    if (ops[index].control == Control::Branch) return {ops[index].target, index + 1};
    return ops[index].control == Control::Jump ? std::vector{ops[index].target} : std::vector<u32>{};
}

std::vector<u32> arrivals_at(const std::vector<Op>& ops) {
    std::vector<u32> arrivals(ops.size() + 1);
    for (u32 i = 0; i < ops.size(); ++i)
        for (const u32 target : targets_of(ops, i)) ++arrivals[target];
    return arrivals;
}

void rank_ops(std::vector<Op>& ops, u32 begin, u32 end) {
    std::vector<u32> starts;
    for (u32 i = begin; i < end; ++i)
        if (i == begin || ends_block(ops[i - 1])) starts.push_back(i);
    std::vector<std::vector<u32>> successors(starts.size());
    starts.push_back(end);
    for (std::size_t block = 0; block < successors.size(); ++block)
        for (const u32 target : targets_of(ops, starts[block + 1] - 1))
            successors[block].push_back(std::ranges::lower_bound(starts, target) - starts.begin());

    for (u32 rank = 0; const auto [block, is_in_a_loop] : order_blocks(successors))
        for (u32 i = starts[block]; i < starts[block + 1]; ++i) {
            ops[i].rank = ++rank;
            ops[i].is_in_a_loop = is_in_a_loop;
        }
    for (u32 i = begin; i < end; ++i)
        for (const u32 target : targets_of(ops, i)) ops[i].loops |= ops[target].rank <= ops[i].rank;
}

} // namespace threadmap::cpu
