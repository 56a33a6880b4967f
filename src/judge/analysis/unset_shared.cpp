#include "judge/analysis/unset_shared.hpp"

#include "code/module/compiled.hpp"
#include "code/ptx/marks.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace threadmap {
namespace {

using cpu::AccessKind;
using cpu::Taint;

/// The only taint is 1, for what comes from unset shared memory.
class UnsetValueFollower final : public cpu::ValueFollower {
public:
    explicit UnsetValueFollower(const Plan& plan) : plan_(plan) {}

    bool is_used = false;

    Taint joined(Taint first, Taint /*second*/) override { return first; }
    Taint shuffled(const cpu::WarpStep& /*step*/, u32 /*lane*/, Taint taint, u64 /*bits*/) override { return taint; }
    void steered() override { is_used = true; }
    bool has_seen_enough() const override { return is_used; }
    void end_block(u32 /*launch*/, u64 block) override { is_set_.erase(block); }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        const u32 bytes = access.cargo->part_bytes;
        const bool is_shared = plan_.arrays[access.array].space == Space::Shared;
        for (const u32 lane : cpu::each_lane(access.lanes & ~access.strays))
            for (u32 part = 0; part * bytes < access.bytes; ++part) {
                Taint& carried = access.cargo->parts[lane][part];
                if (is_shared)
                    through_shared(is_set_[step.block][access.array], access.offsets[lane] + s64{part} * bytes, bytes,
                                   carried, access.kind);
                else
                    is_used |= carried != 0;
            }
    }

private:
    static void through_shared(std::vector<bool>& is_set, s64 offset, u32 bytes, Taint& carried, AccessKind kind) {
        is_set.resize(std::max<std::size_t>(is_set.size(), offset + bytes));
        const auto part = std::views::counted(is_set.begin() + offset, bytes);
        const bool was_set = !std::ranges::contains(part, false);
        if (kind != AccessKind::Read) std::ranges::fill(part, carried == 0 && (was_set || kind == AccessKind::Write));
        carried = was_set ? 0 : 1;
    }

    const Plan& plan_;
    std::map<u64, std::map<u32, std::vector<bool>>> is_set_; ///< by block, array and byte
};

/// No taint is carried through these.
bool can_lose_a_value(const Plan& plan) {
    return std::ranges::any_of(
        std::array<std::string_view, 5>{"vprintf", "match.", "redux.", ".cas", ptx::launch_ring_symbol},
        [&](std::string_view word) { return plan.code->module.text.contains(word); });
}

} // namespace

void excuse_unused_shared_reads(const Plan& plan, const Sample& sample, RunLimits limits,
                                std::vector<Finding>& findings, Progress& progress) {
    const auto is_such_a_read = [&](const Finding& finding) {
        return finding.kind == FindingKind::UninitializedRead && plan.arrays[*finding.array].space == Space::Shared;
    };
    auto errors = findings | std::views::filter(&Finding::is_error);
    if (errors.empty() || !std::ranges::all_of(errors, is_such_a_read) || can_lose_a_value(plan)) return;
    UnsetValueFollower follower(plan);
    sample.replay(plan, {&follower}, limits, progress, {.every_instruction = true, .follower = &follower});
    if (follower.is_used) return;
    for (Finding& finding : findings | std::views::filter(is_such_a_read)) {
        finding.severity = Severity::Warning;
        finding.message += " What is read there is not used.";
    }
}

} // namespace threadmap
