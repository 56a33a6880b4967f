#include "support/runs.hpp"

#include "run/record/cell_ranges.hpp"

#include <fmt/format.h>

namespace threadmap::test {
namespace {

std::string difference_between(const Plane& first, const Plane& second) {
    for (const Plane* const plane : {&first, &second})
        for (const auto [begin, end] : plane->touched_ranges()) {
            std::vector<Cell> ours(end - begin), theirs(end - begin);
            first.read(begin, ours);
            second.read(begin, theirs);
            if (const auto [a, b] = std::ranges::mismatch(ours, theirs); a != ours.end())
                return fmt::format("cell {}: {} by {}..{} against {} by {}..{}", begin + (a - ours.begin()), a->count,
                                   a->lowest, a->highest, b->count, b->lowest, b->highest);
        }
    return are_alike(first, second) ? "" : "the totals";
}

} // namespace

Runner& runner() {
    // Never destroyed, as the driver may be gone by then.
    static auto* const shared = new Runner();
    return *shared;
}

Outcome run(const Job& job, BackendChoice backend, Depth depth) {
    Progress progress;
    return runner().run(job, {.backend = backend, .depth = depth}, progress);
}

const ArrayRecord& record_of(const Outcome& outcome, std::string_view array) {
    return outcome.record->arrays[outcome.plan->find_array(array).value()];
}

std::vector<u8> contents_of(const Outcome& outcome, std::string_view array) {
    std::vector<u8> bytes(outcome.plan->arrays[outcome.plan->find_array(array).value()].bytes());
    record_of(outcome, array).contents->read(0, bytes);
    return bytes;
}

std::set<std::string> errors_of(const Outcome& outcome) {
    std::set<std::string> kinds;
    for (const Finding& finding : outcome.analysis.findings)
        if (finding.severity == Severity::Error) kinds.emplace(name_of(finding.kind));
    return kinds;
}

std::string why_no_gpu() {
    try {
        runner().gpu().info();
        return "";
    } catch (const Refusal& refusal) {
        return refusal.diagnostics().front().message;
    }
}

std::string difference_between(const Outcome& first, const Outcome& second) {
    for (std::size_t i = 0; i < first.plan->arrays.size(); ++i)
        for (const auto plane : {&ArrayRecord::writes, &ArrayRecord::reads})
            if (const std::string text =
                    difference_between(*(first.record->arrays[i].*plane), *(second.record->arrays[i].*plane));
                !text.empty())
                return fmt::format("{} of {}: {}", plane == &ArrayRecord::writes ? "writes" : "reads",
                                   first.plan->arrays[i].name, text);
    return "";
}

std::string text_of(const std::optional<CostCounts>& counts) {
    if (!counts) return "not counted";
    std::string text = fmt::format("{} of {} threads idle, {} of {} warps diverge\n", counts->idle_threads,
                                   counts->threads, counts->divergent_warps, counts->warps);
    for (const auto& [use, traffic] : counts->uses)
        text += fmt::format("line {}, array {}, {}: {} requests, {} units, ideally {}\n", std::get<0>(use),
                            std::get<1>(use), std::get<2>(use) ? "read" : "write", traffic.requests, traffic.units,
                            traffic.ideal_units);
    for (const auto& [line, branches] : counts->branches)
        text += fmt::format("line {}: {} of {} branches diverge\n", line, branches.divergent, branches.all);
    return text;
}

} // namespace threadmap::test
