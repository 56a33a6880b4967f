// Whether a change has made a run right, or has only made its findings go away.
#pragma once

#include "judge/diagnose/candidates.hpp"

namespace threadmap {

/// In threads and accesses.
u64 work_of(const Outcome& outcome);
constexpr u64 work_of_a_small_run = u64{1} << 21U;

/// At any time, or when just that many launches are done.
bool is_copied_back_whole(const Plan& plan, u32 array, std::optional<std::size_t> after_launches = {});

bool has_error_like(const Outcome& outcome, const Finding& wanted);
/// How many errors of `outcome` the other run lacks.
std::size_t errors_missing_from(const Outcome& outcome, const Outcome& other);

/// The cells and accesses that its errors count.
u64 faults_in(const Outcome& outcome);

/// Doing less is no fix: a change must still write and read what it did.
bool keeps_the_work(const Outcome& before, const Outcome& after, const Candidate& change);
/// Makes errors again of the unwritten cells that look intended only since the change.
void distrust_new_excuses(const Outcome& before, Outcome& after, const Candidate& change);

/// The cells of the inputs that nothing reads, and of the outputs that nothing writes.
u64 cells_left_out(const Outcome& outcome);
/// Of two runs of a program.
bool give_the_same_result(const Outcome& first, const Outcome& second);
/// "no error remains", "every input is read" and so on.
std::vector<std::string> what_is_verified(const Outcome& before, const Outcome& after);

/// Whether these inputs are now read whole, by about as many reads as that takes.
bool reads_the_rest(const Outcome& before, const Outcome& after, const std::vector<u32>& inputs);

} // namespace threadmap
