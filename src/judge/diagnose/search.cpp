#include "judge/diagnose/search.hpp"

#include "judge/diagnose/diagnose.hpp"
#include "judge/diagnose/diff.hpp"
#include "judge/diagnose/evidence.hpp"
#include "judge/diagnose/other_sizes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace threadmap {
namespace {

using enum FindingKind;
using Clock = std::chrono::steady_clock;

constexpr std::size_t trials_of_a_search = 200;
constexpr std::size_t trials_of_a_second_search = 40;
constexpr std::size_t trials_before_looking_ahead = 3;
constexpr std::size_t most_second_searches = 3;
constexpr int most_sequels = 3;
constexpr std::size_t most_rivals = 12;
constexpr std::size_t most_trials_at_other_sizes = 8;
constexpr std::size_t most_trials_for_a_better_fix = 48;
constexpr std::chrono::seconds longest_search{30};
/// In threads and accesses.
constexpr u64 work_of_a_search = u64{1} << 28U;

/// That is no error, but shows nothing about a change.
bool was_stopped_by_a_limit(const Outcome& outcome) {
    return (outcome.plan->program && outcome.plan->program->has_hit_a_limit) ||
           (outcome.record->ended_early && !outcome.analysis.has_errors());
}

bool is_promising(const Candidate& change) {
    return change.is_telling || change.covers_an_array || change.cause == Cause::GuardOffByOne;
}

/// Whether a change that leaves errors is worth building on.
bool is_a_step(const Outcome& failed, const Candidate& change, const Outcome& tried) {
    if (tried.record->ended_early || has_error_like(tried, {.kind = InvalidLaunch})) return false;
    // A grid that has used up an input was large enough.
    for (u32 i = 0; change.cause == Cause::GridTooSmall && i < failed.plan->arrays.size(); ++i)
        if (const Totals& reads = failed.record->arrays[i].reads->totals;
            failed.plan->program && reads.touched == failed.plan->arrays[i].cells() && reads.strays == 0 &&
            tried.analysis.has_error(OutOfBounds, i))
            return false;
    const bool does_no_harm = errors_missing_from(tried, failed) == 0;
    if (errors_missing_from(failed, tried) > 0)
        return change.is_telling || (does_no_harm && (is_promising(change) || change.cause == Cause::MissingBarrier));
    // A twin of the slip may be left.
    return change.is_telling && does_no_harm && faults_in(tried) < faults_in(failed);
}

bool has_only(const Outcome& outcome, FindingKind kind) {
    return std::ranges::all_of(outcome.analysis.findings,
                               [&](const Finding& finding) { return !finding.is_error() || finding.kind == kind; });
}

/// Edits that were made after others, as they would be without those. Empty if they touch what those wrote.
std::vector<TextEdit> without(const std::vector<TextEdit>& earlier, std::vector<TextEdit> later) {
    for (const TextEdit& undone : earlier)
        for (TextEdit& edit : later) {
            if (edit.offset + edit.length < undone.offset) continue;
            if (edit.offset <= undone.offset + undone.replacement.size()) return {};
            edit.offset = edit.offset - undone.replacement.size() + undone.length;
        }
    return later;
}

/// What may follow a step: the same slip elsewhere, or the room and the guards that a wider reach needs.
std::function<bool(const Candidate&)> sequel_of(const Outcome& failed, const Candidate& step, const Outcome& tried) {
    // A race that was there before, and is all that is left, is a fault of its own.
    const bool leaves_an_old_race = step.is_telling && errors_missing_from(tried, failed) == 0 &&
                                    errors_missing_from(failed, tried) > 0 && has_only(tried, Race);
    using enum Cause;
    static const std::set<std::pair<Cause, Cause>> sequels{
        {MisalignedOffset, SharedTooSmall}, {OverlappingTiles, SharedTooSmall}, {MissingGuard, AllocationTooSmall},
        {WrongPointer, Cause::MissingSync}, {BarrierInBranch, UnsetTile},       {GridTooSmall, MissingGuard},
        {LoopTooShort, MissingGuard},       {EarlyExit, MissingGuard},          {PartialWarp, MissingGuard},
        {GuardOffByOne, MissingGuard},      {WrongBound, MissingGuard},         {WrongAddress, WrongArgument}};
    return [step, leaves_an_old_race, leaves_only_formats = has_only(tried, PrintfFormat)](const Candidate& next) {
        if (leaves_only_formats) return next.cause == WrongFormat;
        if (leaves_an_old_race && next.cause == MissingBarrier) return true;
        // No race shows in a tile that has no room.
        if (step.cause == SharedTooSmall && next.cause == MissingBarrier) return true;
        if (step.covers_an_array && next.covers_an_array) return true;
        if (step.cause == BarrierInBranch && is_among(next.cause, {MissingBarrier, OneWriter})) return true;
        return next.is_telling && (next.cause == step.cause || sequels.contains({step.cause, next.cause}));
    };
}

/// Whether a change that leaves errors is surely a part of the whole fix.
bool can_stand_alone(const Outcome& failed, const Proof& step) {
    const Candidate& change = step.candidate;
    const auto leaves = [&](FindingKind mended, FindingKind left) {
        return std::ranges::any_of(failed.analysis.findings, [&](const Finding& finding) {
            return finding.kind == mended && step.outcome.analysis.has_error(left, finding.array);
        });
    };
    // Whatever the kernels then do was there before, behind the crash.
    if (failed.plan->launches.empty()) return change.is_telling;
    // Atomics need a start, whatever else the program's check objects to, such as the order of a float's terms.
    if (change.cause == Cause::MissingMemset && has_only(step.outcome, ProgramFailed) &&
        std::ranges::contains(failed.analysis.findings, ProgramFailed, &Finding::kind))
        return std::ranges::any_of(failed.record->arrays, &ArrayRecord::has_atomic_writes);
    const bool is_shifted = std::ranges::any_of(step.outcome.analysis.findings, [&](const Finding& gap) {
        return gap.kind == Gap && step.outcome.analysis.has_error(OutOfBounds, gap.array);
    });
    // What is left in the same array most likely has the same cause, which this change has then missed.
    const bool may_hide_a_slip =
        change.cause == Cause::MissingGuard || faults_in(step.outcome) > faults_in(failed) ||
        (change.cause == Cause::AllocationTooSmall &&
         (is_shifted || (!change.is_telling && leaves(OutOfBounds, OutOfBounds)))) ||
        (is_among(change.cause, {Cause::MissingBarrier, Cause::MissingIndexTerm}) && leaves(Race, Gap)) ||
        (change.cause == Cause::SharedTooSmall && leaves(OutOfBounds, UninitializedRead));
    return errors_missing_from(step.outcome, failed) == 0 && !may_hide_a_slip && !change.covers_an_array;
}

} // namespace

