// More room, in an allocation or in shared memory, for what a kernel uses.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/host_launch.hpp"
#include "judge/diagnose/sized_calls.hpp"
#include "run/launch/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;

class RoomMaker : SizedCalls {
public:
    using SizedCalls::SizedCalls;

    void mend_allocations(bool telling) {
        for (const Finding& finding : suspect_.outcome.analysis.findings)
            if (finding.is_error() && finding.kind == FindingKind::OutOfBounds && finding.array)
                return mend_allocation_of(*finding.array, telling);
    }

    /// How many append depends on the data, so no size that only fits this run will do.
    void mend_lists() {
        const auto is_appended_once = [](const Node* access) {
            return !access->around(&Node::is_loop) && address_of(*access).comes_from([](const Node& node) {
                return node.is(Call, "atomicAdd") && node[2].equals(1) && !node.around(&Node::is_loop);
            });
        };
        const Nodes strays = suspect_.faulty_accesses({FindingKind::OutOfBounds});
        const std::optional<u32> list = suspect_.error(FindingKind::OutOfBounds)->array;
        if (!list || strays.size() != 1 || !is_appended_once(strays.front()) || suspect_.plan.launches.size() > 1)
            return;
        const Array& array = suspect_.plan.arrays[*list];
        const u64 threads = suspect_.launch.threads();
        const std::string why = fmt::format("Each of {} may append to {}, which has room for {}.",
                                            counted(threads, "thread"), array.name, grouped(array.elements()));
        const std::size_t earlier = suspect_.candidates.size();
        for (const SizedCall& allocation : calls_)
            if (allocation.call->name.starts_with("cudaMalloc") && allocated_by(allocation) == list)
                propose(Cause::AllocationTooSmall, why, allocation,
                        {static_cast<s64>(array.bytes()), static_cast<s64>(threads * array.element_size), &array}, 4);
        for (Candidate& added : std::span(suspect_.candidates).subspan(earlier)) added.leaves_room_in = list;
    }

private:
    void mend_allocation_of(u32 index, bool telling) {
        const Array& array = suspect_.plan.arrays[index];
        const Totals &writes = suspect_.outcome.record->arrays[index].writes->totals,
                     &reads = suspect_.outcome.record->arrays[index].reads->totals;
        if (std::min(writes.lowest_stray, reads.lowest_stray) < 0 || array.is_dynamic ||
            suspect_.outcome.analysis.has_error(FindingKind::Gap, index))
            return;
        const s64 elements =
            std::max(writes.highest_stray, reads.highest_stray) / static_cast<s64>(array.fields.size()) + 1;
        const auto has_that_value = [&](const auto& size) { return size.second == elements; };
        const std::string why = fmt::format("The kernel uses {} of {}, which has room for {}.",
                                            counted(elements, "element"), array.name, grouped(array.elements()));
        if (array.space == Space::Shared) return telling ? void() : mend_shared_array(array, elements, why);
        // Reads that skip cells as well as pass the end are shifted, and more room would hide it.
        if (writes.touched == 0 && reads.touched < array.cells() && elements == static_cast<s64>(array.elements()) + 1)
            return;
        // Room for the threads that a guard should stop would only hide that.
        const bool has_one_a_thread =
            std::cmp_equal(elements, suspect_.launch.threads()) && std::ranges::none_of(suspect_.sizes, has_that_value);
        if (!suspect_.plan.program || (has_one_a_thread && !suspect_.kernel().has(of_kind(If)))) return;
        const bool wants_a_name = has_one_a_thread || (telling && elements - static_cast<s64>(array.elements()) == 1);
        // A helper's one call allocates many arrays.
        for (const ProgramStep& step : suspect_.plan.program->steps)
            for (const SizedCall& allocation : calls_)
                if (step.array == index && allocation.call->name.starts_with("cudaMalloc") && makes(allocation, step))
                    return propose(Cause::AllocationTooSmall, why, allocation,
                                   {static_cast<s64>(step.bytes), elements * array.element_size, &array},
                                   wants_a_name ? 1 : 2);
    }

    bool strays_by_the_data() const {
        return std::ranges::any_of(suspect_.faulty_accesses({FindingKind::OutOfBounds}),
                                   [](const Node* access) { return (*access)[1].is_data; });
    }

    void mend_shared_array(const Array& array, s64 elements, const std::string& why) {
        for (const Node* const tile : suspect_.where([&](const Node& node) { return node.is(Variable, array.name); }))
            if (tile->role == Node::Role::Shared && tile->indirections == 1)
                for (const Rewrite& rewrite :
                     rewrites_of(suspect_, (*tile)[0][0], {static_cast<s64>(array.elements()), elements}) |
                         std::views::take(most_rewrites))
                    // What else was made for so few bins would still be.
                    if (rewrite.distance <= 1 || !strays_by_the_data())
                        suspect_.propose(Cause::SharedTooSmall, why, rewrite.description, {rewrite.edit});
    }
};

} // namespace

void propose_larger_arrays(Suspect& suspect, bool telling) {
    RoomMaker(suspect).mend_allocations(telling);
}

void propose_room_for_every_thread(Suspect& suspect) {
    RoomMaker(suspect).mend_lists();
}

void propose_legal_shared_memory(Suspect& suspect) {
    const u64 bytes = suspect.launch.dynamic_shared_bytes;
    if (!suspect.outcome.followed_main || !suspect.launch.refusal.contains("shared memory") || bytes == 0) return;
    const std::string why = "CUDA does not run it: " + suspect.launch.refusal + ".";
    const HostLaunch launch(suspect);
    suspect.propose(Cause::SharedTooLarge, why, "Launch with no dynamic shared memory",
                    launch.edits_for_no_shared_memory());
    if (bytes <= most_shared_bytes)
        suspect.propose(Cause::SharedTooLarge, why, "Raise the kernel's limit with cudaFuncSetAttribute",
                        launch.edits_for_the_opt_in(), true);
}

void propose_more_shared_memory(Suspect& suspect) {
    const Finding& stray = *suspect.error(FindingKind::OutOfBounds);
    if (!stray.array || !suspect.plan.arrays[*stray.array].is_dynamic) return;
    const ArrayRecord& record = suspect.outcome.record->arrays[*stray.array];
    const s64 needed = suspect.plan.arrays[*stray.array].byte_offset_of(
        std::max(record.writes->totals.highest_stray, record.reads->totals.highest_stray) + 1);
    const std::string why = fmt::format("The launch gives {} of dynamic shared memory, and the kernel uses {}.",
                                        counted(suspect.launch.dynamic_shared_bytes, "byte"), needed);
    if (suspect.outcome.followed_main && suspect.outcome.job.launch.shared.empty())
        return suspect.propose(Cause::SharedTooSmall, why, "Launch with more shared memory",
                               HostLaunch(suspect).edits_for_shared_memory(needed, suspect.plan.arrays[*stray.array]),
                               true);
    suspect.candidates.push_back({Cause::SharedTooSmall,
                                  why,
                                  {.description = fmt::format("Launch with {} bytes of shared memory", needed),
                                   .flags = {{"shared", std::to_string(needed)}}},
                                  true});
}

} // namespace threadmap
