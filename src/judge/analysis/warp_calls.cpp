#include "judge/analysis/warp_calls.hpp"

#include "code/ptx/marks.hpp"

#include <fmt/format.h>

#include <ranges>

namespace threadmap {
namespace {

using cpu::Taint;

std::vector<Finding> values_of(const std::map<int, Finding>& by_line) {
    return std::ranges::to<std::vector>(std::views::values(by_line));
}

/// A taint numbers the shuffle that a value's undefined part came from.
class AbsentLaneFollower final : public cpu::ValueFollower {
public:
    explicit AbsentLaneFollower(const Plan& plan) : plan_(plan) {}

    std::map<int, Finding> by_line;

    Taint joined(Taint first, Taint second) override { return std::min(first, second); }
    Taint shuffled(const cpu::WarpStep& /*step*/, u32 /*lane*/, Taint taint, u64 /*bits*/) override { return taint; }
    Taint undefined(const cpu::WarpStep& step, u32 lane, u32 source) override {
        origins_.push_back({{step.first_thread + lane, step.line}, source});
        return origins_.size();
    }
    void end_block(u32 /*launch*/, u64 block) override { shared_.erase(block); }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        const bool is_shared = plan_.arrays[access.array].space == Space::Shared;
        for (const u32 lane : cpu::each_lane(access.lanes & ~access.strays))
            for (u32 part = 0; part * access.cargo->part_bytes < access.bytes; ++part) {
                Taint& carried = access.cargo->parts[lane][part];
                const s64 offset = access.offsets[lane] + s64{part} * access.cargo->part_bytes;
                if (is_shared)
                    through_shared(shared_[step.block][{access.array, offset}], carried, access.kind);
                else if (carried != 0)
                    report(origins_[(std::exchange(carried, 0) & ~cpu::unmixed) - 1], step, access.array, offset);
            }
    }

private:
    struct Origin {
        Witness reader;
        u32 source = 0;
    };

    void through_shared(Taint& held, Taint& carried, cpu::AccessKind kind) {
        const Taint before = held;
        if (kind != cpu::AccessKind::Read) held = kind == cpu::AccessKind::Atomic ? mixed(held, carried) : carried;
        carried = before;
    }

    void report(const Origin& origin, const cpu::WarpStep& step, u32 index, s64 offset) {
        const auto [entry, is_new] = by_line.try_emplace(origin.reader.line);
        const Array& array = plan_.arrays[index];
        if (is_new)
            entry->second = {.kind = FindingKind::WarpSync,
                             .array = index,
                             .line = origin.reader.line,
                             .message = fmt::format(
                                 "{} shuffles a value from lane {}, which takes no part in the call, so the value "
                                 "is undefined. It goes into {} on {}.",
                                 capitalised(thread_text(plan_, origin.reader.thread)), origin.source,
                                 cell_text(array, array.cell_at(offset)), plan_.line_name(step.line)),
                             .cell = array.cell_at(offset),
                             .witnesses = {origin.reader}};
        ++entry->second.count;
    }

    const Plan& plan_;
    std::vector<Origin> origins_;
    std::map<u64, std::map<std::pair<u32, s64>, Taint>> shared_; ///< by block, array and byte
};

} // namespace

void WarpCallChecker::require_the_whole_warp(const cpu::WarpStep& step, const cpu::WarpCall& call) {
    const std::pair site(step.instruction, step.call_chain);
    const bool is_split = gathered_ != 0 && site != gathering_site_;
    gathering_site_ = site;
    gathered_ = (gathered_ | step.lanes) == call.present ? 0 : gathered_ | step.lanes;
    if (!step.instruction->has(ptx::mark::whole_warp) || (call.present == ~cpu::LaneMask{0} && !is_split)) return;
    const ThreadId thread = step.first_thread + std::countr_zero(step.lanes);
    const auto [entry, is_new] = by_line_.try_emplace(step.line);
    if (is_new)
        entry->second = {.kind = FindingKind::WarpSync,
                         .line = step.line,
                         .message = fmt::format("All 32 lanes of a warp must execute a matrix instruction together. "
                                                "{} comes to this one in a group of only {}.",
                                                capitalised(thread_text(plan_, thread)),
                                                std::popcount(is_split ? step.lanes : call.present)),
                         .witnesses = {{thread, step.line}}};
    ++entry->second.count;
}

void WarpCallChecker::warp_call(const cpu::WarpStep& step, const cpu::WarpCall& call) {
    if (step.lanes != ~cpu::LaneMask{0}) require_the_whole_warp(step, call);
    reads_absent_lanes_ |= call.undefined != 0;
    const auto report = [&](u32 lane, const auto& words) {
        const auto [entry, is_new] = by_line_.try_emplace(step.line);
        if (is_new)
            entry->second = {.kind = FindingKind::WarpSync,
                             .line = step.line,
                             .message = fmt::format("{} is lane {}, and gives the mask {:#010x}{}.",
                                                    capitalised(thread_text(plan_, step.first_thread + lane)), lane,
                                                    call.masks[lane], words()),
                             .witnesses = {{step.first_thread + lane, step.line}}};
        ++entry->second.count;
    };
    for (const u32 lane : cpu::each_lane(step.lanes))
        if ((call.masks[lane] >> lane & 1U) == 0)
            return report(lane,
                          [] { return ", which leaves it out. Every lane that makes the call must be in its mask"; });
    if (const auto lanes = call.first_disagreement(); lanes && (step.lanes >> lanes->first & 1U) != 0)
        report(lanes->first, [&] {
            return fmt::format(", but lane {} gives {:#010x}. All the lanes of a mask must give the same one",
                               lanes->second, call.masks[lanes->second]);
        });
}

std::vector<Finding> WarpCallChecker::findings() const {
    return values_of(by_line_);
}

std::vector<Finding> uses_of_absent_lanes(const Plan& plan, const Sample& sample, RunLimits limits,
                                          Progress& progress) {
    AbsentLaneFollower follower(plan);
    sample.replay(plan, {&follower}, limits, progress, {.follower = &follower});
    return values_of(follower.by_line);
}

} // namespace threadmap
