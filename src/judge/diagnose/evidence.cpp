#include "judge/diagnose/evidence.hpp"

#include "judge/analysis/sample.hpp"
#include "run/record/cell_ranges.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace threadmap {
namespace {

using enum FindingKind;

/// Such a change only takes threads or accesses away.
bool only_drops(const Candidate& change) {
    const bool adds_a_guard = change.cause == Cause::MissingGuard &&
                              std::ranges::contains(change.fix.edits, std::size_t{0}, &TextEdit::length);
    return adds_a_guard || change.cause == Cause::GridTooLarge;
}

bool leaves_the_mapping(const Candidate& change) {
    return effect_of(change.cause) != Effect::Mapping;
}

bool is_the_users(const Array& array) {
    return array.space == Space::Global && !array.is_internal && !array.has_unrecorded_writes;
}

/// Unread cells of the inputs, and unwritten ones of the outputs.
std::pair<u64, u64> unread_and_unwritten(const Outcome& outcome) {
    std::pair<u64, u64> cells;
    for (std::size_t i = 0; i < outcome.plan->arrays.size(); ++i) {
        const Array& array = outcome.plan->arrays[i];
        const u64 written = used_cells_touched(array, *outcome.record->arrays[i].writes);
        const u64 read = used_cells_touched(array, *outcome.record->arrays[i].reads);
        if (is_the_users(array) && written + read > 0)
            (written > 0 ? cells.second : cells.first) +=
                array.used_cells() - std::min(array.used_cells(), written > 0 ? written : read);
    }
    return cells;
}

/// Threads that overhang a row fold onto the next one, so a few cells get two writes, or four in a volume. Any other
/// race is not mended by taking one of its sides away.
bool races_by_an_overhang(const Outcome& outcome) {
    return std::ranges::all_of(outcome.analysis.findings, [&](const Finding& finding) {
        if (finding.kind != Race || !finding.is_error()) return true;
        const ArrayRecord& record = outcome.record->arrays[*finding.array];
        const Totals& writes = record.writes->totals;
        return !record.has_atomic_writes && writes.several_threads > 0 && writes.touched > 1 && writes.max_count <= 4;
    });
}

/// A gap that is the same share of its array as what is unread of an input has the same cause.
bool falls_as_short(const Outcome& outcome, u32 input, const Finding& gap) {
    const auto share = [&](u64 cells, u32 array) {
        return static_cast<double>(cells) / static_cast<double>(outcome.plan->arrays[array].cells());
    };
    const u64 unread = outcome.plan->arrays[input].cells() - outcome.record->arrays[input].reads->totals.touched;
    return gap.kind == Gap && gap.is_error() && std::abs(share(unread, input) - share(gap.count, *gap.array)) < 1e-9;
}

bool keeps_the_reads(const Outcome& before, const Outcome& after, u32 input, const Candidate& change) {
    const u64 old = before.record->arrays[input].reads->totals.touched;
    const u64 now = after.record->arrays[input].reads->totals.touched;
    // A bare kernel's inputs are zeros, and the user may have made them larger than they need be.
    const bool is_overrun = before.analysis.has_error(OutOfBounds, input);
    const bool was_whole = old == before.plan->arrays[input].cells();
    if (!before.plan->program && !(is_overrun && was_whole)) return now * 2 >= old;
    const auto is_mended_alone = [&](const Finding& gap) {
        // An atomic does nothing to another array, whose gap may then be excused.
        const bool is_untouched = change.cause == Cause::MissingAtomic && !before.analysis.has_error(Race, gap.array);
        return falls_as_short(before, input, gap) && !has_error_like(after, gap) && !is_untouched;
    };
    if (old > 0 && now <= old && !leaves_the_mapping(change) &&
        std::ranges::any_of(before.analysis.findings, is_mended_alone))
        return false;
    // Threads that a faulty test let through may have read cells of a table that no other needs.
    const bool may_be_chance =
        !was_whole && std::ranges::contains(before.analysis.findings, OutOfBounds, &Finding::kind);
    if (may_be_chance && !only_drops(change) &&
        is_among(change.cause, {Cause::MissingGuard, Cause::GuardOffByOne, Cause::WrongBound}))
        return now * 2 >= old;
    // A guard that takes a sound read away with each stray one loses data.
    if (was_whole && is_overrun && change.cause == Cause::MissingGuard &&
        old - now >= before.record->arrays[input].reads->totals.strays && now < old)
        return false;
    // So does a lower bound, in an input that a program has sized.
    if (was_whole && is_overrun && change.cause == Cause::WrongBound && before.plan->program && now < old) return false;
    // Those that stray may have read a few on their way, or looked up what they found there.
    return now + (is_overrun || may_be_chance ? old / 10 : 0) >= old;
}

/// Threads that overhang the problem stray in the inputs too. These had sound data, and stored it in the wrong place.
bool misplaces_results(const Outcome& outcome, u32 output) {
    const auto reads =
        outcome.record->arrays | std::views::transform([](const ArrayRecord& array) { return array.reads->totals; });
    return outcome.analysis.has_error(OutOfBounds, output) && outcome.analysis.has_error(Race, output) &&
           std::ranges::any_of(reads, [](const Totals& each) { return each.touched > 0; }) &&
           std::ranges::none_of(reads, [](const Totals& each) { return each.strays > 0; });
}

/// Where only a tile is overrun, what was read from global memory was meant, and the tile is too small for it.
bool loses_sound_reads(const Outcome& before, const Outcome& after) {
    bool loses = false;
    for (u32 i = 0; i < before.plan->arrays.size(); ++i) {
        if (before.plan->arrays[i].space == Space::Shared) continue;
        if (before.analysis.has_error(OutOfBounds, i) || before.analysis.has_error(Race, i)) return false;
        loses |= after.record->arrays[i].reads->totals.accesses < before.record->arrays[i].reads->totals.accesses;
    }
    return loses;
}

/// Room for results that neither a kernel nor the host then takes only hides that they are lost.
bool only_makes_room(const Outcome& before, const Outcome& after, u32 array) {
    const ArrayRecord &old = before.record->arrays[array], &now = after.record->arrays[array];
    return now.writes->totals.touched > before.plan->arrays[array].cells() && old.reads->totals.strays == 0 &&
           is_copied_back_whole(*before.plan, array) && !is_copied_back_whole(*after.plan, array);
}

/// Threads that overhang a row have updated cells of the next by chance. A guard loses nothing if all are still read.
bool still_visits_every_cell(const Outcome& before, const Outcome& after, u32 array, const Candidate& change) {
    return change.cause == Cause::MissingGuard && before.analysis.has_error(Race, array) &&
           before.analysis.has_error(Gap, array) &&
           after.record->arrays[array].reads->totals.touched == after.plan->arrays[array].cells();
}

/// Of the many that are tried blindly, some are bound to end a fault by sending the threads elsewhere.
bool is_only_a_lucky_change(const Outcome& before, const Outcome& after, const Candidate& change) {
    using enum Cause;
    const bool is_checked =
        std::ranges::contains(before.analysis.findings, ProgramFailed, &Finding::kind) || !before.job.expect.empty();
    if (!before.plan->program || is_checked || change.is_telling || change.covers_an_array ||
        !is_among(change.cause, {WrongStride, DivModMismatch, WrongOperator, WrongAxis}) || after.analysis.has_errors())
        return false;
    const auto is_still_partly_read = [&](const Finding& stray) {
        return stray.kind == OutOfBounds && stray.array && *stray.array < after.plan->arrays.size() &&
               after.record->arrays[*stray.array].writes->totals.touched == 0 &&
               used_cells_touched(after.plan->arrays[*stray.array], *after.record->arrays[*stray.array].reads) <
                   after.plan->arrays[*stray.array].used_cells() &&
               stray.count == 1;
    };
    // Almost any smaller index ends a single stray read.
    if (change.cause == WrongOperator && std::ranges::any_of(before.analysis.findings, is_still_partly_read))
        return true;
    // Which bins of a histogram are used is up to the data.
    const bool has_bins = std::ranges::any_of(after.record->arrays, &ArrayRecord::has_atomic_writes);
    const auto left_out = [&](const Outcome& run) {
        return has_bins ? unread_and_unwritten(run).first : cells_left_out(run);
    };
    return left_out(after) > (before.record->ended_early ? 0 : left_out(before));
}

} // namespace

