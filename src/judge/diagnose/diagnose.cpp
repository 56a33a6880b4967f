#include "judge/diagnose/diagnose.hpp"

#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/diff.hpp"
#include "judge/diagnose/sweep.hpp"

#include <fmt/format.h>

#include "judge/analysis/unchecked.hpp"
#include <algorithm>
#include <cctype>
#include <chrono>
#include <set>
#include <span>

namespace threadmap {
namespace {

using enum FindingKind;
using namespace std::chrono_literals;

constexpr std::size_t most_trials = 160;
constexpr std::size_t most_second_searches = 3;
constexpr auto longest_search = 30s;
/// In threads and accesses.
constexpr u64 work_of_a_search = u64{1} << 28U;
constexpr u64 work_of_a_small_run = u64{1} << 21U;

u64 work_of(const Outcome& outcome) {
    u64 work = outcome.plan->threads();
    for (const ArrayRecord& array : outcome.record->arrays)
        work += array.writes->totals.accesses + array.reads->totals.accesses;
    return work;
}

bool has_error_like(const Outcome& outcome, const Finding& wanted) {
    return outcome.analysis.has_error(wanted.kind, wanted.array);
}

std::size_t errors_missing_from(const Outcome& outcome, const Outcome& other) {
    return std::ranges::count_if(outcome.analysis.findings, [&](const Finding& finding) {
        return finding.is_error() && !has_error_like(other, finding);
    });
}

/// Doing less is no fix: a change must still write and read what it did.
bool keeps_the_work(const Outcome& before, const Outcome& after) {
    if (before.record->ended_early) return true;
    if (before.plan->arrays.size() != after.plan->arrays.size()) return false;
    for (std::size_t i = 0; i < before.plan->arrays.size(); ++i) {
        const ArrayRecord& old = before.record->arrays[i];
        const ArrayRecord& now = after.record->arrays[i];
        const bool had_a_gap = has_error_like(before, {.kind = Gap, .array = static_cast<u32>(i)});
        const bool was_wrong = had_a_gap ||
                               has_error_like(before, {.kind = OutOfBounds, .array = static_cast<u32>(i)}) ||
                               has_error_like(before, {.kind = Race, .array = static_cast<u32>(i)});
        if (before.plan->arrays[i].space == Space::Shared) continue;
        if (now.writes->totals.touched * (was_wrong ? 2 : 1) < old.writes->totals.touched) return false;
        if (!had_a_gap && now.reads->totals.touched * 2 < old.reads->totals.touched && now.writes->totals.touched == 0)
            return false;
    }
    return true;
}

u64 distinct_indices(const Outcome& probed) {
    return probed.record->arrays[*probed.plan->find_array("probe")].writes->totals.touched;
}

/// A candidate, and the run that it gave.
struct Proof {
    Candidate candidate;
    Outcome outcome;
};

class Search {
public:
    Search(const Outcome& outcome, Runner& runner, Progress& progress)
        : runner_(runner), progress_(progress), deadline_(std::chrono::steady_clock::now() + longest_search) {
        const bool is_large = work_of(outcome) > work_of_a_small_run && !outcome.record->ended_early;
        options_ = {.backend =
                        is_large && outcome.record->backend == Backend::Cuda ? BackendChoice::Auto : BackendChoice::Cpu,
                    .depth = Depth::Errors,
                    .judges_probe = !outcome.analysis.has_errors() && !outcome.plan->probed_indices.empty(),
                    .is_a_trial = true};
        options_.is_unconfined = outcome.is_unconfined;
        for (const Finding& finding : outcome.analysis.findings)
            if (finding.is_an_excused_gap) excused_.insert(*finding.array);
        options_.limits.loop_budget =
            std::clamp<u64>(outcome.record->ended_early ? 0 : work_of(outcome), 1U << 17U, options_.limits.loop_budget);
    }