Proof joined(const Outcome& failed, Candidate first, const Proof& second) {
    first.explanation += " Once that is mended: " + uncapitalised(second.candidate.explanation);
    if (second.candidate.fix.description != first.fix.description)
        first.fix.description += ", and " + uncapitalised(second.candidate.fix.description);
    first.fix.edits = {edit_between(failed.job.source.text, second.outcome.job.source.text)};
    for (const Setting& flag : second.candidate.fix.flags) put_setting(first.fix.flags, flag.name, flag.value);
    return {first, second.outcome, second.has_a_rival};
}

Search::Search(const Outcome& outcome, Runner& runner, Progress& progress)
    : progress_(progress), trials_(outcome, runner, progress, longest_search), start_(Clock::now()),
      most_trials_(trials_of_a_search) {}

std::optional<Outcome> Search::run(const Job& job) {
    try {
        progress_.report(std::min(1.0, static_cast<double>(++trials_run_) / static_cast<double>(most_trials_)));
        Outcome outcome = trials_.run(job);
        if (outcome.plan->launches.empty() || was_stopped_by_a_limit(outcome)) return std::nullopt;
        work_ += outcome.record->backend == Backend::Cuda ? work_of(outcome) / 16 : work_of(outcome);
        if (lens_) lens_(outcome);
        return outcome;
    } catch (const Refusal&) {
        return std::nullopt;
    } catch (const Cancelled&) {
        progress_.throw_if_cancelled();
        was_cut_short_ = true;
        return std::nullopt;
    }
}

