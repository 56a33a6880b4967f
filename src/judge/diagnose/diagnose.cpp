#include "judge/diagnose/diagnose.hpp"

#include "code/syntax/syntax.hpp"
#include "judge/analysis/severities.hpp"
#include "judge/analysis/unchecked.hpp"
#include "judge/analysis/verdict.hpp"
#include "judge/diagnose/bank_fixes.hpp"
#include "judge/diagnose/compiled_causes.hpp"
#include "judge/diagnose/diff.hpp"
#include "judge/diagnose/evidence.hpp"
#include "judge/diagnose/miniature.hpp"
#include "judge/diagnose/search.hpp"
#include "judge/diagnose/source_faults.hpp"
#include "judge/diagnose/symptom.hpp"
#include "judge/diagnose/unread_data.hpp"
#include "judge/diagnose/versions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum FindingKind;

bool is_a_fault(const Finding& finding) {
    return finding.is_error() && !finding.is_denied;
}

/// Each trial of a program runs all of it again, and needs its source.
bool can_be_tried_again(const Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    if (!plan.overridden.empty()) return false; // a fix would fit the program to a size that it does not have
    if (!plan.program) return true;
    const bool has_crashed = std::ranges::contains(outcome.analysis.findings, HostAccess, &Finding::kind);
    return outcome.job.program.executable.empty() && (!plan.launches.empty() || has_crashed) &&
           !plan.program->has_hit_a_limit &&
           !std::ranges::contains(plan.program->faults, HostFault::Kind::TooManyCalls, &HostFault::kind);
}

std::optional<Proof> mend_at_any_size(const Outcome& failed, Search& search) {
    const auto fails_alike = [&](const Outcome& small) {
        return errors_missing_from(failed, small) + errors_missing_from(small, failed) == 0;
    };
    if (work_of(failed) > work_of_a_small_run)
        if (auto proof = proof_from_a_miniature(failed, search, fails_alike, std::bind_front(&Search::mend, &search)))
            return proof;
    return search.mend(failed);
}

Fix fix_from(const Outcome& outcome, const Proof& proof, Search& search) {
    Fix fix = proof.candidate.fix;
    Job given = outcome.job;
    Job mended = proof.outcome.job;
    if (outcome.text_as_given) {
        // A diff must apply to the user's own text, so one that changes code brings the tidying with it.
        given.source.text = *outcome.text_as_given;
        if (fix.edits.empty()) mended.source.text = given.source.text;
    }
    fix.diff = diff_between(given, mended);
    if (proof.outcome.analysis.has_errors()) {
        fix.caveat = "Another fault remains: " + uncapitalised(proof.outcome.analysis.verdict) + ".";
        return fix;
    }
    const auto [sizes, failure] = search.try_other_sizes(proof.outcome, false);
    if (!failure.empty()) fix.caveat = fmt::format("A second fault shows at {}: {}.", sizes, failure);
    std::vector<std::string> facts = what_is_verified(outcome, proof.outcome);
    if (facts.size() > 1) facts.back().insert(0, "and ");
    fix.verified = fmt::format("With it, {}.{}", join(facts, ", "),
                               sizes.empty() || !failure.empty() ? "" : " It passes at " + sizes + " too.");
    if (outcome.job.expect.empty() && !std::ranges::contains(outcome.analysis.findings, ProgramFailed, &Finding::kind))
        fix.verified += " Nothing says what the values should be.";
    return fix;
}

void name_the_cause(Outcome& outcome, const Proof& proof, Search& search) {
    const std::optional<Fix> fix = proof.has_a_rival ? std::nullopt : std::optional(fix_from(outcome, proof, search));
    for (Finding& finding : outcome.analysis.findings) {
        if (!is_a_fault(finding) || has_error_like(proof.outcome, finding)) continue;
        finding.cause = name_of(proof.candidate.cause);
        finding.explanation = proof.candidate.explanation;
        if (!fix && proof.candidate.cause == Cause::MissingBorder)
            finding.explanation += " Nothing here says which is meant, so no fix is offered.";
        else if (!fix && proof.candidate.cause == Cause::MissingHalo)
            finding.explanation += " Nothing here says what lies beyond the edge, so no fix is offered.";
        else if (!fix)
            finding.explanation = "Perhaps: " + uncapitalised(finding.explanation) +
                                  " But another change does as well, and gives another result, so no fix is offered.";
        finding.fix = fix;
    }
}

