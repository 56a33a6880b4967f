#include "run/cpu/machine.hpp"
#include "run/record/loop_budget.hpp"

#include <bit>

namespace threadmap::cpu {

Storage::Storage(Array described, bool records, u64 threads) : array(std::move(described)), bytes(array.bytes()) {
    const bool is_dense = array.cells() >> 20U != 0 && array.cells() <= 16 * threads;
    if (const u32 size = array.even_cell_size()) cell_shift = std::countr_zero(size);
    if (array.space != Space::Shared) contents = std::make_shared<CpuContents>(array, is_dense);
    if (!records || array.is_internal) return;
    writes = std::make_shared<CpuPlane>(array.cells(), is_dense);
    reads = std::make_shared<CpuPlane>(array.cells(), is_dense);
}

Machine::Machine(const Plan& run_plan, bool keeps_a_record, const RunLimits& run_limits, Progress& run_progress)
    : plan(run_plan), records(keeps_a_record), limits(run_limits), loop_budget(loop_budget_of(plan, limits)),
      progress(run_progress) {
    for (const Array& array : plan.arrays) arrays.emplace_back(array, records, records ? plan.threads() : 0);
}

void Machine::apply(const std::vector<HostWrite>& writes) {
    for (const HostWrite& write : writes) arrays[write.array].contents->apply(write);
}

void Machine::check() const {
    static const u64 usable = usable_memory();
    progress.throw_if_cancelled();
    u64 used = 0;
    for (const Storage& storage : arrays)
        if (storage.writes) used += 2 * storage.writes->bytes_used() + storage.reads->bytes_used();
    if (used > usable)
        throw Refusal("the record outgrew the " + byte_size(usable) + " of memory that there is", "Try smaller sizes.");
}

} // namespace threadmap::cpu
