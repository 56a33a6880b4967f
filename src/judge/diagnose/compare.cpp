#include "judge/diagnose/compare.hpp"

#include "judge/analysis/region.hpp"
#include "run/record/cell_ranges.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

constexpr s64 batch = 1 << 16;

/// Adds the cells in which two planes differ, and returns how many there are.
u64 add_differences(const Plane& first, const Plane& second, s64 cells, std::vector<CellRange>& differing) {
    if (are_alike(first, second)) return 0;
    std::vector<CellRange> touched = first.touched_ranges();
    std::ranges::copy(second.touched_ranges(), std::back_inserter(touched));
    std::ranges::sort(touched, {}, &CellRange::begin);
    u64 count = 0;
    s64 next = 0;
    std::vector<Cell> a(batch), b(batch);
    for (const CellRange range : touched)
        for (next = std::max(next, range.begin); next < std::min(range.end, cells);) {
            const s64 size = std::min(batch, std::min(range.end, cells) - next);
            first.read(next, std::span(a).first(size));
            second.read(next, std::span(b).first(size));
            for (s64 i = 0; i < size; ++i, ++next) {
                if (a[i] == b[i]) continue;
                if (differing.empty() || differing.back().end != next) differing.push_back({next, next});
                ++differing.back().end;
                ++count;
            }
        }
    return count;
}

ArrayComparison compare_arrays(const Outcome& first, u32 a, const Outcome& second, u32 b) {
    const Array& array = first.plan->arrays[a];
    const ArrayRecord& one = first.record->arrays[a];
    const ArrayRecord& other = second.record->arrays[b];
    ArrayComparison result{a, b, false};
    if (array.cells() != second.plan->arrays[b].cells()) {
        result.message = fmt::format("{} has {} in the first and {} in the second.", array.name,
                                     counted(array.cells(), "cell"), grouped(second.plan->arrays[b].cells()));
        return result;
    }
    std::vector<CellRange> reads;
    result.differing_writes =
        add_differences(*one.writes, *other.writes, static_cast<s64>(array.cells()), result.differing_cells);
    result.differing_reads = add_differences(*one.reads, *other.reads, static_cast<s64>(array.cells()), reads);
    if (result.differing_writes == 0) result.differing_cells = reads;
    result.same = are_alike(*one.writes, *other.writes) && are_alike(*one.reads, *other.reads);
    Region region(array);
    for (const CellRange range : result.differing_cells) region.add(range);
    if (result.same)
        result.message = array.name + " is touched by the same threads.";
    else if (region.cells() == 0)
        result.message = "The accesses outside " + array.name + " differ.";
    else
        result.message = fmt::format("{} of {} of {} {} by other threads: {}{}.", grouped(region.cells()),
                                     counted(array.cells(), "cell"), array.name,
                                     result.differing_writes > 0 ? "are written" : "are read",
                                     region.is_a_product() ? "" : "scattered over ", region.text());
    return result;
}

std::string cost_verdict(const MemoryCost& first, const MemoryCost& second) {
    const auto sectors = [](const MemoryCost& cost) { return cost.global_load.units + cost.global_store.units; };
    const auto wavefronts = [](const MemoryCost& cost) { return cost.shared_load.units + cost.shared_store.units; };
    const auto order = std::pair(sectors(first), wavefronts(first)) <=> std::pair(sectors(second), wavefronts(second));
    return fmt::format(
        "{}: {} against {} sectors, and {} against {} shared wavefronts.",
        order == 0 ? "They cost the same" : (order < 0 ? "The first costs less" : "The second costs less"),
        grouped(sectors(first)), grouped(sectors(second)), grouped(wavefronts(first)), grouped(wavefronts(second)));
}

std::vector<u32> arrays_to_compare(const Plan& plan) {
    std::vector<u32> indices;
    for (u32 i = 0; i < plan.arrays.size(); ++i)
        if (!plan.arrays[i].is_internal && plan.arrays[i].space != Space::Shared) indices.push_back(i);
    return indices;
}

} // namespace

Comparison compare(const Outcome& first, const Outcome& second) {
    Comparison result;
    std::vector<u32> unpaired = arrays_to_compare(*second.plan);
    for (const u32 a : arrays_to_compare(*first.plan)) {
        const std::string& name = first.plan->arrays[a].name;
        auto b = std::ranges::find(unpaired, name, [&](u32 index) { return second.plan->arrays[index].name; });
        if (b == unpaired.end())
            b = std::ranges::find_if(
                unpaired, [&](u32 index) { return !first.plan->find_array(second.plan->arrays[index].name); });
        result.arrays.push_back(
            b == unpaired.end()
                ? ArrayComparison{.first_array = a, .same = false, .message = "Only the first has " + name + "."}
                : compare_arrays(first, a, second, *b));
        if (b != unpaired.end()) unpaired.erase(b);
    }
    for (const u32 b : unpaired)
        result.arrays.push_back(
            {.second_array = b, .same = false, .message = "Only the second has " + second.plan->arrays[b].name + "."});
    const auto differing = std::ranges::count(result.arrays, false, &ArrayComparison::same);
    result.same = differing == 0 && !first.record->ended_early && !second.record->ended_early;
    result.verdict = result.same
                         ? "The same threads touch the same cells"
                         : (differing == 0 ? "A run does not finish"
                                           : fmt::format("The mappings differ in {}", counted(differing, "array")));
    for (const Outcome* const outcome : {&first, &second})
        for (const Unchecked& part : not_run_in(*outcome->plan, *outcome->record))
            result.unchecked.push_back({outcome->job.source.path + ": " + uncapitalised(part.what), part.how});
    if (result.arrays.empty())
        result.unchecked.push_back(
            {"Any mapping: neither kernel has an array.", "Name an index to compare: --probe LINE:EXPR"});
    if (first.analysis.cost && second.analysis.cost) {
        const auto is_whole = [](const Cost& cost) { return cost.coverage.blocks == cost.coverage.of; };
        result.cost_verdict = is_whole(*first.analysis.cost) && is_whole(*second.analysis.cost)
                                  ? cost_verdict(first.analysis.cost->total, second.analysis.cost->total)
                                  : "Costs are compared only for launches small enough to count whole.";
    }
    return result;
}

} // namespace threadmap
