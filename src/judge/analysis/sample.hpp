// Which blocks a replay covers: all of them if it can afford to, and otherwise the ends, a spread, and those asked for.
#pragma once

#include "judge/analysis/analysis.hpp"
#include "run/cpu/observer.hpp"

#include <set>

namespace threadmap {

struct Sample {
    std::vector<std::vector<cpu::BlockRun>> runs; ///< for each launch
    Coverage coverage;

    bool is_whole() const { return coverage.blocks == coverage.of; }
    /// Faults that may only come of leaving blocks out are not returned.
    std::vector<Fault> replay(const Plan& plan, std::vector<cpu::Observer*> observers, RunLimits limits,
                              Progress& progress, cpu::ReplayOptions options = {}) const;
};

/// The accesses of a whole replay, roughly, with one more for each thread.
double work_of(const Plan& plan, const Record& record);

/// `budget` counts accesses. The blocks of `wanted` are always observed.
Sample sample_blocks(const Plan& plan, const Record& record, u64 budget, const std::set<ThreadId>& wanted = {});
/// Observes only the blocks of `wanted`. What comes before them runs too, if that is affordable.
Sample only_blocks(const Plan& plan, const Record& record, const std::set<ThreadId>& wanted);

/// Nothing else runs.
Sample just_these_blocks(const Plan& plan, const std::set<ThreadId>& wanted);
/// Whatever it costs, what comes before them runs too if they could read its results.
Sample blocks_in_their_setting(const Plan& plan, const Record& record, const std::set<ThreadId>& wanted);

/// Calls `visit(cell, byte_bits)` for each cell that one lane's access touches.
template <typename Visit> void each_cell(const Array& array, s64 offset, u32 bytes, const Visit& visit) {
    if (array.fields.size() == 1 && bytes == array.element_size && bytes == size_of(array.fields[0].type) &&
        offset >= 0 && !array.is_a_view())
        return visit(offset >> std::countr_zero(bytes), static_cast<u8>((1U << bytes) - 1));
    for (s64 cell = array.cell_at(offset), start = 0; (start = array.byte_offset_of(cell)) < offset + bytes;
         cell = array.cell_after(cell)) {
        const s64 from = std::max(start, offset);
        const s64 to = std::min<s64>(start + size_of(array.field_of(cell).type), offset + bytes);
        if (from < to) visit(cell, static_cast<u8>(((1U << (to - from)) - 1) << (from - start)));
    }
}

} // namespace threadmap
