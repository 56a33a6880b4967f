// Clears a large launch of races without following how its threads synchronise. It knows only of launches, barriers of
// whole blocks and __syncwarp of whole warps, so what it passes is right, and what it suspects may be right too.
#pragma once

#include "judge/analysis/analysis.hpp"

namespace threadmap {

/// Whether the CPU can look at every block, if a replay may do `replay_budget` accesses.
bool can_survey(const Plan& plan, const Record& record, u64 replay_budget);
/// The GPU, if it is to look at every block first; otherwise null.
Surveyor* gpu_for_a_survey(const Plan& plan, const Record& record, const AnalysisOptions& options);

struct ScreenedRecord {
    Record record;
    bool are_blocks_clear = false; ///< of all that a screening looks for, but races in global memory
};
/// As cpu::run. A large launch that uses shared memory is screened in the same pass.
ScreenedRecord run_and_screen(const std::shared_ptr<const Plan>& plan, const RunLimits& limits, Progress& progress);

Screening screen_on_the_cpu(const Plan& plan, const Record& record, const RunLimits& limits, Progress& progress);
/// On the GPU and, unless that clears it, on the CPU, as far as each can.
Screening screen(const Plan& plan, const Record& record, const AnalysisOptions& options, Progress& progress);

} // namespace threadmap
