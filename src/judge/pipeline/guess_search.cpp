#include "judge/pipeline/guess_search.hpp"

#include "judge/pipeline/other_guesses.hpp"
#include "run/cpu/engine.hpp"
#include "run/launch/guess.hpp"
#include "run/launch/make_plan.hpp"
#include "run/program/infer_shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace threadmap {
namespace {

using enum FindingKind;

constexpr u64 most_threads = 1 << 16;
constexpr u64 most_bytes = 1 << 25;
constexpr int most_refits = 3;
constexpr int most_trials = 400;
constexpr int most_leaps = 100;
/// In threads and accesses.
constexpr u64 most_work = u64{1} << 24U;
constexpr u64 short_loop_budget = 1 << 12;

/// The end of the last cell that was touched, in bounds or beyond; unset if any lies before the start.
std::optional<u64> cells_needed(const Array& array, const ArrayRecord& record) {
    s64 end = 0;
    for (const Plane* const plane : {record.writes.get(), record.reads.get()}) {
        if (plane->totals.lowest_stray < 0) return std::nullopt;
        if (plane->totals.strays > 0) end = std::max(end, plane->totals.highest_stray + 1);
        each_touched(*plane, {end, static_cast<s64>(array.cells())}, [&](s64 cell, const Cell&) {
            end = cell + 1;
            return true;
        });
    }
    return end;
}

/// A kernel may leave the last of a pixel's channels alone.
u64 with_last_channels(u64 needed, u64 pixels) {
    const u64 channels = ceil_div(needed, pixels);
    return channels * pixels - needed < channels ? channels * pixels : needed;
}

/// 0 for a run with no error. Smaller faults count for less, so that a search can tell that it is getting nearer.
double badness_of(const Outcome& outcome) {
    double badness = outcome.record->ended_early ? 100 : 0;
    for (const Finding& finding : outcome.analysis.findings)
        if ((finding.is_error() && finding.kind != Gap) || finding.kind == NoEffect)
            badness += (finding.kind == NoEffect ? 50 : 1) + std::log2(1.0 + static_cast<double>(finding.count)) / 64;
    return badness == 0 && outcome.analysis.has_errors() ? 1 : badness;
}

bool has_strays(const Outcome& outcome) {
    return std::ranges::any_of(outcome.analysis.findings, [](const Finding& finding) {
        return finding.kind == OutOfBounds && finding.is_error();
    });
}

class GuessSearch {
public:
    GuessSearch(const Outcome& prepared, Progress& progress) : prepared_(prepared), progress_(progress) {}

    /// One with no error, or failing that one that stays inside its arrays where the first does not.
    std::optional<Outcome> better_guess() {
        std::optional<Outcome> first = tried(prepared_.job.launch, nullptr);
        if (first && first->record->ended_early) first = with_longer_loops(*first);
        if (!first) return std::nullopt;
        const OtherGuesses others(*first);
        best_spec_ = first->job.launch;
        best_ = tried(best_spec_, &others);
        if (!best_) best_ = first;
        descend(others);
        std::mt19937 random; // NOLINT(cert-msc32-c,cert-msc51-cpp): a kernel must always get the same guess
        for (int leap = 0; leap < most_leaps && others.has_free_integers() && !is_over(); ++leap) {
            LaunchSpec spec = best_spec_;
            for (int i = 0; i < 3; ++i) others.changes()[random() % others.changes().size()](spec);
            if (take_if_better(spec, others)) descend(others);
        }
        const bool is_better =
            badness_of(*best_) == 0 || (has_strays(*first) && !has_strays(*best_) && !best_->record->ended_early);
        return is_better && best_->job.launch != prepared_.job.launch ? best_ : std::nullopt;
    }

private:
    /// Trials get the budget that the kernel's own loops need, as far as the search can afford it.
    Outcome with_longer_loops(const Outcome& stopped) {
        limits_.loop_budget = std::max(short_loop_budget, 4 * most_work / stopped.plan->threads());
        const std::optional<Outcome> longer = tried(stopped.job.launch, nullptr);
        work_ = 0;
        if (longer && !longer->record->ended_early) return *longer;
        limits_.loop_budget = short_loop_budget;
        return stopped;
    }

