#include "judge/analysis/host_findings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum FindingKind;
using Kind = HostFault::Kind;

std::pair<FindingKind, Severity> kind_of(Kind kind) {
    switch (kind) {
    case Kind::Expectable: return {FailedCall, Severity::Note};
    case Kind::Refused: return {ApiError, Severity::Error};
    case Kind::UseAfterFree: return {UseAfterFree, Severity::Error};
    case Kind::HostAccess: return {HostAccess, Severity::Error};
    case Kind::ShortCopy: return {ShortCopy, Severity::Error};
    case Kind::LostResult:
    case Kind::NoLaunch: return {NoEffect, Severity::Error};
    case Kind::PrintfFormat: return {PrintfFormat, Severity::Error};
    case Kind::OddPrintfFormat: return {PrintfFormat, Severity::Warning};
    case Kind::Crash:
    case Kind::ExitStatus: return {ProgramFailed, Severity::Error};
    case Kind::Endless:
    case Kind::EndlessKernel: return {NoProgress, Severity::Error};
    case Kind::TooManyCalls: return {NoProgress, Severity::Warning};
    case Kind::OutOfBounds: return {OutOfBounds, Severity::Error};
    case Kind::Misaligned: return {Misaligned, Severity::Error};
    case Kind::Assertion: return {Assertion, Severity::Error};
    }
    return {ProgramFailed, Severity::Error};
}

/// A copy of a part is right if the kernels use no more than that.
bool is_used_beyond_a_short_copy(const Array& array, const ArrayRecord& record) {
    return std::max(record.reads->totals.touched, record.writes->totals.touched) > array.cells() / array.element_size;
}

} // namespace

void add_host_findings(const Plan& plan, const Record& record, std::vector<Finding>& findings) {
    if (!plan.program) return;
    const std::vector<Finding> recorded = findings;
    for (const HostFault& fault : plan.program->faults) {
        auto [kind, severity] = kind_of(fault.kind);
        const bool is_of_a_launch = fault.kind >= Kind::OutOfBounds;
        if (is_of_a_launch && (std::ranges::contains(recorded, kind, &Finding::kind))) continue;
        // Optimised code traps where it is sure to follow a null pointer.
        if (fault.kind == Kind::Assertion && std::ranges::contains(recorded, OutOfBounds, &Finding::kind)) continue;
        if (fault.kind == Kind::ShortCopy && fault.array &&
            !is_used_beyond_a_short_copy(plan.arrays[*fault.array], record.arrays[*fault.array]))
            continue;
        // A program that reports another error by its status has not made a second mistake.
        if (fault.kind == Kind::ExitStatus && std::ranges::any_of(findings, &Finding::is_error))
            severity = Severity::Note;
        const std::string times = fault.count > 1 ? fmt::format(" This happens {} times.", grouped(fault.count)) : "";
        findings.push_back({kind, severity, fault.array, fault.line,
                            fault.message + (kind == PrintfFormat ? "" : times), fault.count});
    }
}

} // namespace threadmap