/// Printed indices may repeat or skip on purpose, so only a slip that nobody makes on purpose counts against them.
void look_for_a_slip_in_indices(Outcome& outcome, Search& search, Progress& progress) {
    const std::optional<u32> probe = outcome.plan->find_array("probe");
    if (!std::ranges::contains(outcome.analysis.findings, probe, &Finding::array)) return;
    progress.begin("Looking for the cause");
    const std::optional<Outcome> judged = search.run(outcome.job);
    if (!judged || !judged->unprobed || !judged->analysis.has_errors()) return;
    std::vector<Candidate> slips = candidates_for(*judged);
    std::erase_if(slips, [](const Candidate& candidate) {
        return !is_among(candidate.cause, {Cause::GridDimForBlockDim, Cause::BlockDimForGridDim, Cause::WrongAxis,
                                           Cause::WrongLoopStep}) &&
               !(candidate.is_telling &&
                 is_among(candidate.cause, {Cause::WrongOperator, Cause::GridTooSmall, Cause::LaunchRank})) &&
               !(candidate.cause == Cause::MissingIndexTerm && candidate.is_a_sum);
    });
    const auto distinct_indices = [](const Outcome& probed) {
        return probed.record->arrays[*probed.plan->find_array("probe")].writes->totals.touched;
    };
    const std::optional<Proof> proof = search.first_proof(*judged, slips, [&](const Outcome& tried) {
        return tried.unprobed && distinct_indices(tried) >= distinct_indices(*judged);
    });
    if (!proof) return;
    const std::optional<Cost> cost = outcome.analysis.cost;
    outcome.analysis = judged->analysis;
    outcome.analysis.cost = cost;
    outcome.analysis.unchecked = unchecked_in(*outcome.plan, *outcome.record, {}, outcome.analysis);
    name_the_cause(outcome, *proof, search);
}

/// What was only suspected is an error, as a small change mends it.
void convict(Outcome& outcome, const Outcome& judged, const Proof& proof, Search& search) {
    outcome.analysis = judged.analysis;
    outcome.analysis.verdict = verdict_of(*outcome.plan, *outcome.record, {}, outcome.analysis);
    name_the_cause(outcome, proof, search);
}

u64 written_and_not_read(const Outcome& outcome, u32 array) {
    const ArrayRecord& seen = outcome.record->arrays[array];
    return seen.writes->totals.touched - std::min(seen.writes->totals.touched, seen.reads->totals.touched);
}

/// A halo's corners are loaded in vain too, so only gridDim for blockDim counts against a tile that is not all read.
void look_for_a_slip_in_tiles(Outcome& outcome, Search& search, Progress& progress) {
    const Plan& plan = *outcome.plan;
    if (work_of(outcome) > work_of_a_small_run || plan.is_guessed) return;
    for (u32 tile = 0; tile < plan.arrays.size(); ++tile) {
        const u64 unread = written_and_not_read(outcome, tile);
        if (plan.arrays[tile].space != Space::Shared || unread == 0) continue;
        Outcome judged = outcome;
        std::vector<Finding>& findings = judged.analysis.findings;
        findings.insert(findings.begin(),
                        {.kind = UnreadInput,
                         .array = tile,
                         .message = fmt::format("{} of {} {} written and never read.", counted(unread, "cell"),
                                                plan.arrays[tile].name, unread == 1 ? "is" : "are"),
                         .count = unread});
        set_severities(plan, outcome.job.allow, {}, findings);
        if (!findings.front().is_error()) continue;
        std::vector<Candidate> slips = candidates_for(judged);
        std::erase_if(slips, [](const Candidate& slip) { return slip.cause != Cause::GridDimForBlockDim; });
        progress.begin("Looking for the cause");
        const std::optional<Proof> proof = search.first_proof(
            judged, slips, [&](const Outcome& tried) { return written_and_not_read(tried, tile) == 0; });
        if (!proof) continue;
        findings.front().line = line_at(outcome.job.source.text, proof->candidate.fix.edits.front().offset);
        return convict(outcome, judged, *proof, search);
    }
}