u64 work_of(const Outcome& outcome) {
    return static_cast<u64>(work_of(*outcome.plan, *outcome.record));
}

bool is_copied_back_whole(const Plan& plan, u32 array, std::optional<std::size_t> after_launches) {
    return plan.program && std::ranges::any_of(plan.program->steps, [&](const ProgramStep& step) {
               return step.kind == ProgramStep::Kind::ToHost && step.array == array &&
                      step.bytes == plan.arrays[array].bytes() &&
                      after_launches.value_or(step.launches_done) == step.launches_done;
           });
}

bool has_error_like(const Outcome& outcome, const Finding& wanted) {
    return outcome.analysis.has_error(wanted.kind, wanted.array);
}

std::size_t errors_missing_from(const Outcome& outcome, const Outcome& other) {
    return std::ranges::count_if(outcome.analysis.findings, [&](const Finding& finding) {
        return finding.is_error() && !has_error_like(other, finding);
    });
}

u64 faults_in(const Outcome& outcome) {
    u64 count = 0;
    for (const Finding& finding : outcome.analysis.findings)
        count += finding.is_error() ? std::max<u64>(finding.count, 1) : 0;
    return count;
}

bool keeps_the_work(const Outcome& before, const Outcome& after, const Candidate& change) {
    if (is_only_a_lucky_change(before, after, change)) return false;
    if (before.record->ended_early) return true;
    if (effect_of(change.cause) == Effect::Arrays) return true;
    // A wrong index is misaligned too, and then leaves cells out.
    if (change.cause == Cause::MisalignedVector && cells_left_out(after) > 0) return false;
    // A change may bring a constant, and a program that has failed may have stopped before its last allocations.
    const std::span<const Array> arrays = before.plan->arrays, arrays_now = after.plan->arrays;
    if (arrays_now.size() < arrays.size()) return false;
    if (arrays_now.size() > arrays.size() &&
        !std::ranges::equal(arrays, arrays_now.first(arrays.size()), {}, &Array::name, &Array::name))
        return before.plan->program != nullptr;
    const bool strays = std::ranges::contains(before.analysis.findings, OutOfBounds, &Finding::kind);
    if (only_drops(change) && !strays && !races_by_an_overhang(before)) return false;
    for (u32 i = 0; i < before.plan->arrays.size(); ++i) {
        const ArrayRecord& old = before.record->arrays[i];
        const ArrayRecord& now = after.record->arrays[i];
        if (before.plan->arrays[i].space == Space::Shared) {
            // A tile that grows with its block is as short of threads as before, and one that grows by another stride
            // only has room for the strays.
            if (is_among(change.cause, {Cause::BlockTooSmall, Cause::WrongStride}) &&
                arrays_now[i].cells() != arrays[i].cells())
                return false;
            if (only_drops(change) && old.writes->totals.strays > 0 && old.reads->totals.strays > 0 &&
                loses_sound_reads(before, after))
                return false;
            // As when a reduction's loop no longer runs.
            const bool stops_strays = strays && change.is_telling && change.cause == Cause::MissingGuard;
            if (change.fix.flags.empty() && !stops_strays && now.reads->totals.touched * 4 < old.reads->totals.touched)
                return false;
            continue;
        }
        if (only_makes_room(before, after, i)) return false;
        if (still_visits_every_cell(before, after, i, change)) continue;
        const auto had = [&](FindingKind kind) { return before.analysis.has_error(kind, i); };
        // As many writes go astray as cells are left out, so that is where they belong.
        const bool strays_fill_the_gap =
            old.writes->totals.strays == before.plan->arrays[i].cells() - old.writes->totals.touched;
        if (only_drops(change) && had(Gap) && (strays_fill_the_gap || misplaces_results(before, i))) return false;
        // An index that went astray may have touched more cells by chance.
        const bool may_write_fewer = change.cause == Cause::MissingBorder || had(Gap) || had(OutOfBounds) || had(Race);
        const u64 slack = !only_drops(change) && may_write_fewer ? 2 : 1;
        // Where the data decide what is written, so did the race.
        const bool was_by_chance =
            effect_of(change.cause) == Effect::Order && had(Race) && now.writes->totals.touched > 0;
        if (now.writes->totals.touched * slack < old.writes->totals.touched && !was_by_chance) return false;
        // A race also ends when an index sends most of the threads past their guard.
        if (change.covers_an_array && !had(Gap) && !strays &&
            now.writes->totals.accesses * 4 < old.writes->totals.accesses)
            return false;
        // And a stray, when a change elsewhere keeps them from the access.
        if (is_among(change.cause, {Cause::DivModMismatch, Cause::WrongOperator, Cause::WrongAxis}) && !had(Gap) &&
            !had(Race) && now.writes->totals.accesses * 2 < old.writes->totals.accesses)
            return false;
        // Or when they all look up the same entry of a table that another kernel has made.
        if (!change.is_telling &&
            is_among(change.cause, {Cause::DivModMismatch, Cause::WrongOperator, Cause::WrongStride}) &&
            !had(OutOfBounds) && !had(Race) && now.reads->totals.touched * 4 < old.reads->totals.touched)
            return false;
        if (now.writes->totals.touched == 0 && !keeps_the_reads(before, after, i, change)) return false;
    }
    return true;
}