std::optional<Outcome> Search::run_as_a_fix(const Outcome& failed, const Candidate& candidate) {
    if (!candidate.quick_trial.empty()) {
        const std::optional<Outcome> quick = run(apply_fix(failed.job, {.flags = candidate.quick_trial}));
        if (quick && failed.analysis.has_errors() && errors_missing_from(failed, *quick) == 0) return std::nullopt;
    }
    std::optional<Outcome> tried = run(apply_fix(failed.job, candidate.fix));
    if (!tried || !keeps_the_work(failed, *tried, candidate)) return std::nullopt;
    distrust_new_excuses(failed, *tried, candidate);
    return tried;
}

std::optional<Outcome> Search::run_the_first(const Outcome& failed, std::span<const Candidate> candidates) {
    // Most searches end sooner. A large run uses all the cores by itself, and an unconfined one may write any file.
    if (trials_run_ >= trials_before_looking_ahead && failed.plan->program && !failed.is_unconfined &&
        work_of(failed) <= work_of_a_small_run) {
        std::vector<Job> next;
        for (const Candidate& candidate : candidates | std::views::take(TrialRunner::width()))
            next.push_back(apply_fix(failed.job, candidate.quick_trial.empty() ? candidate.fix
                                                                               : Fix{.flags = candidate.quick_trial}));
        trials_.expect(next);
    }
    return run_as_a_fix(failed, candidates.front());
}

std::optional<Proof> Search::mend(const Outcome& failed) {
    const std::vector<Candidate> candidates = candidates_for(failed);
    std::vector<Proof> steps;
    std::size_t early_searches = 0;
    for (std::size_t i = 0; i < candidates.size() && !is_spent(); ++i) {
        const Candidate& candidate = candidates[i];
        const std::optional<Outcome> tried = run_the_first(failed, std::span(candidates).subspan(i));
        if (!tried || (!tried->analysis.has_errors() && only_fits_a_constant_to_these_sizes(candidate, *tried)))
            continue;
        if (const std::span others = std::span(candidates).subspan(i + 1); !tried->analysis.has_errors())
            return best_at_other_sizes(failed, best_of(failed, trimmed(failed, {candidate, *tried}), others), others);
        if (!is_a_step(failed, candidate, *tried)) continue;
        // The other candidates could use up the time.
        if (is_promising(candidate) && early_searches++ < most_second_searches)
            if (std::optional<Proof> whole =
                    completed(failed, {candidate, *tried}, sequel_of(failed, candidate, *tried), most_sequels))
                return whole;
        if (errors_missing_from(failed, *tried) > 0) steps.push_back({candidate, *tried});
    }
    std::ranges::stable_sort(steps, std::greater(),
                             [&](const Proof& step) { return errors_missing_from(failed, step.outcome); });
    for (std::size_t i = 0; i < std::min(steps.size(), most_second_searches); ++i) {
        most_trials_ = std::max(most_trials_, trials_run_ + trials_of_a_second_search);
        const auto is_likely = [](const Candidate& next) { return next.is_telling || next.covers_an_array; };
        if (std::optional<Proof> whole = completed(failed, steps[i], is_likely, 1)) return whole;
    }
    const auto harmless = std::ranges::find_if(steps, std::bind_front(can_stand_alone, std::cref(failed)));
    return harmless == steps.end() ? std::nullopt : std::optional(*harmless);
}