    std::optional<Outcome> run(const Job& job) {
        try {
            Progress quiet(&progress_);
            progress_.report(static_cast<double>(++trials_) / most_trials);
            Outcome outcome = runner_.run(job, options_, quiet);
            if (outcome.plan->launches.empty()) return std::nullopt;
            work_ += outcome.record->backend == Backend::Cuda ? work_of(outcome) / 16 : work_of(outcome);
            return outcome;
        } catch (const Refusal&) {
            return std::nullopt;
        }
    }

    /// A change that only turns a fault into a gap which nobody notices is no fix.
    std::optional<Outcome> run_as_a_fix(const Job& job) {
        std::optional<Outcome> outcome = run(job);
        for (Finding& finding : outcome ? std::span(outcome->analysis.findings) : std::span<Finding>{})
            if (finding.is_an_excused_gap && !excused_.contains(*finding.array))
                std::tie(finding.kind, finding.severity) = std::pair(Gap, Severity::Error);
        return outcome;
    }

    /// The first candidate that leaves no error; else two in a row that do; else the one that mends the most.
    std::optional<Proof> mend(const Outcome& failed, bool may_chain) {
        std::vector<Proof> steps;
        for (const Candidate& candidate : candidates_for(failed)) {
            if (is_spent() || (!may_chain && !candidate.is_telling)) continue;
            const std::optional<Outcome> tried = run_as_a_fix(apply_fix(failed.job, candidate.fix));
            if (!tried || !keeps_the_work(failed, *tried)) continue;
            if (!tried->analysis.has_errors()) return trimmed(failed, {candidate, *tried});
            if (!may_chain || errors_missing_from(failed, *tried) == 0 || tried->record->ended_early ||
                has_error_like(*tried, {.kind = InvalidLaunch}))
                continue;
            if (candidate.is_telling ||
                (candidate.cause == "missing_barrier" && errors_missing_from(*tried, failed) == 0))
                steps.push_back({candidate, *tried});
        }
        std::ranges::stable_sort(steps, std::greater(),
                                 [&](const Proof& step) { return errors_missing_from(failed, step.outcome); });
        for (std::size_t i = 0; i < std::min(steps.size(), most_second_searches); ++i) {
            trials_ = std::min(trials_, most_trials * 3 / 4);
            if (const std::optional<Proof> second = mend(steps[i].outcome, false))
                return joined(failed, steps[i].candidate, *second);
        }
        const auto harmless = std::ranges::find_if(steps, [&](const Proof& step) {
            return errors_missing_from(step.outcome, failed) == 0 && step.candidate.cause != "missing_guard";
        });
        return harmless == steps.end() ? std::nullopt : std::optional(*harmless);
    }

    /// Printed indices may repeat or skip on purpose, so only a slip that nobody makes on purpose counts against them.
    std::optional<Proof> mend_a_plain_slip(const Outcome& failed) {
        static const Names slips{"griddim_for_blockdim", "blockdim_for_griddim", "wrong_axis", "wrong_loop_step"};
        static const Names telling_slips{"wrong_operator", "grid_too_small", "launch_rank"};
        for (const Candidate& candidate : candidates_for(failed)) {
            const bool is_a_slip = slips.contains(candidate.cause) ||
                                   (candidate.is_telling && telling_slips.contains(candidate.cause)) ||
                                   (candidate.cause == "missing_index_term" && candidate.is_a_sum);
            if (!is_a_slip || is_spent()) continue;
            const std::optional<Outcome> tried = run_as_a_fix(apply_fix(failed.job, candidate.fix));
            if (tried && tried->unprobed && !tried->analysis.has_errors() && keeps_the_work(failed, *tried) &&
                distinct_indices(*tried) >= distinct_indices(failed))
                return Proof{candidate, *tried};
        }
        return std::nullopt;
    }