void distrust_new_excuses(const Outcome& before, Outcome& after, const Candidate& change) {
    if (leaves_the_mapping(change) || before.record->ended_early) return;
    const bool had_another_error = std::ranges::any_of(
        before.analysis.findings, [](const Finding& finding) { return finding.is_error() && finding.kind != Gap; });
    for (Finding& finding : after.analysis.findings) {
        if (!finding.is_an_excused_gap || finding.array == change.leaves_room_in) continue;
        if (*finding.array < before.plan->arrays.size() &&
            still_visits_every_cell(before, after, *finding.array, change))
            continue;
        const auto was_there = [&](const Finding& old) {
            // Beside another error a gap is never excused, so it may have been innocent all along. Not if the index is
            // at fault.
            const bool moves_it = change.cause == Cause::MissingIndexTerm || change.cause == Cause::WrongOperator;
            return old.array == finding.array && old.count == finding.count &&
                   (old.is_an_excused_gap ||
                    (old.kind == Gap && had_another_error && !moves_it && after.plan->program));
        };
        if (std::ranges::none_of(before.analysis.findings, was_there))
            std::tie(finding.kind, finding.severity) = std::pair(Gap, Severity::Error);
    }
}

bool reads_the_rest(const Outcome& before, const Outcome& after, const std::vector<u32>& inputs) {
    constexpr double slack = 1.5;
    const auto reads_in = [](const Outcome& run, u32 input) { return run.record->arrays[input].reads->totals; };
    double growth = 1;
    for (const u32 input : inputs)
        growth = std::max(growth, static_cast<double>(before.plan->arrays[input].cells()) /
                                      static_cast<double>(std::max<u64>(reads_in(before, input).touched, 1)));
    // A total takes each term as often as any other.
    const bool gives_only_totals =
        std::ranges::all_of(std::views::iota(0UZ, after.plan->arrays.size()), [&](std::size_t i) {
            const ArrayRecord& seen = after.record->arrays[i];
            return !is_the_users(after.plan->arrays[i]) ||
                   seen.writes->totals.touched <= (seen.has_atomic_writes ? 1 : 0);
        });
    return std::ranges::all_of(inputs, [&](u32 input) {
        const Totals old = reads_in(before, input), now = reads_in(after, input);
        if (gives_only_totals && now.accesses != now.touched * now.max_count) return false;
        const Array& array = after.plan->arrays[input];
        return used_cells_touched(array, *after.record->arrays[input].reads) == array.used_cells() &&
               now.accesses >= old.accesses / 2 &&
               static_cast<double>(now.accesses) <=
                   slack * growth * static_cast<double>(std::max<u64>(old.accesses, 1));
    });
}

