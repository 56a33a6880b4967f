// A replay of every block, on all cores. It is much quicker than replay(), and tells its observers less.
#pragma once

#include "run/cpu/observer.hpp"

namespace threadmap::cpu {

/// How many observers a survey can keep busy.
std::size_t survey_cores();

/// Each block is shown to one of the observers, each of which is called from one thread at a time. Access::values and
/// Access::memory are not set. Once one has seen enough, the survey soon ends, but not before all lower blocks have.
/// Returns the faults; unset if not every block ran to its end.
std::optional<std::vector<Fault>> survey(const Plan& plan, std::span<Observer* const> observers,
                                         const RunLimits& limits, Progress& progress);

/// A survey in the same pass as run(). It has survey_cores() observers, and goes on when they have seen enough. They
/// are not shown every branch.
Record run_and_survey(const std::shared_ptr<const Plan>& plan, std::span<Observer* const> observers,
                      const RunLimits& limits, Progress& progress);

} // namespace threadmap::cpu