std::optional<Proof> Search::completed(const Outcome& failed, const Proof& step, const CandidateTest& test,
                                       int most_steps) {
    if (is_spent()) return std::nullopt;
    std::vector<Candidate> candidates = candidates_for(step.outcome);
    std::erase_if(candidates, std::not_fn(test));
    std::optional<Proof> next_step;
    for (std::size_t i = 0; i < candidates.size() && !is_spent(); ++i) {
        const std::optional<Outcome> tried = run_the_first(step.outcome, std::span(candidates).subspan(i));
        if (tried && !tried->analysis.has_errors()) {
            const Proof last = best_of(step.outcome, trimmed(step.outcome, {candidates[i], *tried}),
                                       std::span(candidates).subspan(i + 1));
            return without_the_step(failed, step.candidate, last).value_or(joined(failed, step.candidate, last));
        }
        if (tried && !next_step && is_a_step(step.outcome, candidates[i], *tried)) next_step = {candidates[i], *tried};
    }
    if (!next_step || most_steps == 1) return std::nullopt;
    return completed(failed, joined(failed, step.candidate, *next_step), test, most_steps - 1);
}

std::optional<Proof> Search::without_the_step(const Outcome& failed, const Candidate& step, Proof last) {
    if (step.is_telling || !step.fix.flags.empty()) return std::nullopt;
    last.candidate.fix.edits = without(step.fix.edits, last.candidate.fix.edits);
    const std::optional<Outcome> alone =
        last.candidate.fix.edits.empty() ? std::nullopt : run_as_a_fix(failed, last.candidate);
    if (!alone || alone->analysis.has_errors() || cells_left_out(*alone) > cells_left_out(last.outcome))
        return std::nullopt;
    last.outcome = *alone;
    return last;
}

bool Search::only_fits_a_constant_to_these_sizes(const Candidate& change, const Outcome& passed) {
    return change.cause == Cause::WrongStride && change.edits_the_host && !change.is_telling &&
           !try_other_sizes(passed, false).failure.empty();
}

Proof Search::best_of(const Outcome& failed, Proof proof, std::span<const Candidate> others) {
    // In a bare kernel's zeros all results are alike, and its arrays may be of any size.
    if (!failed.plan->program || work_of(proof.outcome) > work_of_a_small_run) return proof;
    const std::size_t first_trial = trials_run_;
    for (const Candidate& other : others) {
        const u64 left_out = cells_left_out(proof.outcome);
        if (is_spent() || trials_run_ - first_trial >= (left_out == 0 ? most_rivals : most_trials_for_a_better_fix))
            break;
        const bool is_alike =
            other.cause == proof.candidate.cause || (other.covers_an_array && proof.candidate.covers_an_array);
        const bool may_be_a_rival =
            is_alike && !proof.candidate.is_telling &&
            (other.fix.edits.size() <= proof.candidate.fix.edits.size() || other.cause == Cause::MissingBorder);
        const bool may_be_better = left_out > 0 && (!proof.candidate.is_telling || other.covers_an_array);
        if (other.edits_the_host || (!may_be_a_rival && !may_be_better)) continue;
        const std::optional<Outcome> tried = run_as_a_fix(failed, other);
        if (!tried || tried->analysis.has_errors()) continue;
        if (cells_left_out(*tried) < left_out)
            proof = {other, *tried};
        else if (cells_left_out(*tried) == left_out && may_be_a_rival)
            proof.has_a_rival |= !give_the_same_result(proof.outcome, *tried);
    }
    return proof;
}

Proof Search::best_at_other_sizes(const Outcome& failed, Proof proof, std::span<const Candidate> others) {
    const auto is_alike = [&](const Candidate& other) {
        return other.cause == proof.candidate.cause && other.fix.edits != proof.candidate.fix.edits;
    };
    if (proof.has_a_rival || is_spent() || std::ranges::none_of(others, is_alike) ||
        try_other_sizes(proof.outcome, false).failure.empty())
        return proof;
    for (const Candidate& other :
         others | std::views::filter(is_alike) | std::views::take(most_trials_at_other_sizes)) {
        const std::optional<Outcome> tried = is_spent() ? std::nullopt : run_as_a_fix(failed, other);
        if (!tried || tried->analysis.has_errors() || !give_the_same_result(proof.outcome, *tried) ||
            cells_left_out(*tried) > cells_left_out(proof.outcome))
            continue;
        if (const auto [sizes, failure] = try_other_sizes(*tried, false); !sizes.empty() && failure.empty())
            return {other, *tried};
    }
    return proof;
}