u64 cells_left_out(const Outcome& outcome) {
    const auto [unread, unwritten] = unread_and_unwritten(outcome);
    return unread + unwritten;
}

bool give_the_same_result(const Outcome& first, const Outcome& second) {
    if (first.plan->arrays.size() != second.plan->arrays.size()) return false;
    // Not what they print, which may hold times.
    constexpr u64 most_compared_bytes = 1 << 24;
    for (std::size_t i = 0; i < first.plan->arrays.size(); ++i) {
        const Array& array = first.plan->arrays[i];
        const auto& one = first.record->arrays[i].contents;
        const auto& other = second.record->arrays[i].contents;
        if (!is_the_users(array) || !one || !other) continue;
        if (array.bytes() != second.plan->arrays[i].bytes()) return false;
        std::vector<u8> a(std::min(array.bytes(), most_compared_bytes)), b(a.size());
        one->read(0, a);
        other->read(0, b);
        if (a != b) return false;
    }
    return true;
}

std::vector<std::string> what_is_verified(const Outcome& before, const Outcome& after) {
    if (after.analysis.has_errors()) return {};
    std::vector<std::string> facts{"no error remains"};
    const auto [unread, unwritten] = unread_and_unwritten(after);
    const auto some_array_is = [&](auto plane) {
        return std::ranges::any_of(after.record->arrays,
                                   [&](const ArrayRecord& a) { return (a.*plane)->totals.touched > 0; });
    };
    if (unwritten == 0 && some_array_is(&ArrayRecord::writes)) facts.emplace_back("every cell is written");
    if (unread == 0 && some_array_is(&ArrayRecord::reads)) facts.emplace_back("every input is read");
    if (std::ranges::contains(before.analysis.findings, ProgramFailed, &Finding::kind))
        facts.emplace_back("the program no longer fails");
    if (!after.job.expect.empty()) facts.emplace_back("the values are those expected");
    return facts;
}

} // namespace threadmap
