// Small, general changes that might mend a run. None is believed until it has been run.
#pragma once

#include "code/source/outline.hpp"
#include "judge/pipeline/runner.hpp"
#include "run/launch/slots.hpp"

#include <deque>
#include <map>

namespace threadmap {

inline const Names built_ins{"threadIdx", "blockIdx", "blockDim", "gridDim"};

struct Candidate {
    std::string cause;
    std::string explanation;
    Fix fix;
    /// It is telling even if it mends only some errors, or brings a second fault to light.
    bool is_telling = false;
    bool is_a_sum = false;       ///< of edits that could each stand alone
    bool edits_the_host = false; ///< so its trial needs a new build
    /// Flags that have the same effect, and show more quickly whether that build is worth it.
    std::vector<Setting> quick_trial;
};

/// A failed run and its source, as the makers of candidates need them.
class Suspect {
public:
    explicit Suspect(const Outcome& failed);

    const Outcome& outcome;
    const Plan& plan;
    const Launch& launch; ///< the first that is refused, or that the first error names
    const std::string& text;
    Outline at;
    std::vector<const Declaration*> functions; ///< of device code that can run
    std::vector<Slot> slots;
    /// The names that hold sizes: parameters, macros and constants. 0 where the value is not known.
    std::vector<std::pair<std::string, s64>> sizes;
    const Array* array = nullptr; ///< of the first error that has one
    std::vector<Candidate> candidates;

    const Finding* error(FindingKind kind) const;
    /// Whether the token names an array that an error names, or any array on the line of one.
    bool is_at_fault(std::size_t token) const;
    /// With a body; null if there is none of that name.
    const Declaration* function_or_macro(std::string_view name) const;
    /// The tokens in the bodies of `functions` that pass the test.
    std::vector<std::size_t> tokens_where(const std::function<bool(std::size_t)>& test) const;
    /// [first, end) of every statement in them. A loop's or an if's is only its head.
    std::vector<std::pair<std::size_t, std::size_t>> statements() const;
    std::string between(std::size_t first, std::size_t end) const;
    bool mentions(std::size_t first, std::size_t end, const Names& names) const;
    /// The first `word` in [first, end) that is outside all brackets; `end` if there is none.
    std::size_t find_outermost(std::size_t first, std::size_t end, const Names& words) const;
    /// [first, end) of each argument of the call whose name is at this token, if it is one of `calls`.
    std::vector<std::pair<std::size_t, std::size_t>> arguments_at(std::size_t name, const Names& calls) const;
    /// Of the built-in variable at this token: 0 for threadIdx.x.
    int axis_at(std::size_t built_in) const;
    /// The letter of the built-in's axis that a variable starts from; 0 if it depends on none.
    char axis_of_variable(std::string_view name, int depth = 0) const;
    /// A size's name if one has this value, or a product of two; otherwise the number.
    std::string name_for(u64 value) const;

    TextEdit replacing(std::size_t first, std::size_t end, std::string with) const;
    TextEdit replacing(std::size_t token, std::string with) const {
        return replacing(token, token + 1, std::move(with));
    }
    TextEdit before(std::size_t token, std::string what) const { return {at.tokens[token].offset, 0, std::move(what)}; }
    TextEdit after(std::size_t token, std::string what) const { return {at.tokens[token].end(), 0, std::move(what)}; }
    /// A line break and the indentation of the token's line.
    std::string new_line(std::size_t token) const;

    void propose(std::string cause, std::string explanation, std::string description, std::vector<TextEdit> edits,
                 bool is_telling = false);
    /// All the edits at once, and then each alone.
    void propose_all_or_each(const std::string& cause, const std::string& explanation, const std::string& description,
                             const std::vector<TextEdit>& edits, bool is_telling = false);

private:
    /// Their tokens follow the file's own, and those that `functions` use join them.
    void add_macros();
    /// The same edits in the other subscripts that read the same; empty if there are none.
    std::vector<TextEdit> twins_of(const std::vector<TextEdit>& edits) const;

    std::deque<Declaration> macros_;
};

/// Likeliest first.
std::vector<Candidate> candidates_for(const Outcome& outcome);

// launch_candidates.cpp
void propose_legal_launches(Suspect& suspect);
void propose_exchanged_launches(Suspect& suspect);
void propose_other_grids(Suspect& suspect, bool larger);
void propose_one_thread(Suspect& suspect);
void propose_more_shared_memory(Suspect& suspect);
// program_candidates.cpp
void propose_dim3s(Suspect& suspect);
/// The divisions that size the grid.
void propose_rounding_up(Suspect& suspect, const std::string& explanation);
void propose_larger_allocations(Suspect& suspect);
void propose_longer_copies(Suspect& suspect);
void propose_other_directions(Suspect& suspect);
void propose_other_formats(Suspect& suspect);
void propose_longer_sets(Suspect& suspect);
// term_candidates.cpp
void propose_missing_terms(Suspect& suspect);
void propose_missing_factors(Suspect& suspect);
void propose_other_variables(Suspect& suspect);
// sync_candidates.cpp
void propose_wider_scopes(Suspect& suspect);
void propose_fences(Suspect& suspect);
void propose_full_masks(Suspect& suspect);
void propose_barriers_outside_branches(Suspect& suspect);
void propose_warp_syncs(Suspect& suspect);
// index_candidates.cpp
void propose_loop_steps(Suspect& suspect);
void propose_built_in_changes(Suspect& suspect);
void propose_unused_axes(Suspect& suspect);
void propose_block_offsets(Suspect& suspect);
void propose_other_axes_and_operators(Suspect& suspect);
// size_candidates.cpp
void propose_scaled_strides(Suspect& suspect);
void propose_other_sizes(Suspect& suspect);
// integer_candidates.cpp
void propose_wider_integers(Suspect& suspect);
void propose_signed_integers(Suspect& suspect);
// guard_candidates.cpp
void propose_comparisons(Suspect& suspect);
void propose_guards(Suspect& suspect);
// vector_candidates.cpp
void propose_vector_tails(Suspect& suspect);
void propose_scalar_tails(Suspect& suspect);
// race_candidates.cpp
void propose_barriers(Suspect& suspect);
void propose_atomics(Suspect& suspect);
// unset_candidates.cpp
void propose_clearing(Suspect& suspect);

} // namespace threadmap
