#include "judge/analysis/verdict.hpp"

#include <fmt/format.h>

#include <set>

namespace threadmap {
namespace {

using enum FindingKind;

std::string verdict_on_errors(const Plan& plan, const Record& record, const std::vector<Finding>& findings) {
    std::vector<std::string> parts;
    std::set<std::pair<FindingKind, std::optional<u32>>> told;
    u64 strays = 0;
    for (const Finding& finding : findings)
        strays += finding.is_error() && finding.kind == OutOfBounds ? finding.count : 0;
    for (const Finding& finding : findings) {
        if (!finding.is_error() ||
            !told.emplace(finding.kind, finding.kind == OutOfBounds ? std::nullopt : finding.array).second)
            continue;
        if (finding.is_denied && finding.kind > NoEffect) {
            parts.push_back(fmt::format("{} is denied", name_of(finding.kind)));
            continue;
        }
        if (!finding.headline.empty()) {
            parts.push_back(finding.headline);
            continue;
        }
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
        case UninitializedRead:
            parts.push_back((name.empty() ? "a variable" : name) + " is read before it is written");
            break;
        case BarrierDivergence: parts.emplace_back("threads do not all wait at the same barrier"); break;
        case WarpSync: parts.emplace_back("the lanes of a warp-wide call do not match its mask"); break;
        case NoProgress:
            parts.emplace_back(finding.witnesses.empty() ? "the program does not finish"
                                                         : "the kernel does not finish");
            break;
        case Assertion: parts.push_back(counted(finding.count, "failed assertion")); break;
        case WrongValue: parts.push_back(counted(finding.count, "wrong value")); break;
        case ApiError: parts.emplace_back("CUDA refuses a call"); break;
        case HostAccess: parts.push_back("the host has a bad access to " + (name.empty() ? "an array" : name)); break;
        case UseAfterFree: parts.push_back((name.empty() ? "memory" : name) + " is used after it is freed"); break;
        case MissingSync: parts.push_back((name.empty() ? "memory" : name) + " is used without a wait"); break;
        case ShortCopy: parts.push_back("only part of " + name + " is copied"); break;
        case PrintfFormat: parts.emplace_back("a format does not fit its arguments"); break;
        case ProgramFailed: parts.emplace_back("the program fails"); break;
        case RepeatedWork: parts.emplace_back("a sum takes some terms more than once"); break;
        case CrossedAxes: parts.emplace_back("a tile is read along the wrong axis"); break;
        case UnreadInput: parts.push_back(counted(finding.count, "cell") + " of " + name + " never read"); break;
        default: parts.push_back(finding.array ? "the result in " + name + " is lost" : "nothing is written");
        }
    }
    parts.erase(std::ranges::unique(parts).begin(), parts.end());
    if (parts.front().ends_with(" is denied")) return join(parts, "; ");
    // An array's name keeps its case.
    const auto starts_it = [&](const Array& array) { return parts.front().starts_with(array.name + " is "); };
    return std::ranges::any_of(plan.arrays, starts_it) ? join(parts, "; ") : capitalised(join(parts, "; "));
}

std::string verdict_on_indices(const Plan& plan, const Record& record) {
    const u32 probe = *plan.find_array("probe");
    const Totals& writes = record.arrays[probe].writes->totals;
    const u64 cells = plan.arrays[probe].cells();
    if (writes.touched == cells && writes.several_threads == 0 && writes.strays == 0)
        return fmt::format("{} {} by one thread",
                           cells == 1 ? "One index is" : "Each of " + grouped(cells) + " indices is",
                           plan.probed_indices);
    std::string verdict =
        fmt::format("{} of {} indices {}", grouped(writes.touched), grouped(cells), plan.probed_indices);
    if (writes.several_threads > 0) verdict += fmt::format(", {} by several threads", grouped(writes.several_threads));
    return writes.strays == 0 ? verdict : fmt::format("{}; {} out of range", verdict, grouped(writes.strays));
}

} // namespace

Totals global_writes(const Plan& plan, const Record& record) {
    Totals sum;
    for (std::size_t i = 0; i < plan.arrays.size(); ++i) {
        if (plan.arrays[i].space == Space::Shared) continue;
        sum.accesses += record.arrays[i].writes->totals.accesses;
        sum.touched += record.arrays[i].writes->totals.touched;
    }
    return sum;
}

u64 printf_calls(const Record& record) {
    return record.printed.size() + record.prints_left_out;
}

std::string verdict_of(const Plan& plan, const Record& record, const AnalysisOptions& options,
                       const Analysis& analysis) {
    if (analysis.has_errors()) return verdict_on_errors(plan, record, analysis.findings);
    if (!plan.probed_indices.empty()) return verdict_on_indices(plan, record);
    const Totals writes = global_writes(plan, record);
    const auto has = [&](FindingKind kind) { return std::ranges::contains(analysis.findings, kind, &Finding::kind); };
    if (std::ranges::any_of(analysis.findings, [](const Finding& finding) {
            return finding.kind <= NoEffect && finding.severity == Severity::Note;
        }))
        return "No errors but those that are allowed";
    if (record.ended_early) return "The run was stopped in a long loop";
    if (plan.launches.empty()) return "The program runs, and launches no kernel of its own";
    if (writes.accesses + printf_calls(record) == 0) return "The kernels run, and write no array";
    if (writes.accesses == 0) return "No array is written; " + counted(printf_calls(record), "printf call");
    bool is_whole = true;
    for (std::size_t i = 0; i < plan.arrays.size(); ++i)
        is_whole &= plan.arrays[i].space == Space::Shared || record.arrays[i].writes->totals.touched == 0 ||
                    record.arrays[i].writes->totals.touched == plan.arrays[i].cells();
    const std::string cells = is_whole ? "Every cell" : counted(writes.touched, "cell");
    const std::string how =
        writes.accesses == writes.touched ? "exactly once" : (has(Overlap) ? "with no race" : "by one thread");
    return fmt::format("{} written {}{}", cells, how, options.expectations.empty() ? "" : ", with the expected values");
}

} // namespace threadmap
