#include "judge/diagnose/candidates.hpp"

#include "code/ptx/marks.hpp"
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/relevance.hpp"
#include "judge/diagnose/typed_sizes.hpp"

#include <algorithm>

namespace threadmap {
namespace {

using enum FindingKind;

/// Each cell is written once, and read from another block. Another index would end that, and compute something else.
bool only_races_in_place(const Suspect& suspect) {
    return std::ranges::all_of(suspect.outcome.analysis.findings, [&](const Finding& finding) {
        if (!finding.is_error()) return true;
        if (finding.kind != Race || !suspect.plan.program) return false;
        const Array& array = suspect.plan.arrays[*finding.array];
        const Totals& writes = suspect.outcome.record->arrays[*finding.array].writes->totals;
        return array.space == Space::Global && writes.touched == array.cells() && writes.several_threads == 0 &&
               !suspect.racers_share_a_block();
    });
}

/// Each block has a tile of its own, so a guard on an index that counts the blocks would only drop their work.
bool strays_by_the_block(const Suspect& suspect) {
    return std::ranges::any_of(suspect.faulty_accesses({OutOfBounds}), [](const Node* access) {
        return is_in_shared_memory(*access) && ((*access)[1].terms & block_terms) != 0 && !(*access)[1].is_data &&
               !resolved((*access)[1]).is_any(Node::Kind::Binary, {"-", "%"});
    });
}

void propose_changes_to_the_host(Suspect& suspect) {
    if (!suspect.plan.program) return;
    const auto has = [&](FindingKind kind) { return suspect.error(kind) != nullptr; };
    propose_stream_orders(suspect);
    if (has(ApiError) || has(OutOfBounds) || has(ProgramFailed)) propose_kept_pointers(suspect);
    if (has(ApiError) || has(OutOfBounds)) propose_missing_allocations(suspect);
    if (has(OutOfBounds)) propose_device_pointers(suspect);
    if (has(OutOfBounds)) propose_managed_members(suspect);
    if (has(ApiError)) propose_the_hosts_own_frees(suspect);
    if (has(UseAfterFree)) propose_later_frees(suspect);
    if (has(HostAccess)) propose_copies_by_rows(suspect);
    if (has(HostAccess)) propose_managed_memory(suspect);
    propose_pitched_copies(suspect);
    propose_pitches_as_strides(suspect);
    if (has(OutOfBounds)) propose_pitched_allocations(suspect);
    propose_longer_copies(suspect);
    propose_other_addresses(suspect);
    propose_other_directions(suspect);
    if (has(UninitializedRead)) propose_longer_sets(suspect);
    propose_matching_sizes(suspect);
    if (has(OutOfBounds)) propose_room_for_every_thread(suspect);
    if (has(Gap)) propose_own_element_sizes(suspect);
    if (has(UninitializedRead) && !has(Gap)) propose_filling_both_buffers(suspect);
}

/// Before the first launch.
void propose_changes_for_a_crash(Suspect& suspect) {
    propose_copies_by_rows(suspect);
    propose_managed_memory(suspect);
    propose_matching_sizes(suspect);
}

void propose_changes_to_the_mapping(Suspect& suspect) {
    const auto has = [&](FindingKind kind) { return suspect.error(kind) != nullptr; };
    const bool strays = has(OutOfBounds);
    const bool has_gaps = std::ranges::any_of(std::array{Gap, NoEffect, WrongValue, UnreadInput, ProgramFailed}, has);
    const bool races = has(Race);
    const bool is_huge =
        std::ranges::any_of(suspect.plan.arrays, [](const Array& array) { return array.bytes() >> 31U != 0; });
    const auto propose_other_indices = [&] {
        propose_block_offsets(suspect);
        propose_fitted_indices(suspect);
        propose_covering_indices(suspect);
        if (has_gaps) propose_offsets_of_other_pointers(suspect);
    };
    if (races && !strays) propose_a_copy_for_a_stage(suspect);
    if (races && !strays) propose_one_thread(suspect);
    if (races) propose_guarded_indices(suspect);
    if (races) propose_idle_halves(suspect);
    if (is_huge) propose_wider_integers(suspect);
    if (strays || has_gaps) propose_other_arguments(suspect, true);
    // A larger tile would only hide it.
    if (strays_by_the_block(suspect)) propose_places_in_the_tile(suspect);
    if (strays) propose_places_in_a_threads_array(suspect);
    if (has(UnreadInput)) propose_places_in_a_loaded_tile(suspect);
    if (has(UnreadInput)) propose_places_in_the_grid(suspect);
    if (has(NoEffect)) propose_tests_turned_round(suspect);
    if (strays) propose_fewer_tiles(suspect);
    if (strays) propose_counters_scaled_once(suspect);
    if (strays) propose_larger_arrays(suspect, true);
    if (strays) propose_consecutive_fields(suspect);
    if (strays) propose_pointers_that_stay(suspect);
    if (strays) propose_vector_tails(suspect);
    propose_scalar_tails(suspect);
    if (strays) propose_more_shared_memory(suspect);
    if (races) propose_results_of_atomics(suspect);
    if (races) propose_wider_scopes(suspect);
    if (races) propose_fences(suspect);
    if (races && only_races_in_place(suspect)) {
        propose_reading_a_copy(suspect);
        propose_one_block(suspect);
        propose_barriers_for_the_grid(suspect);
        return propose_one_larger_block(suspect);
    }
    if (races) propose_separate_tiles(suspect);
    if (strays && races) propose_idle_aprons(suspect);
    if (has(Misaligned)) propose_aligned_tiles(suspect);
    propose_loop_steps(suspect);
    propose_built_in_changes(suspect);
    if (strays || has_gaps) propose_exchanged_launches(suspect);
    if (strays) propose_bypassed_tests(suspect);
    if (strays) propose_other_clamps(suspect);
    propose_comparisons(suspect);
    propose_unused_axes(suspect);
    propose_signed_integers(suspect);
    if (races) propose_warp_syncs(suspect);
    if (races) propose_barriers(suspect);
    if (races && suspect.plan.program) propose_clearing_on_the_host(suspect);
    if (races && !strays && !has_gaps) propose_one_writer(suspect);
    const auto is_a_race_with_a_read = [](const Finding& finding) {
        return finding.kind == Race && finding.is_error() && !std::ranges::all_of(finding.witnesses, &Witness::writes);
    };
    if (!strays && std::ranges::any_of(suspect.outcome.analysis.findings, is_a_race_with_a_read)) {
        propose_one_block(suspect);
        propose_barriers_for_the_grid(suspect);
        propose_one_larger_block(suspect);
    }
    if (races && !strays && !has_gaps) propose_no_idle_axes(suspect);
    if (strays && has_gaps) propose_own_guards(suspect);
    if (strays && has_gaps) propose_other_parentheses(suspect);
    // What is missing in one place has gone to another.
    if (has_gaps && (races || strays)) propose_other_indices();
    if (has_gaps) propose_longer_loops(suspect);
    if (has_gaps) propose_other_grids(suspect, true);
    if (has_gaps || has(UninitializedRead)) propose_loops_over_a_block(suspect);
    if ((strays || (races && !has(Gap))) && !strays_by_the_block(suspect)) propose_guards(suspect);
    if (strays) propose_larger_arrays(suspect, false);
    if (strays) propose_larger_extents(suspect);
    if (has(UninitializedRead) && !strays && !races) propose_a_block_like_its_tile(suspect);
    if (!has_gaps || !(races || strays)) propose_other_indices();
    propose_scaled_strides(suspect);
    if (has_gaps) propose_factors_for_summands(suspect);
    if (races && has_gaps) propose_missing_terms(suspect);
    if (races && !strays && !has_gaps) propose_atomics(suspect);
    if (races && !strays && suspect.plan.program) propose_reading_a_copy(suspect);
    if (races && !strays) propose_one_block(suspect);
    if (has(Misaligned)) propose_unaligned_vectors(suspect);
    propose_other_divisions(suspect);
    propose_other_sizes(suspect);
    // Nothing would show that another operator had put a thread's own cells in the wrong order.
    if (!strays || suspect.error(OutOfBounds)->array) propose_other_axes_and_operators(suspect);
    if (has_gaps) propose_missing_factors(suspect);
    if (has_gaps) propose_missing_terms(suspect);
    if (strays) propose_tests_that_stop_the_stray(suspect);
    if (strays || has_gaps) propose_other_arguments(suspect, false);
    if (races) propose_atomics(suspect);
    if (races && !strays && !has_gaps) propose_atomic_sums(suspect);
    if (strays) propose_borders(suspect);
    if (strays) propose_wider_integers(suspect);
    if (strays || races) propose_other_grids(suspect, false);
}

} // namespace

std::vector<Candidate> candidates_for(const Outcome& outcome) {
    // A fault in a launch that was not recorded has no thread to start from.
    const auto is_unrecorded = [](const Finding& finding) {
        return finding.is_error() && finding.witnesses.empty() &&
               std::ranges::contains(std::array{OutOfBounds, Misaligned, Assertion, NoProgress}, finding.kind);
    };
    if (std::ranges::any_of(outcome.analysis.findings, is_unrecorded)) return {};
    Suspect suspect(outcome);
    const auto has = [&](FindingKind kind) { return suspect.error(kind) != nullptr; };
    if (outcome.plan->launches.empty()) {
        propose_changes_for_a_crash(suspect);
        return std::move(suspect.candidates);
    }
    if (outcome.followed_main) propose_dim3s(suspect);
    if (has(InvalidLaunch)) {
        if (outcome.plan->program) propose_skipped_launches(suspect);
        if (outcome.plan->program) propose_shifts_to_the_left(suspect);
        propose_a_capped_grid(suspect);
        propose_exchanged_launches(suspect);
        propose_legal_shared_memory(suspect);
        propose_legal_launches(suspect);
        return std::move(suspect.candidates);
    }
    propose_a_smaller_last_stage(suspect);
    propose_changes_to_the_host(suspect);
    if (has(PrintfFormat)) propose_other_formats(suspect);
    if (has(UninitializedRead) || has(OutOfBounds)) propose_halved_starts(suspect);
    if (has(UninitializedRead)) propose_clearing(suspect);
    if (has(UninitializedRead) && suspect.plan.program) propose_missing_copies(suspect);
    const auto is_the_kernels = [&](const Finding& finding) {
        const bool is_unset_input =
            finding.kind == UninitializedRead && suspect.plan.arrays[*finding.array].space != Space::Shared;
        return finding.is_error() && finding.kind != PrintfFormat && finding.kind != MissingSync && !is_unset_input;
    };
    const bool has_lost_a_result = has(NoEffect) && suspect.error(NoEffect)->array;
    if (has_lost_a_result || std::ranges::any_of(std::array{ApiError, HostAccess, UseAfterFree, ShortCopy}, has) ||
        std::ranges::none_of(outcome.analysis.findings, is_the_kernels))
        return std::move(suspect.candidates); // no change to a kernel mends these
    propose_mended_typos(suspect);
    if (has(BarrierDivergence)) propose_barriers_for_one_warp(suspect);
    if (has(BarrierDivergence)) propose_barriers_outside_branches(suspect);
    if (has(BarrierDivergence) || has(UninitializedRead) || has(WarpSync)) propose_no_early_exits(suspect);
    if (has(UninitializedRead) && !has(OutOfBounds)) propose_neutral_cells(suspect);
    if (has(UninitializedRead) && suspect.error(UninitializedRead)->array) propose_whole_halos(suspect);
    // No index brings back the lanes that a shuffle waits for.
    if (has(NoProgress) && suspect.has([&](const Node& node) {
            return node.is(Node::Kind::Call) && node.name.ends_with("_sync") &&
                   node.spans_line(suspect.error(NoProgress)->line);
        })) {
        propose_no_early_exits(suspect);
        return std::move(suspect.candidates);
    }
    if (has(WarpSync)) {
        propose_full_masks(suspect);
        propose_whole_warps(suspect);
        return std::move(suspect.candidates);
    }
    // Copies are made at once here, so the values would not show that another change only hides such a race.
    if (has(Race) && !has(Gap) && !has(OutOfBounds) &&
        suspect.plan.arrays[*suspect.error(Race)->array].space == Space::Shared &&
        suspect.plan.code->module.text.contains(ptx::mark::in_flight)) {
        propose_waits(suspect);
        propose_barriers(suspect);
        return std::move(suspect.candidates);
    }
    propose_leading_dimensions(suspect);
    propose_changes_to_the_mapping(suspect);
    pass_typed_sizes(suspect);
    put_unrelated_changes_last(suspect);
    return std::move(suspect.candidates);
}

} // namespace threadmap
