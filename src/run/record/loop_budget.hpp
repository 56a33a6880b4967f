// When a whole program is taken to loop for ever, or to meet an address that a GPU has not mapped.
#pragma once

#include "run/record/record.hpp"

namespace threadmap {

/// CUDA maps memory in pages of this size.
constexpr u64 large_page_bytes = 2 << 20;

/// Whether an access lay more than `bytes` beyond either end of the array.
inline bool strays_beyond(const Array& array, const Totals& totals, s64 bytes) {
    const s64 margin = bytes / array.element_size;
    return totals.lowest_stray < -margin || totals.highest_stray - margin > static_cast<s64>(array.cells());
}

constexpr u64 default_loop_budget = u64{1} << 24U;

/// Unless one is set, it lets a single thread walk the program's largest array, as a first exercise does.
inline u64 loop_budget_of(const Plan& plan, const RunLimits& limits) {
    u64 budget = default_loop_budget;
    for (const Array& array : plan.arrays) budget = std::max(budget, plan.program ? array.bytes() / 2 : 0);
    return limits.loop_budget.value_or(budget);
}

/// A GPU ends a kernel at its first wild address. Here the access is dropped, so a thread may wait for it in vain,
/// which is no second fault.
inline bool would_have_died(const Plan& plan, const std::vector<Fault>& faults) {
    return plan.program && std::ranges::any_of(faults, [](const Fault& fault) {
               return fault.kind == Fault::Kind::WildRead || fault.kind == Fault::Kind::WildWrite;
           });
}

/// It was ended by a loop that ran far off an array, and not by a fault that makes its stray accesses meaningless.
inline bool ran_away(const Record& record) {
    return record.ended_early && record.faults.empty();
}

} // namespace threadmap
