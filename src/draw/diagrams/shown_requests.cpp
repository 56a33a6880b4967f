#include "draw/diagrams/shown_requests.hpp"

namespace threadmap::render {
namespace {

constexpr u32 most_requests = 1 << 14;
constexpr std::size_t most_sector_panes = 3;
constexpr std::size_t most_bank_panes = 2;

double waste_of(const RequestShown& shown) {
    return static_cast<double>(shown.request.units) / std::max(shown.request.ideal_units, 1U);
}

bool are_of_one_site(const Request& a, const Request& b) {
    return a.line == b.line && a.array == b.array && a.kind == b.kind;
}

} // namespace

std::vector<RequestShown> requests_to_show(const Diagram& diagram, Runner& runner, Progress& progress) {
    const Plan& plan = diagram.plan();
    const View& view = diagram.view;
    const bool of_shared = diagram.layout == Layout::Banks;
    const ThreadPlace place = plan.place_of(diagram.thread());
    // Optimised code is what the GPU runs, and its arrays have the same numbers.
    const WarpRequests all = warp_requests(*runner.optimized_plan(diagram.outcome, progress), *diagram.outcome.record,
                                           place.launch, place.block, place.warp(), progress, most_requests);
    std::vector<RequestShown> sites;
    for (const Request& request : all.requests) {
        const bool is_named = view.array.empty() || std::ranges::contains(diagram.arrays, request.array);
        if ((plan.arrays[request.array].space == Space::Shared) != of_shared || !is_named ||
            (view.line != 0 && request.line != view.line) || (view.reads && request.kind != cpu::AccessKind::Read))
            continue;
        const auto site =
            std::ranges::find_if(sites, [&](const RequestShown& s) { return are_of_one_site(s.request, request); });
        if (site == sites.end())
            sites.push_back({request});
        else if (std::cmp_less_equal(site->iterations++, view.iteration))
            std::tie(site->request, site->iteration) = std::pair(request, site->iterations - 1);
    }

    // Of equals, a read is kept before a write, and one request of each array before a second.
    const auto need_of = [&](const RequestShown& shown) {
        const bool has_a_worse = std::ranges::any_of(sites, [&](const RequestShown& other) {
            return other.request.array == shown.request.array &&
                   std::pair(waste_of(other), shown.request.kind) > std::pair(waste_of(shown), other.request.kind);
        });
        return std::tuple(!has_a_worse, waste_of(shown), shown.request.kind == cpu::AccessKind::Read);
    };
    while (sites.size() > (of_shared ? most_bank_panes : most_sector_panes))
        sites.erase(std::ranges::min_element(sites, {}, need_of));
    return sites;
}

} // namespace threadmap::render
