// Small, general changes that might mend a run. None is believed until it has been run.
#pragma once

#include "judge/diagnose/suspect.hpp"

namespace threadmap {

/// Likeliest first.
std::vector<Candidate> candidates_for(const Outcome& outcome);

// launch_candidates.cpp
void propose_legal_launches(Suspect& suspect);
/// A kernel that steps by the grid needs no more blocks than CUDA allows.
void propose_a_capped_grid(Suspect& suspect);
void propose_exchanged_launches(Suspect& suspect);
void propose_other_grids(Suspect& suspect, bool larger);
void propose_a_block_like_its_tile(Suspect& suspect);
void propose_one_thread(Suspect& suspect);
void propose_one_block(Suspect& suspect);
void propose_one_larger_block(Suspect& suspect);
void propose_no_idle_axes(Suspect& suspect);
void propose_whole_warps(Suspect& suspect);
// program_candidates.cpp
void propose_dim3s(Suspect& suspect);
/// The divisions that size the grid.
void propose_rounding_up(Suspect& suspect, const std::string& explanation);
void propose_skipped_launches(Suspect& suspect);
void propose_shifts_to_the_left(Suspect& suspect);
void propose_longer_copies(Suspect& suspect);
void propose_other_directions(Suspect& suspect);
void propose_other_formats(Suspect& suspect);
void propose_longer_sets(Suspect& suspect);
// pointer_candidates.cpp
void propose_other_addresses(Suspect& suspect);
void propose_kept_pointers(Suspect& suspect);
void propose_missing_copies(Suspect& suspect);
void propose_missing_allocations(Suspect& suspect);
void propose_later_frees(Suspect& suspect);
void propose_the_hosts_own_frees(Suspect& suspect);
void propose_copies_by_rows(Suspect& suspect);
// host_memory_candidates.cpp
void propose_device_pointers(Suspect& suspect);
void propose_managed_memory(Suspect& suspect);
/// For what a kernel finds through a struct or a list.
void propose_managed_members(Suspect& suspect);
// extent_candidates.cpp
void propose_larger_extents(Suspect& suspect);
// pitch_candidates.cpp
void propose_pitches_as_strides(Suspect& suspect);
/// For an array that is indexed by another's pitch.
void propose_pitched_allocations(Suspect& suspect);
void propose_pitched_copies(Suspect& suspect);
// in_place_candidates.cpp
void propose_reading_a_copy(Suspect& suspect);
// stage_candidates.cpp
/// With one block, or with fewer threads if each takes several results.
void propose_a_smaller_last_stage(Suspect& suspect);
/// Of an array that it is given both to read and to write.
void propose_a_copy_for_a_stage(Suspect& suspect);
// argument_candidates.cpp
/// The telling ones are worth a build before changes to the kernel are tried.
void propose_other_arguments(Suspect& suspect, bool telling);
// byte_candidates.cpp
void propose_matching_sizes(Suspect& suspect);
/// For arrays that are too long, as they are sized for a larger type than their own.
void propose_own_element_sizes(Suspect& suspect);
// room_candidates.cpp
/// The telling ones come first here too. One more element, or a larger tile, may hide a wrong test.
void propose_larger_arrays(Suspect& suspect, bool telling);
/// In a list that threads append to.
void propose_room_for_every_thread(Suspect& suspect);
void propose_more_shared_memory(Suspect& suspect);
void propose_legal_shared_memory(Suspect& suspect);
// stream_candidates.cpp
void propose_stream_orders(Suspect& suspect);
// stride_candidates.cpp
void propose_fitted_indices(Suspect& suspect);
// term_candidates.cpp
void propose_missing_terms(Suspect& suspect);
void propose_pointers_that_stay(Suspect& suspect);
void propose_offsets_of_other_pointers(Suspect& suspect);
/// The fields of a record, such as a pixel's channels, that are not counted from 0 one by one.
void propose_consecutive_fields(Suspect& suspect);
/// For the load of a tile that leaves out one of the coordinates of its cell.
void propose_places_in_a_loaded_tile(Suspect& suspect);
/// For an input that is read by the thread's place in its block.
void propose_places_in_the_grid(Suspect& suspect);
void propose_counters_scaled_once(Suspect& suspect);
void propose_missing_factors(Suspect& suspect);
void propose_factors_for_summands(Suspect& suspect);
// formula_candidates.cpp
void propose_covering_indices(Suspect& suspect);
// sync_candidates.cpp
void propose_wider_scopes(Suspect& suspect);
void propose_fences(Suspect& suspect);
void propose_full_masks(Suspect& suspect);
void propose_barriers_outside_branches(Suspect& suspect);
// index_candidates.cpp
void propose_loop_steps(Suspect& suspect);
void propose_built_in_changes(Suspect& suspect);
void propose_halved_starts(Suspect& suspect);
void propose_unused_axes(Suspect& suspect);
void propose_block_offsets(Suspect& suspect);
void propose_places_in_the_tile(Suspect& suspect);
void propose_places_in_a_threads_array(Suspect& suspect);
void propose_other_divisions(Suspect& suspect);
void propose_other_parentheses(Suspect& suspect);
void propose_other_axes_and_operators(Suspect& suspect);
// size_candidates.cpp
void propose_scaled_strides(Suspect& suspect);
void propose_other_clamps(Suspect& suspect);
void propose_other_sizes(Suspect& suspect);
// integer_candidates.cpp
void propose_wider_integers(Suspect& suspect);
void propose_signed_integers(Suspect& suspect);
// comparison_candidates.cpp
void propose_comparisons(Suspect& suspect);
void propose_tests_that_stop_the_stray(Suspect& suspect);
void propose_bypassed_tests(Suspect& suspect);
void propose_longer_loops(Suspect& suspect);
/// For a loop over tiles that takes a turn for each element.
void propose_fewer_tiles(Suspect& suspect);
/// For guards that let in only the threads which they should stop.
void propose_tests_turned_round(Suspect& suspect);
// typos.cpp
void propose_mended_typos(Suspect& suspect);
// guard_candidates.cpp
void propose_guards(Suspect& suspect);
// edge_candidates.cpp
/// Zeros in a tile's spare cells would count in a distance or a minimum.
void propose_shorter_last_tiles(Suspect& suspect);
void propose_guards_by_coordinates(Suspect& suspect);
/// In place of a guard that was written for another access.
void propose_own_guards(Suspect& suspect);
/// The tests that the function makes of the same variables in other places.
void propose_guards_from_elsewhere(Suspect& suspect);
void propose_borders(Suspect& suspect);
// absence_candidates.cpp
void propose_no_early_exits(Suspect& suspect);
void propose_neutral_cells(Suspect& suspect);
// halo_candidates.cpp
void propose_whole_halos(Suspect& suspect);
// carving_candidates.cpp
void propose_separate_tiles(Suspect& suspect);
void propose_aligned_tiles(Suspect& suspect);
// teamwork_candidates.cpp
void propose_loops_over_a_block(Suspect& suspect);
void propose_one_writer(Suspect& suspect);
void propose_idle_aprons(Suspect& suspect);
/// For a step that is guarded by one index and made at another.
void propose_guarded_indices(Suspect& suspect);
void propose_idle_halves(Suspect& suspect);
// vector_candidates.cpp
void propose_vector_tails(Suspect& suspect);
void propose_scalar_tails(Suspect& suspect);
void propose_unaligned_vectors(Suspect& suspect);
// barrier_candidates.cpp
void propose_barriers(Suspect& suspect);
void propose_warp_syncs(Suspect& suspect);
void propose_barriers_for_one_warp(Suspect& suspect);
// grid_barrier_candidates.cpp
void propose_barriers_for_the_grid(Suspect& suspect);
// matrix_candidates.cpp
void propose_waits(Suspect& suspect);
void propose_leading_dimensions(Suspect& suspect);
// atomic_candidates.cpp
void propose_atomics(Suspect& suspect);
void propose_results_of_atomics(Suspect& suspect);
void propose_atomic_sums(Suspect& suspect);
// unset_candidates.cpp
void propose_clearing(Suspect& suspect);
void propose_clearing_on_the_host(Suspect& suspect);
// second_buffers.cpp
/// For the border of one of two arrays that take turns.
void propose_filling_both_buffers(Suspect& suspect);

} // namespace threadmap