void look_at_other_sizes(Outcome& outcome, Search& search, Progress& progress) {
    progress.begin("Trying other sizes");
    const auto [sizes, failure] = search.try_other_sizes(outcome, true);
    if (failure.empty()) return;
    Analysis& analysis = outcome.analysis;
    analysis.findings.insert(std::ranges::find_if_not(analysis.findings, &Finding::is_error),
                             {.kind = SizeDependent,
                              .severity = Severity::Warning,
                              .message = fmt::format("Right at these sizes, but not at {}: {}.", sizes, failure)});
    set_severities(*outcome.plan, outcome.job.allow, outcome.job.deny, analysis.findings);
    if (analysis.has_errors()) analysis.verdict = verdict_of(*outcome.plan, *outcome.record, {}, analysis);
}

struct TriedFault {
    Finding finding;
    std::optional<Proof> proof; ///< of its change alone
};

std::optional<TriedFault> with_its_trial(const SourceFault& fault, const Outcome& outcome, Search& search) {
    const auto is_elsewhere = [](const TextEdit& edit) { return edit.offset == std::string::npos; };
    std::vector<Finding> judged{fault.finding};
    set_severities(*outcome.plan, outcome.job.allow, {}, judged);
    TriedFault result{judged.front()};
    if (fault.change && std::ranges::none_of(fault.change->fix.edits, is_elsewhere) && can_be_tried_again(outcome) &&
        result.finding.is_error())
        if (const std::optional<Outcome> changed = search.run(apply_fix(outcome.job, fault.change->fix)))
            result.proof = {*fault.change, *changed};
    if (fault.is_only_suspected && (!result.proof || work_of(result.proof->outcome) <= work_of(outcome)))
        return std::nullopt;
    return result;
}

/// A trial does not look for what only the source shows, or for what leaves an input unread. Those would be the next
/// errors.
Proof with_the_next_slip(const Outcome& failed, Proof proof, Search& search, Progress& progress, int most_slips = 3) {
    if (proof.has_a_rival || proof.outcome.analysis.has_errors()) return proof;
    Outcome judged = proof.outcome;
    for (const SourceFault& fault : faults_in_the_source(judged, progress)) {
        const std::optional<TriedFault> next = with_its_trial(fault, judged, search);
        if (!next || !next->finding.is_error()) continue;
        if (next->proof && !next->proof->outcome.analysis.has_errors() && most_slips > 0)
            return with_the_next_slip(failed, joined(failed, proof.candidate, *next->proof), search, progress,
                                      most_slips - 1);
        Analysis& analysis = proof.outcome.analysis;
        analysis.findings.insert(analysis.findings.begin(), next->finding);
        analysis.verdict = verdict_of(*judged.plan, *judged.record, {}, analysis);
        return proof;
    }
    const std::optional<Proof> second = slip_in_reads(judged, search, progress);
    if (second) return joined(failed, proof.candidate, *second);
    blame_unread_ends(proof.outcome);
    return proof;
}

/// Returns whether one is an error.
bool look_in_the_source(Outcome& outcome, Search& search, Progress& progress) {
    Analysis& analysis = outcome.analysis;
    bool has_one = false;
    for (const SourceFault& fault : faults_in_the_source(outcome, progress)) {
        std::optional<TriedFault> found = with_its_trial(fault, outcome, search);
        if (!found) continue;
        auto& [finding, first] = *found;
        if (first) {
            finding.cause = name_of(first->candidate.cause);
            // A loop that goes further may need a guard.
            const std::optional<Proof> sequel =
                errors_missing_from(first->outcome, outcome) > 0 ? search.mend(first->outcome) : std::nullopt;
            const Proof proof = sequel && !sequel->has_a_rival ? joined(outcome, first->candidate, *sequel)
                                                               : with_the_next_slip(outcome, *first, search, progress);
            finding.explanation = proof.candidate.explanation;
            if (!proof.has_a_rival) finding.fix = fix_from(outcome, proof, search);
        }
        has_one |= finding.is_error();
        analysis.findings.insert(std::ranges::find_if_not(analysis.findings, &Finding::is_error), finding);
    }
    if (has_one) analysis.verdict = verdict_of(*outcome.plan, *outcome.record, {}, analysis);
    return has_one;
}

