#include "judge/analysis/handovers.hpp"

#include <algorithm>

namespace threadmap {

void Handovers::pass(Past past, Node heir, u32 now) {
    if (past.until == 0) return;
    std::vector<Link>& links = links_[heir][past.node];
    if (links.empty() || links.back().until < past.until) links.push_back({past.until, now});
}

u32 Handovers::known_at(const std::vector<Link>& links, u32 time) {
    const auto later = std::ranges::upper_bound(links, time, {}, &Link::since);
    return later == links.begin() ? 0 : std::prev(later)->until;
}

bool Handovers::take_in(const Pasts& known, const std::array<Node, 3>& doers, u32 time) const {
    std::vector<Past> open(known.begin(), known.end());
    std::unordered_map<Node, u32> reached;
    const auto comes_straight_from_a_doer = [&](Past past) {
        const auto sources = links_.find(past.node);
        return sources != links_.end() && std::ranges::any_of(doers, [&](Node doer) {
                   const auto links = sources->second.find(doer);
                   return links != sources->second.end() && known_at(links->second, past.until) > time;
               });
    };
    // Breadth first, as a channel may have thousands of sources, and nearly every handover takes one step.
    for (std::size_t next = 0; next < open.size(); ++next) {
        const Past heir = open[next];
        const auto sources = links_.find(heir.node);
        if (heir.until <= time || sources == links_.end()) continue;
        for (const auto& [source, links] : sources->second) {
            const Past past{source, known_at(links, heir.until)};
            if (past.until <= time || past.until <= reached[source]) continue;
            if (comes_straight_from_a_doer(past)) return true;
            reached[source] = past.until;
            open.push_back(past);
        }
    }
    return false;
}

} // namespace threadmap