std::optional<Proof> Search::first_proof(const Outcome& failed, const std::vector<Candidate>& candidates,
                                         const std::function<bool(const Outcome&)>& test) {
    for (std::size_t i = 0; i < candidates.size() && !is_spent(); ++i) {
        const std::optional<Outcome> tried = run_the_first(failed, std::span(candidates).subspan(i));
        if (!tried || !test(*tried)) continue;
        if (!tried->analysis.has_errors())
            return best_of(failed, {candidates[i], *tried}, std::span(candidates).subspan(i + 1));
        if (!candidates[i].is_telling || !is_a_step(failed, candidates[i], *tried)) continue;
        if (std::optional<Proof> whole =
                completed(failed, {candidates[i], *tried}, sequel_of(failed, candidates[i], *tried), 1);
            whole && test(whole->outcome))
            return whole;
    }
    return std::nullopt;
}

Proof Search::trimmed(const Outcome& failed, Proof proof) {
    // The twins of a telling slip are mended even where these sizes hide them. But a sound `<=` would lose work.
    const bool keeps_twins = proof.candidate.is_telling;
    if (!proof.candidate.is_a_sum || (keeps_twins && proof.candidate.cause != Cause::GuardOffByOne)) return proof;
    for (std::size_t i = proof.candidate.fix.edits.size();
         i-- > 0 && proof.candidate.fix.edits.size() > 1 && !is_spent();) {
        Candidate smaller = proof.candidate;
        smaller.fix.edits.erase(smaller.fix.edits.begin() + static_cast<std::ptrdiff_t>(i));
        if (const auto tried = run_as_a_fix(failed, smaller);
            tried && !tried->analysis.has_errors() && cells_left_out(*tried) <= cells_left_out(proof.outcome) &&
            (!keeps_twins || work_of(*tried) > work_of(proof.outcome)))
            proof = {smaller, *tried};
    }
    return proof;
}

Search::OtherSizes Search::try_other_sizes(const Outcome& passed, bool only_if_even) {
    if (work_of(passed) > work_of_a_small_run) return {};
    std::vector<std::vector<Setting>> tries = nearby_awkward_sizes(passed, only_if_even);
    // A program is built anew for each, and its own check may well expect the sizes that it has.
    if (passed.plan->program) tries.resize(passed.plan->code->is_linked ? 0 : std::min<std::size_t>(tries.size(), 1));
    OtherSizes other;
    for (const std::vector<Setting>& sizes : tries) {
        Job job = with_sizes(passed, sizes);
        if (passed.plan->program) job.allow.emplace_back("program_failed");
        const std::optional<Outcome> tried = run(job);
        if (!tried || has_error_like(*tried, {.kind = InvalidLaunch})) continue;
        other.sizes = to_string(sizes, ", ");
        if (tried->analysis.has_errors()) return {other.sizes, uncapitalised(tried->analysis.verdict)};
    }
    return other;
}

bool Search::is_spent() {
    const bool is_over =
        trials_run_ >= most_trials_ || work_ > work_of_a_search || Clock::now() > start_ + longest_search;
    was_cut_short_ |= is_over;
    return is_over;
}

std::string Search::how_it_was_cut_short() const {
    if (!was_cut_short_) return {};
    return fmt::format("The search for a cause was cut short after {}.{}", counted(trials_run_, "trial"),
                       trials_run_ < most_trials_ ? " It gets further at smaller sizes." : "");
}

} // namespace threadmap