/// One version may be meant to do less than another, so it is an error only if a small change makes up for it.
void look_at_one_version(Version version, Outcome& outcome, Runner& runner, Progress& progress) {
    Outcome judged = outcome;
    if (!narrow_to(version, judged)) return;
    std::vector<Finding> gaps = judged.analysis.findings;
    std::erase_if(gaps, std::not_fn(&Finding::is_error));
    progress.begin("Looking for the cause");
    Search search(outcome, runner, progress);
    search.judge_through([version](Outcome& tried) { narrow_to(version, tried); });
    const std::optional<Proof> proof =
        gaps.empty() ? slip_in_reads(judged, search, progress) : mend_at_any_size(judged, search);
    std::vector<Finding>& findings = outcome.analysis.findings;
    if (proof && !proof->outcome.analysis.has_errors()) {
        convict(outcome, judged, with_the_next_slip(judged, *proof, search, progress), search);
    } else {
        for (Finding& gap : gaps) gap.severity = Severity::Warning;
        set_severities(*outcome.plan, {}, outcome.job.deny, gaps);
        findings.insert(findings.begin(), gaps.begin(), gaps.end());
        if (outcome.analysis.has_errors())
            outcome.analysis.verdict = verdict_of(*outcome.plan, *outcome.record, {}, outcome.analysis);
    }
}

void look_for_the_cause(Outcome& outcome, Search& search, Progress& progress) {
    progress.begin("Looking for the cause");
    Outcome failed = outcome;
    std::erase_if(failed.analysis.findings, [](const Finding& finding) { return finding.is_denied; });
    if (const std::optional<Proof> proof = mend_at_any_size(failed, search))
        return name_the_cause(outcome, with_the_next_slip(failed, *proof, search, progress), search);
    outcome.analysis.why_no_cause = search.how_it_was_cut_short();
    const Job& job = outcome.job;
    if (!has_ending(job.source.path, ".ptx") && syntax_of(job.source, job.compiler, progress)->file().children.empty())
        outcome.analysis.why_no_cause = "The code was not searched for a cause, as threadmap's parser failed on it.";
}

} // namespace

Job apply_fix(Job job, const Fix& fix) {
    job.source.text = apply_edits(job.source.text, fix.edits);
    for (const auto& [flag, value] : fix.flags)
        (flag == "grid" ? job.launch.grid : (flag == "block" ? job.launch.block : job.launch.shared)) = value;
    return job;
}

void diagnose(Outcome& outcome, Runner& runner, Progress& progress) {
    std::vector<Finding>& findings = outcome.analysis.findings;
    if (!outcome.job.compiler.ptx.empty()) {
        Search search(outcome, runner, progress);
        if (std::ranges::any_of(findings, is_a_fault)) name_a_cause_without_the_source(outcome, search, progress);
        return;
    }
    const auto is_more_than_a_wrong_result = [](const Finding& finding) {
        return is_a_fault(finding) && finding.kind != WrongValue && finding.kind != ProgramFailed;
    };
    if (Search search(outcome, runner, progress);
        std::ranges::none_of(findings, is_more_than_a_wrong_result) && look_in_the_source(outcome, search, progress))
        return;
    if (can_be_tried_again(outcome)) {
        Search search(outcome, runner, progress);
        if (std::ranges::any_of(findings, is_a_fault)) {
            look_for_the_cause(outcome, search, progress);
        } else if (outcome.unprobed) {
            look_for_a_slip_in_indices(outcome, search, progress);
        } else {
            Outcome judged = outcome;
            if (const std::optional<Proof> proof = slip_in_reads(judged, search, progress))
                convict(outcome, judged, with_the_next_slip(judged, *proof, search, progress), search);
            else if (judged = outcome; const std::optional<Proof> other = slip_in_passing_results(judged, search))
                convict(outcome, judged, *other, search);
            blame_unread_ends(outcome);
            for (const Version version : {Version::Last, Version::First})
                look_at_one_version(version, outcome, runner, progress);
            if (std::ranges::none_of(findings, is_a_fault)) look_for_a_slip_in_tiles(outcome, search, progress);
            if (std::ranges::none_of(findings, is_a_fault) && !outcome.is_fitted)
                look_at_other_sizes(outcome, search, progress);
            if (std::ranges::none_of(findings, is_a_fault)) offer_bank_fixes(outcome, runner, progress);
        }
    } else {
        blame_unread_ends(outcome);
    }
    const auto has_a_cause = [](const Finding& finding) { return !finding.cause.empty(); };
    if (const auto first = std::ranges::find_if(findings, is_a_fault);
        first != findings.end() && std::ranges::none_of(findings, has_a_cause))
        first->explanation = arithmetic_behind(outcome, *first, progress);
}

} // namespace threadmap