    bool is_over() const { return badness_of(*best_) == 0 || trials_ >= most_trials || work_ > most_work; }

    void descend(const OtherGuesses& others) {
        for (bool has_improved = true; std::exchange(has_improved, false);)
            for (const OtherGuesses::Change& change : others.changes()) {
                if (is_over()) return;
                LaunchSpec spec = best_spec_;
                change(spec);
                has_improved |= spec != best_spec_ && take_if_better(spec, others);
            }
    }

    bool take_if_better(const LaunchSpec& spec, const OtherGuesses& others) {
        ++trials_;
        std::optional<Outcome> outcome = tried(spec, &others);
        if (!outcome || badness_of(*outcome) >= badness_of(*best_)) return false;
        best_spec_ = spec;
        best_ = std::move(outcome);
        return true;
    }

    /// With `others`, its arrays are first made as large as it needs. Unset if it is no fair guess.
    std::optional<Outcome> tried(const LaunchSpec& spec, const OtherGuesses* others) {
        Outcome outcome = prepared_;
        LaunchSpec& fitted = outcome.job.launch = spec;
        try {
            for (int round = 0; round == 0 || (others != nullptr && round <= most_refits && refit(outcome)); ++round) {
                Plan plan = make_plan(prepared_.plan->code, fitted);
                if (plan.threads() == 0 || plan.threads() > most_threads ||
                    (others != nullptr && others->hides_slips(plan)))
                    return std::nullopt;
                mark_guesses(plan, fitted, prepared_.known_launch);
                outcome.plan = std::make_shared<const Plan>(std::move(plan));
                record(outcome);
            }
            outcome.analysis =
                analyse(*outcome.plan, *outcome.record,
                        {.allow = outcome.job.allow, .replay_budget = 1 << 18, .limits = limits_}, progress_);
        } catch (const Refusal&) {
            return std::nullopt;
        }
        return others == nullptr || others->has_free_integers() || !has_grown_a_gap(outcome) ? std::optional(outcome)
                                                                                             : std::nullopt;
    }

    void record(Outcome& outcome) {
        outcome.record = std::make_shared<const Record>(cpu::run(outcome.plan, limits_, progress_));
        work_ += outcome.plan->threads() * (outcome.record->ended_early ? *limits_.loop_budget / 16 : 1);
        for (const ArrayRecord& array : outcome.record->arrays)
            for (const Totals& totals : {array.writes->totals, array.reads->totals})
                work_ += totals.accesses + totals.strays;
    }

    bool is_guessed(const Array& array) const {
        return !array.is_internal && array.segments == 1 && !array.is_texture && array.used_row_length == 0 &&
               find_setting(prepared_.job.launch.arrays, array.name) != nullptr &&
               find_setting(prepared_.known_launch.arrays, array.name) == nullptr;
    }

    /// Returns whether any array had to grow, or could be cut down to the part that is written.
    bool refit(Outcome& outcome) const {
        const LaunchSpec& known = prepared_.known_launch;
        bool has_changed = false;
        for (std::size_t i = 0; i < outcome.plan->arrays.size(); ++i) {
            const Array& array = outcome.plan->arrays[i];
            const ArrayRecord& record = outcome.record->arrays[i];
            const u64 cells = is_guessed(array) ? cells_needed(array, record).value_or(0) : 0;
            const u64 elements = with_last_channels(ceil_div<u64>(cells, array.fields.size()), array.elements());
            const bool is_a_prefix =
                array.size_is_guessed && cells < array.cells() && cells == record.writes->totals.touched;
            // Just past a size that was given is where a wrong guard leads.
            const bool may_grow = known.args.empty() ? cells > array.cells() : cells >= 2 * array.cells();
            if (elements == 0 || elements > most_bytes / array.element_size || elements == array.elements() ||
                !(is_a_prefix || may_grow))
                continue;
            put_setting(outcome.job.launch.arrays, array.name, std::to_string(elements));
            has_changed = true;
        }
        return has_changed;
    }

