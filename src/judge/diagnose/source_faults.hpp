// Faults that change only values, so that no record shows them. They are read from the source of what was launched.
#pragma once

#include "judge/diagnose/suspect.hpp"

namespace threadmap {

struct SourceFault {
    Finding finding;
    std::optional<Candidate> change;
    /// It may do no harm in this run, and counts only if the change brings accesses that were left out.
    bool is_only_suspected = false;
};

/// All of those below, in the code that was launched.
std::vector<SourceFault> faults_in_the_source(const Outcome& outcome, Progress& progress);

/// A thread's own variables that are used before anything sets them.
std::vector<SourceFault> unset_variables(const Node& function, const Syntax& syntax);
/// `==` for `=` or the reverse, a semicolon that ends an `if`, or a factor such as `1 / 9`.
std::optional<SourceFault> typo_in(const Node& node, const Syntax& syntax);
/// A sum that each turn of its loop overwrites, or that is not cleared for the next result.
std::optional<SourceFault> broken_sum_in(const Node& node, const Launch& launch, const Outcome& outcome);
/// A grid-stride loop that steps by less than the grid.
std::optional<SourceFault> short_step_in(const Node& loop, const Launch& launch, const Outcome& outcome);
/// A warp's sum that every lane adds.
std::optional<SourceFault> every_lane_in(const Node& add, const Launch& launch);
/// A warp's sum or maximum by which every lane scales its own value, though only lane 0 has it.
std::optional<SourceFault> partial_total_in(const Node& use, const Outcome& outcome, const Syntax& syntax);
/// A product of two tiles that takes another thread's row or column.
std::optional<SourceFault> crossed_tiles_in(const Node& kernel, const Launch& launch, const Syntax& syntax);
/// A copy of `n + 1 * sizeof(float)` bytes.
std::optional<SourceFault> sum_without_parentheses_in(const Node& copy, const Syntax& syntax);
/// A copy, as one step made it, that is longer than the host's variable.
std::optional<SourceFault> overrun_variable_in(const Node& copy, const ProgramStep& step, const Syntax& syntax);
/// A reduction that halves a number of cells which is no power of two, and so leaves one behind.
std::optional<SourceFault> uneven_halving_in(const Node& loop, const Launch& launch, const Syntax& syntax);
/// One that stops with more cells left than the code after it takes up.
std::optional<SourceFault> unfinished_halving_in(const Node& loop, const Launch& launch, const Syntax& syntax);
/// A loop over whole tiles that leaves out the last few elements, which other reads hide.
std::optional<SourceFault> dropped_tile_in(const Node& loop, const Launch& launch, const Outcome& outcome);
/// A step of cudaMemcpy with just the bytes of rows that the kernels keep a pitch apart.
std::optional<SourceFault> flat_copy_of_padded_rows(const ProgramStep& step, const Outcome& outcome);
/// A copy whose source is the array of another copy, while its target's namesake goes unused.
std::optional<SourceFault> crossed_copy_in(const Node& copy, const ProgramStep& step, const Outcome& outcome);
/// A launch that is given one input twice, while another is sent for nothing.
std::optional<SourceFault> repeated_argument_in(const Node& chevrons);
/// A read in two loops whose row and column both move with the same one.
std::optional<SourceFault> crossed_counters_in(const Node& read);
/// A loop that is meant to start below 0, and is then at once past its unsigned bound.
std::optional<SourceFault> unsigned_bound_in(const Node& loop, const Syntax& syntax);
/// A variable of whole numbers that is given the data's fractions, and serves only in floating point.
std::optional<SourceFault> lost_fraction_in(const Node& store, const Outcome& outcome, const Syntax& syntax);
/// A thread that looks for its own value in a tile, after a reduction has worked there in place.
std::optional<SourceFault> overwritten_cell_in(const Node& loop, const Syntax& syntax);
/// A tile of a product that is left 0 where another access, and not its own load, would be out of bounds.
std::optional<SourceFault> foreign_guard_in(const Node& choice, const Syntax& syntax);
/// A loop that never runs, as its test faces away from its step.
std::optional<SourceFault> backward_test_in(const Node& loop, const Launch& launch);

} // namespace threadmap
