#include "judge/pipeline/with_children.hpp"

#include "run/cpu/engine.hpp"
#include "run/launch/child_launches.hpp"
#include "run/launch/limits.hpp"
#include "run/launch/make_plan.hpp"

namespace threadmap {

std::shared_ptr<const Plan> with_children(const std::shared_ptr<const Plan>& plan, const LaunchSpec& spec,
                                          const RunLimits& limits, Progress& progress) {
    if (plan->program || !ChildLaunches::ring_of(*plan) ||
        std::ranges::any_of(plan->launches, &Launch::is_from_a_kernel))
        return plan;
    Plan live = *plan;
    Plan whole = *plan;
    whole.launches.clear();
    cpu::LiveEngine engine(live, limits, progress);
    ChildLaunches children;
    bool has_ended = false;
    for (const Launch& given : plan->launches)
        for (std::optional<Launch> launch = given; launch && !has_ended; launch = children.next()) {
            live.launches = {*launch};
            finish_plan(live, spec);
            whole.launches.push_back(*launch);
            if (live.threads() == 0) continue;
            has_ended = engine.run().ended_early;
            children.take_from(live, *launch, [&](u32 array) { return engine.bytes_of(array); });
        }
    for (Array& array : whole.arrays)
        for (const Launch& launch : array.is_dynamic ? std::span(whole.launches) : std::span<Launch>{})
            while (array.bytes() < std::min(launch.dynamic_shared_bytes, most_shared_bytes)) ++array.axes[0].extent;
    finish_plan(whole, spec);
    return std::make_shared<const Plan>(std::move(whole));
}

} // namespace threadmap