    /// That is what a wrong stride does, where no other size could account for it.
    bool has_grown_a_gap(const Outcome& outcome) const {
        return std::ranges::any_of(outcome.analysis.findings, [&](const Finding& finding) {
            if (!finding.is_an_excused_gap) return false;
            const Array& guessed = prepared_.plan->arrays[*finding.array];
            const u64 cells = outcome.plan->arrays[*finding.array].cells();
            return guessed.axes.size() > 1 && cells > guessed.cells() && cells % guessed.cells() != 0;
        });
    }

    const Outcome& prepared_;
    Progress& progress_;
    LaunchSpec best_spec_; ///< before its arrays were fitted
    std::optional<Outcome> best_;
    RunLimits limits_{.loop_budget = short_loop_budget, .printed_bytes = 1 << 12};
    int trials_ = 0;
    u64 work_ = 0;
};

/// A fitted array is flat, until the kernel's strides give it rows.
void arrange_fitted_arrays(Plan plan, LaunchSpec& spec, const LaunchSpec& first, Progress& progress) {
    for (Array& array : plan.arrays) {
        const std::string* const shape = find_setting(spec.arrays, array.name);
        array.shape_is_inferred =
            shape != nullptr && !array.is_internal && *shape != *find_setting(first.arrays, array.name);
    }
    infer_shapes(plan, progress);
    for (const Array& array : plan.arrays) {
        std::vector<std::string> extents;
        extents.reserve(array.axes.size());
        for (const Axis& axis : array.axes) extents.push_back(std::to_string(axis.extent));
        if (array.shape_is_inferred) put_setting(spec.arrays, array.name, join(extents, ", "));
    }
}

std::string note_on(const LaunchSpec& first, const LaunchSpec& found) {
    std::vector<std::string> flags;
    for (const auto& [flag, field] :
         {std::pair{"--grid", &LaunchSpec::grid}, {"--block", &LaunchSpec::block}, {"--shared", &LaunchSpec::shared}})
        if (first.*field != found.*field)
            flags.push_back(fmt::format("{} {}", flag, replace_all(found.*field, " ", "")));
    for (const auto& [flag, list] :
         {std::pair{"--arg", &LaunchSpec::args}, {"--array", &LaunchSpec::arrays}, {"--fill", &LaunchSpec::fills}})
        for (const Setting& setting : found.*list)
            if (!std::ranges::contains(first.*list, setting))
                flags.push_back(fmt::format("{} {}={}", flag, setting.name, replace_all(setting.value, " ", "")));
    return "The guess was fitted to the kernel, so see that your own launch is like it: " + join(flags, " ");
}

} // namespace

void search_for_a_working_guess(Outcome& outcome, Progress& progress) {
    if (outcome.followed_main || !outcome.plan->is_guessed || outcome.plan->launches.size() != 1) return;
    Progress quiet(&progress);
    const std::optional<Outcome> found = GuessSearch(outcome, quiet).better_guess();
    if (!found) return;
    LaunchSpec spec = found->job.launch;
    arrange_fitted_arrays(*found->plan, spec, outcome.job.launch, quiet);
    Plan plan = make_plan(outcome.plan->code, spec);
    mark_guesses(plan, spec, outcome.known_launch);
    plan.notes = outcome.plan->notes;
    plan.notes.push_back(note_on(outcome.job.launch, spec));
    plan.left_out = outcome.plan->left_out;
    if (const Dim3 first = outcome.plan->launches.front().block; first.y > 1 && plan.launches.front().block.y == 1)
        plan.unrecorded.push_back(
            {"Blocks of several rows: the kernel reads threadIdx.y, but no guess with them worked.",
             fmt::format("--block {},{} shows what goes wrong.", first.x, first.y)});
    outcome.job.launch = spec;
    outcome.plan = std::make_shared<const Plan>(std::move(plan));
    outcome.is_fitted = true;
}

} // namespace threadmap