    /// The first of a few awkward sizes at which a run that passes fails, in words; empty if none does.
    std::string failure_at_other_sizes(const Outcome& passed, bool only_if_even) {
        if (work_of(passed) > work_of_a_small_run) return {};
        std::vector<std::vector<Setting>> tries = nearby_awkward_sizes(passed, only_if_even);
        // A program is built anew for each, and its own check may well expect the sizes that it has.
        if (passed.plan->program)
            tries.resize(passed.plan->code->is_linked ? 0 : std::min<std::size_t>(tries.size(), 1));
        for (const std::vector<Setting>& sizes : tries) {
            Job job = with_sizes(passed, sizes);
            if (passed.plan->program) job.allow.emplace_back("program_failed");
            const std::optional<Outcome> tried = run(job);
            if (!tried || !tried->analysis.has_errors() || has_error_like(*tried, {.kind = InvalidLaunch})) continue;
            return fmt::format("at {}: {}.", to_string(sizes, ", "), uncapitalised(tried->analysis.verdict));
        }
        return {};
    }

private:
    bool is_spent() const {
        return trials_ >= most_trials || work_ > work_of_a_search || std::chrono::steady_clock::now() > deadline_;
    }

    /// Drops the edits of a sum that the fix does not need.
    Proof trimmed(const Outcome& failed, Proof proof) {
        for (std::size_t i = proof.candidate.fix.edits.size(); proof.candidate.is_a_sum &&
                                                               !proof.candidate.is_telling && i-- > 0 &&
                                                               proof.candidate.fix.edits.size() > 1 && !is_spent();) {
            Candidate smaller = proof.candidate;
            smaller.fix.edits.erase(smaller.fix.edits.begin() + static_cast<std::ptrdiff_t>(i));
            if (const auto tried = run_as_a_fix(apply_fix(failed.job, smaller.fix));
                tried && !tried->analysis.has_errors())
                proof = {smaller, *tried};
        }
        return proof;
    }

    static Proof joined(const Outcome& failed, Candidate first, const Proof& second) {
        first.explanation += " Once that is mended: " + uncapitalised(second.candidate.explanation);
        first.fix.description += ", and " + uncapitalised(second.candidate.fix.description);
        first.fix.edits = {edit_between(failed.job.source.text, second.outcome.job.source.text)};
        for (const Setting& flag : second.candidate.fix.flags) put_setting(first.fix.flags, flag.name, flag.value);
        return {first, second.outcome};
    }

