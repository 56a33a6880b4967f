#include "judge/diagnose/versions.hpp"

#include "judge/analysis/map_findings.hpp"
#include "judge/analysis/severities.hpp"
#include "judge/analysis/verdict.hpp"
#include "judge/diagnose/evidence.hpp"
#include "run/launch/slots.hpp"
#include "run/record/cell_ranges.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

constexpr u64 most_cells = u64{1} << 24U;

/// The cells that the threads from `begin` to `end` touched, where those are the first or the last of the run.
class PartOfAPlane final : public Plane {
public:
    PartOfAPlane(std::shared_ptr<const Plane> whole, u64 cells, ThreadId begin, ThreadId end)
        : whole_(std::move(whole)), begin_(begin), end_(end) {
        each_touched(*this, {0, static_cast<s64>(cells)}, [&](s64, const Cell& cell) {
            totals.accesses += cell.count;
            ++totals.touched;
            totals.several_threads += cell.has_several_threads() ? 1 : 0;
            totals.max_count = std::max(totals.max_count, cell.count);
            return true;
        });
    }

    void read(s64 first, std::span<Cell> out) const override {
        whole_->read(first, out);
        for (Cell& cell : out) {
            if (cell.count == 0 || (holds(cell.lowest) && holds(cell.highest))) continue;
            const ThreadId own = begin_ == 0 ? cell.lowest : cell.highest;
            cell = holds(own) ? Cell{1, own, own} : Cell{};
        }
    }
    std::vector<CellRange> touched_ranges() const override { return whole_->touched_ranges(); }
    u64 digest() const override { return whole_->digest() + begin_ + end_; }

private:
    bool holds(ThreadId thread) const { return begin_ <= thread && thread < end_; }

    std::shared_ptr<const Plane> whole_;
    ThreadId begin_;
    ThreadId end_;
};

std::set<u32> arrays_given_to(const Launch& launch, const Plan& plan) {
    std::set<u32> arrays;
    for (const Slot& slot : slots_of(*plan.code, plan.code->kernels[launch.kernel]))
        if (slot.kind == Slot::Kind::Pointer) arrays.insert(plan.array_at(slot.bits_in(launch.arguments)));
    arrays.erase(no_array);
    return arrays;
}

/// The launches of one kernel at that end of the run.
std::span<const Launch> launches_of(Version version, std::span<const Launch> all) {
    const int kernel = (version == Version::Last ? all.back() : all.front()).kernel;
    std::size_t count = 1;
    while (count < all.size() && all[version == Version::Last ? all.size() - 1 - count : count].kernel == kernel)
        ++count;
    return version == Version::Last ? all.last(count) : all.first(count);
}

/// Another kernel works on the same inputs, and the host takes the results of each. Steps of one job do not.
bool is_one_of_several_versions(const Outcome& outcome, std::span<const Launch> own, const std::set<u32>& arrays) {
    const Plan& plan = *outcome.plan;
    const auto is_written = [&](u32 array) { return outcome.record->arrays[array].writes->totals.touched > 0; };
    const auto gives_a_result = [&](const Launch& launch, const std::set<u32>& given) {
        return std::ranges::any_of(given, [&](u32 array) {
            return is_written(array) && is_copied_back_whole(plan, array, &launch - plan.launches.data() + 1);
        });
    };
    const auto is_another = [&](const Launch& other) {
        if (other.kernel == own.front().kernel) return false;
        const std::set<u32> given = arrays_given_to(other, plan);
        return given.size() == arrays.size() && gives_a_result(other, given) &&
               std::ranges::all_of(arrays, [&](u32 array) { return is_written(array) || given.contains(array); });
    };
    return !std::ranges::all_of(arrays, is_written) && gives_a_result(own.back(), arrays) &&
           std::ranges::any_of(plan.launches, is_another);
}

} // namespace

bool narrow_to(Version version, Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    if (!plan.program || plan.launches.empty() || !plan.unrecorded.empty() || plan.program->devices > 1 ||
        outcome.analysis.has_errors())
        return false;
    const std::span<const Launch> own = launches_of(version, plan.launches);
    const std::set<u32> arrays = arrays_given_to(own.back(), plan);
    if (!is_one_of_several_versions(outcome, own, arrays)) return false;
    const auto record = std::make_shared<Record>(*outcome.record);
    std::set<u32> short_arrays;
    for (const u32 index : arrays) {
        const Array& array = plan.arrays[index];
        ArrayRecord& seen = record->arrays[index];
        std::shared_ptr<const Plane>& plane = seen.writes->totals.touched > 0 ? seen.writes : seen.reads;
        if (plane->totals.touched != array.used_cells() || array.cells() > most_cells) continue;
        plane = std::make_shared<PartOfAPlane>(plane, array.cells(), own.front().first_thread,
                                               own.back().first_thread + own.back().threads());
        if (plane->totals.touched > 0 && plane->totals.touched < array.used_cells()) short_arrays.insert(index);
    }
    outcome.record = record;
    std::vector<Finding> found = short_arrays.empty() ? std::vector<Finding>() : map_findings(plan, *record, {}, {});
    std::erase_if(found, [&](const Finding& finding) {
        return finding.kind == FindingKind::Partial || !short_arrays.contains(finding.array.value_or(no_array));
    });
    if (found.empty()) return false;
    const std::string& name = plan.code->kernels[own.back().kernel].name;
    for (Finding& finding : found) {
        const bool is_a_gap = finding.kind == FindingKind::Gap;
        finding.line = own.back().line;
        finding.launch = &own.back() - plan.launches.data();
        finding.message = fmt::format("In {} alone, {} Only another kernel {} them.", name, finding.message,
                                      is_a_gap ? "writes" : "reads");
        finding.headline = fmt::format("the kernel {} leaves {} of {} {}", name, counted(finding.count, "cell"),
                                       plan.arrays[*finding.array].name, is_a_gap ? "unwritten" : "unread");
    }
    std::ranges::stable_partition(found, &Finding::is_error);
    set_severities(plan, outcome.job.allow, {}, found);
    outcome.analysis.findings.insert(outcome.analysis.findings.begin(), found.begin(), found.end());
    outcome.analysis.verdict = verdict_of(plan, *record, {}, outcome.analysis);
    return true;
}

} // namespace threadmap
