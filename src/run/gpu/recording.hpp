// One attempt at a plan on the GPU, with a pool of a given size and a given loop budget.
#pragma once

#include "recorder/layout.h"
#include "run/gpu/device_record.hpp"

#include "run/record/effects.hpp"
#include "run/record/printing.hpp"
#include <map>
#include <set>

namespace threadmap::gpu {

/// The recorder that a plan's addresses need.
recorder::Variant variant_for(const Plan& plan);

class Recording {
public:
    /// `spare_slots` are for the pages that are taken as the kernels run.
    Recording(std::shared_ptr<Device> device, const Plan& plan, u64 spare_slots);
    /// For run_live. `contents` has one for each array; null for one that is shared or has no memory.
    Recording(std::shared_ptr<Device> device, const Plan& plan, std::vector<std::shared_ptr<DeviceContents>> contents);
    ~Recording();
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    /// The usual need of a plan.
    static u64 likely_spare_slots(const Plan& plan);

    /// `kernels` are by Launch::kernel.
    void run(const std::map<int, std::shared_ptr<const Module>>& kernels, const Module& totals, u64 loop_budget,
             Progress& progress);
    /// How many the run wanted. If it is more than it had, the record is worthless.
    u64 spare_slots_wanted() const { return results_->slots_taken - assigned_slots_; }
    Record record(const RunLimits& limits) const;

    /// Runs the plan's only launch with a LiveOnly recorder.
    Effects run_live(const Module& kernel, u64 loop_budget, Progress& progress);

private:
    void take_buffers_for_results();
    void prepare(u64 loop_budget);
    void describe_arrays();
    void lay_out_shared_arrays(const Launch& launch);
    void read_results(Progress& progress);
    Effects effects() const;
    std::vector<Fault> faults() const;
    std::vector<PrintedText> prints() const;
    void launch(const Launch& launch, const Module& module);
    void launch_helper(CUfunction function, u64 threads, std::vector<u64> arguments) const;

    std::shared_ptr<Device> device_;
    const Plan& plan_;
    std::vector<std::array<u64, 2>> tables_; ///< offsets in the buffer, of writes and reads
    u64 pool_offset_ = 0;
    u64 assigned_slots_ = 0;
    u64 slots_ = 0;
    std::shared_ptr<Buffer> buffer_, device_results_, fields_, prints_, places_, placed_arrays_;
    recorder::Variant variant_;
    std::vector<recorder::Array> arrays_;
    std::vector<recorder::ArrayResult> array_results_;
    std::map<int, std::set<u32>> shared_arrays_; ///< by kernel
    std::vector<std::shared_ptr<DeviceContents>> contents_;
    std::unique_ptr<recorder::Launch> described_ = std::make_unique<recorder::Launch>();
    std::unique_ptr<recorder::Results> results_ = std::make_unique<recorder::Results>();
};

} // namespace threadmap::gpu
