#include "analysis/analysis.hpp"

#include "analysis/cost.hpp"
#include "analysis/map_findings.hpp"
#include "analysis/races.hpp"
#include "analysis/sample.hpp"
#include "analysis/values.hpp"
#include "compile/compiler.hpp"
#include "record/printing.hpp"

#include <fmt/format.h>

#include <cctype>

namespace threadmap {
namespace {

using enum FindingKind;

bool is_error(const Finding& finding) {
    return finding.severity == Severity::Error;
}

/// The threads whose blocks explain what the record shows.
std::set<ThreadId> witnesses_in(const Plan& plan, const Record& record) {
    std::set<ThreadId> threads;
    for (std::size_t i = 0; i < plan.arrays.size(); ++i) {
        const ArrayRecord& array = record.arrays[i];
        for (const Plane* const plane : {array.writes.get(), array.reads.get()})
            if (plane->totals.strays > 0) threads.insert(plane->totals.first_stray_thread);
        for (const std::optional<Clash>& clash : {array.clash_across_blocks, array.clash_within_block})
            if (clash) threads.insert({clash->first, clash->second});
        if (array.has_plain_writes && array.writes->totals.touched < plan.arrays[i].cells()) threads.insert(0);
    }
    return threads;
}

bool has_barriers(const Plan& plan) {
    return plan.code->module.text.contains("bar.sync") || plan.code->module.text.contains("bar.red");
}

void add_replayed_findings(const Plan& plan, const Record& record, const AnalysisOptions& options, Analysis& analysis,
                           Progress& progress) {
    bool needs_replay = has_barriers(plan);
    for (std::size_t i = 0; i < plan.arrays.size(); ++i)
        needs_replay |= !is_free_of_races(plan.arrays[i], record.arrays[i]);
    const std::set<ThreadId> witnesses = witnesses_in(plan, record);
    const bool wants_many = needs_replay && !options.map_only;
    const Sample sample =
        sample_blocks(plan, record, wants_many ? options.replay_budget : options.replay_budget / 64, witnesses);
    const bool replays = !record.ended_early && (wants_many || !witnesses.empty());

    SiteFinder sites;
    RaceFinder races(plan, record);
    std::vector<Fault> faults = record.faults;
    if (replays)
        for (Fault& fault : sample.replay(plan, {&sites, &races}, options.limits, progress))
            if (fault.kind == Fault::Kind::BarrierDivergence && record.backend == Backend::Cuda)
                add_fault(faults, std::move(fault));
    analysis.race_coverage = {
        record.ended_early ? 0 : (!needs_replay ? sample.coverage.of : (replays ? sample.coverage.blocks : 0)),
        sample.coverage.of};
    analysis.findings = map_findings(plan, record, faults, sites);
    for (Finding& finding : races.findings()) analysis.findings.push_back(std::move(finding));

    for (u32 i = 0; i < plan.arrays.size() && !record.ended_early; ++i) {
        const u64 shared = record.arrays[i].writes->totals.several_threads;
        const bool has_race =
            std::ranges::any_of(analysis.findings, [&](const Finding& f) { return f.kind == Race && f.array == i; });
        if (shared == 0 || has_race || plan.arrays[i].space == Space::Shared) continue;
        const char* const how = !record.arrays[i].has_plain_writes
                                    ? ", atomically"
                                    : (record.arrays[i].clash_across_blocks || record.arrays[i].clash_within_block
                                           ? ", with no race"
                                           : ", in different launches");
        analysis.findings.push_back({Overlap, Severity::Note, i, sites.write_lines[i],
                                     fmt::format("{} of {} {} written by several threads{}.", counted(shared, "cell"),
                                                 plan.arrays[i].name, shared == 1 ? "is" : "are", how),
                                     shared});
    }
}

Totals global_writes(const Plan& plan, const Record& record) {
    Totals sum;
    for (std::size_t i = 0; i < plan.arrays.size(); ++i) {
        if (plan.arrays[i].space == Space::Shared) continue;
        sum.accesses += record.arrays[i].writes->totals.accesses;
        sum.touched += record.arrays[i].writes->totals.touched;
    }
    return sum;
}

void allow(const Plan& plan, const std::string& entry, std::vector<Finding>& findings) {
    const std::size_t colon = entry.find(':');
    const std::optional<FindingKind> kind = finding_kind_named(entry.substr(0, colon));
    if (!kind)
        throw Refusal(fmt::format("--allow: '{}' is no kind of finding", entry.substr(0, colon)),
                      "The kinds are those in brackets after each finding, such as gap or race.");
    const std::optional<u32> array =
        colon == std::string::npos ? std::nullopt : plan.find_array(entry.substr(colon + 1));
    if (colon != std::string::npos && !array)
        throw Refusal(fmt::format("--allow: there is no array called '{}'", entry.substr(colon + 1)));
    for (Finding& finding : findings)
        if (finding.kind == *kind && (!array || finding.array == array)) finding.severity = Severity::Note;
}

std::string verdict_on_errors(const Plan& plan, const Record& record, const std::vector<Finding>& findings) {
    std::vector<std::string> parts;
    std::set<std::pair<FindingKind, std::optional<u32>>> told;
    u64 strays = 0;
    for (const Finding& finding : findings)
        strays += is_error(finding) && finding.kind == OutOfBounds ? finding.count : 0;
    for (const Finding& finding : findings) {
        if (!is_error(finding) ||
            !told.emplace(finding.kind, finding.kind == OutOfBounds ? std::nullopt : finding.array).second)
            continue;
        const std::string name = finding.array ? plan.arrays[*finding.array].name : "";
        const Totals writes = finding.array ? record.arrays[*finding.array].writes->totals : Totals{};
        switch (finding.kind) {
        case InvalidLaunch: parts.push_back(finding.message.substr(0, finding.message.size() - 1)); break;
        case OutOfBounds: parts.push_back(counted(strays, "access") + " out of bounds"); break;
        case Misaligned: parts.push_back(counted(finding.count, "misaligned access")); break;
        case Gap:
            parts.push_back(fmt::format("{} of {} never written", grouped(finding.count),
                                        counted(plan.arrays[*finding.array].cells(), "cell")));
            break;
        case Race:
            parts.push_back(writes.several_threads > 0 && finding.witnesses[0].writes && finding.witnesses[1].writes
                                ? counted(writes.several_threads, "cell") + " written by several threads"
                                : "threads race on " + name);
            break;
        case UninitializedRead: parts.push_back(name + " is read before it is written"); break;
        case BarrierDivergence: parts.emplace_back("threads wait at different barriers"); break;
        case NoProgress: parts.emplace_back("the kernel does not finish"); break;
        case Assertion: parts.push_back(counted(finding.count, "failed assertion")); break;
        case WrongValue: parts.push_back(counted(finding.count, "wrong value")); break;
        default: parts.emplace_back("nothing is written");
        }
    }
    std::string verdict = join(parts, "; ");
    verdict[0] = static_cast<char>(std::toupper(static_cast<u8>(verdict[0])));
    return verdict;
}

std::string verdict_of(const Plan& plan, const Record& record, const AnalysisOptions& options,
                       const Analysis& analysis) {
    if (analysis.has_errors()) return verdict_on_errors(plan, record, analysis.findings);
    const Totals writes = global_writes(plan, record);
    const auto has = [&](FindingKind kind) { return std::ranges::contains(analysis.findings, kind, &Finding::kind); };
    if (std::ranges::any_of(analysis.findings, [](const Finding& finding) { return finding.kind <= NoEffect; }))
        return "No errors but those that are allowed";
    if (writes.accesses == 0)
        return "No array is written; " + counted(record.printed.size() + record.prints_left_out, "printf call");
    bool is_whole = true;
    for (std::size_t i = 0; i < plan.arrays.size(); ++i)
        is_whole &= plan.arrays[i].space == Space::Shared || record.arrays[i].writes->totals.touched == 0 ||
                    record.arrays[i].writes->totals.touched == plan.arrays[i].cells();
    const std::string cells = is_whole ? "Every cell" : counted(writes.touched, "cell");
    const std::string how =
        writes.accesses == writes.touched ? "exactly once" : (has(Overlap) ? "with no race" : "by one thread");
    return fmt::format("{} written {}{}", cells, how, options.expectations.empty() ? "" : ", with the expected values");
}

} // namespace

bool Analysis::has_errors() const {
    return std::ranges::any_of(findings, is_error);
}

Analysis analyse(const Plan& plan, const Record& record, const AnalysisOptions& options, Progress& progress) {
    Analysis analysis;
    add_replayed_findings(plan, record, options, analysis, progress);
    const bool has_run = !record.ended_early && plan.threads() > 0;
    for (const Expectation& expectation : options.expectations)
        if (has_run) check_values(plan, record, expectation, options.tolerance, analysis, progress);
    if (!analysis.has_errors() && global_writes(plan, record).accesses == 0 && record.printed.empty() &&
        record.prints_left_out == 0)
        analysis.findings.push_back({.kind = NoEffect, .message = "The kernel writes no array and prints nothing."});
    if (options.optimized && has_run) {
        try {
            analysis.cost = count_cost(plan, record, options, analysis.findings, progress);
        } catch (const Refusal& refusal) {
            analysis.why_no_cost = refusal.diagnostics().front().message;
        }
    }
    for (const std::string& entry : options.allow) allow(plan, entry, analysis.findings);
    std::ranges::stable_sort(analysis.findings, {},
                             [](const Finding& finding) { return std::pair(finding.severity, finding.kind); });
    analysis.verdict = verdict_of(plan, record, options, analysis);
    return analysis;
}

} // namespace threadmap