    Runner& runner_;
    Progress& progress_;
    RunOptions options_;
    std::chrono::steady_clock::time_point deadline_;
    std::set<u32> excused_; ///< the arrays whose gaps were no error to begin with
    std::size_t trials_ = 0;
    u64 work_ = 0;
};

/// Each trial of a program runs all of it again, and needs its source.
bool can_be_tried_again(const Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    if (!plan.program) return true;
    const auto took_long = [](const HostFault& fault) {
        return fault.kind == HostFault::Kind::Endless || fault.kind == HostFault::Kind::TooManyCalls;
    };
    // Only an edit that nobody tries mends these, and a failing check of the program's own says nothing about where.
    const auto is_worth_a_search = [&](const Finding& finding) {
        const bool is_unset =
            finding.kind == UninitializedRead && finding.array && plan.arrays[*finding.array].space != Space::Shared;
        return finding.is_error() && finding.kind != PrintfFormat && finding.kind != ProgramFailed && !is_unset;
    };
    if (outcome.analysis.has_errors() && std::ranges::none_of(outcome.analysis.findings, is_worth_a_search))
        return false;
    return outcome.job.program.executable.empty() && !plan.launches.empty() &&
           std::ranges::none_of(plan.program->faults, took_long);
}

/// A large launch is searched at a small size that fails in the same way. The fix is then run at the real size.
std::optional<Proof> mend_in_miniature(const Outcome& outcome, Search& search) {
    const std::vector<Setting> sizes = miniature_sizes(outcome);
    const std::optional<Outcome> small =
        sizes.empty() || outcome.followed_main ? std::nullopt : search.run(with_sizes(outcome, sizes));
    if (!small || errors_missing_from(outcome, *small) + errors_missing_from(*small, outcome) != 0) return std::nullopt;
    const std::optional<Proof> found = search.mend(*small, true);
    if (!found) return std::nullopt;
    for (const Candidate& candidate : candidates_for(outcome))
        if (candidate.cause == found->candidate.cause && candidate.fix.edits == found->candidate.fix.edits)
            if (const auto tried = search.run_as_a_fix(apply_fix(outcome.job, candidate.fix));
                tried && !tried->analysis.has_errors())
                return Proof{candidate, *tried};
    return std::nullopt;
}

void name_the_cause(Outcome& outcome, const Proof& proof, Search& search) {
    Fix fix = proof.candidate.fix;
    Job given = outcome.job;
    Job mended = proof.outcome.job;
    if (outcome.text_as_given) {
        // A diff must apply to the user's own text, so one that changes code brings the tidying with it.
        given.source.text = *outcome.text_as_given;
        if (fix.edits.empty()) mended.source.text = given.source.text;
    }
    fix.diff = diff_between(given, mended);
    if (proof.outcome.analysis.has_errors())
        fix.caveat = "Another fault remains: " + uncapitalised(proof.outcome.analysis.verdict) + ".";
    else if (const std::string failure = search.failure_at_other_sizes(proof.outcome, false); !failure.empty())
        fix.caveat = "A second fault shows " + failure;
    for (Finding& finding : outcome.analysis.findings) {
        if (!finding.is_error() || has_error_like(proof.outcome, finding)) continue;
        finding.cause = proof.candidate.cause;
        finding.explanation = proof.candidate.explanation;
        finding.fix = fix;
    }
}

/// The notes on a probe that was added unasked become errors if a slip is proven to cause them.
void look_for_a_slip(Outcome& outcome, Search& search, Progress& progress) {
    const std::optional<u32> probe = outcome.plan->find_array("probe");
    if (!std::ranges::contains(outcome.analysis.findings, probe, &Finding::array)) return;
    progress.begin("Looking for the cause");
    const std::optional<Outcome> judged = search.run(outcome.job);
    if (!judged || !judged->unprobed || !judged->analysis.has_errors()) return;
    const std::optional<Proof> proof = search.mend_a_plain_slip(*judged);
    if (!proof) return;
    const std::optional<Cost> cost = outcome.analysis.cost;
    outcome.analysis = judged->analysis;
    outcome.analysis.cost = cost;
    outcome.analysis.unchecked = unchecked_in(*outcome.plan, *outcome.record, {}, outcome.analysis);
    name_the_cause(outcome, *proof, search);
}

} // namespace

Job apply_fix(Job job, const Fix& fix) {
    job.source.text = apply_edits(job.source.text, fix.edits);
    for (const auto& [flag, value] : fix.flags)
        (flag == "grid" ? job.launch.grid : (flag == "block" ? job.launch.block : job.launch.shared)) = value;
    return job;
}

void diagnose(Outcome& outcome, Runner& runner, Progress& progress) {
    if (!outcome.plan->overridden.empty()) return; // a fix would fit the program to a size that it does not have
    if (!can_be_tried_again(outcome)) return;
    Search search(outcome, runner, progress);
    if (!outcome.analysis.has_errors()) {
        if (outcome.unprobed) return look_for_a_slip(outcome, search, progress);
        progress.begin("Trying other sizes");
        const std::string failure = search.failure_at_other_sizes(outcome, true);
        if (failure.empty()) return;
        const bool is_allowed = std::ranges::contains(outcome.job.allow, "size_dependent");
        outcome.analysis.findings.insert(outcome.analysis.findings.begin(),
                                         {.kind = SizeDependent,
                                          .severity = is_allowed ? Severity::Note : Severity::Warning,
                                          .message = "Right at these sizes, but not " + failure});
        return;
    }
    progress.begin("Looking for the cause");
    std::optional<Proof> proof =
        work_of(outcome) > work_of_a_small_run ? mend_in_miniature(outcome, search) : std::nullopt;
    if (!proof) proof = search.mend(outcome, true);
    if (proof) name_the_cause(outcome, *proof, search);
}

} // namespace threadmap
