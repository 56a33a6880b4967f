// One run of a plan on the GPU, with one variant of the recorder.
#pragma once

#include "recorder/layout.h"
#include "run/gpu/device_record.hpp"
#include "run/gpu/slices.hpp"
#include "run/record/effects.hpp"
#include "run/record/printing.hpp"
#include "run/record/surveyor.hpp"

#include <map>
#include <set>

namespace threadmap::gpu {

/// An instrumented kernel.
struct LoadedKernel {
    Module module;
    bool can_loop = false;
    /// Then its blocks start in CUDA's own order and, if it can loop, in one slice.
    bool may_wait_for_a_block = false;
};
/// By Launch::kernel.
using Kernels = std::map<int, std::shared_ptr<const LoadedKernel>>;
using AllContents = std::vector<std::shared_ptr<DeviceContents>>;

/// The recorder that a plan's addresses need.
recorder::Variant variant_for(const Plan& plan);
/// One for each array; null for one that is shared.
AllContents starting_contents(const std::shared_ptr<Device>& device, const Plan& plan);

class Recording {
public:
    /// An array that has no memory has null for its contents.
    Recording(std::shared_ptr<Device> device, const Plan& plan, recorder::Variant variant, const RunLimits& limits,
              AllContents contents);
    ~Recording();
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    /// The usual need of a plan.
    static u64 likely_spare_slots(const Plan& plan);
    /// Throws a Refusal if the arrays and their record would not fit the GPU.
    static void require_room(const Device& device, const Plan& plan, u64 spare_slots);

    /// `spare_slots` are for the pages that are taken as the kernels run.
    void run(const Kernels& kernels, const Module& totals, u64 spare_slots, Progress& progress);
    /// How many the run wanted. If it is more than it had, the record is worthless.
    u64 spare_slots_wanted() const { return results_->slots_taken - assigned_slots_; }
    Record record() const;

    /// In place of run(), each with its own variant. A live run is of the plan's only launch.
    Effects run_live(const LoadedKernel& kernel, Progress& progress);
    Screening screen(const Kernels& kernels, const std::vector<bool>& watched, Progress& progress);
    std::optional<CostCounts> count_costs(const Kernels& kernels, Progress& progress);

private:
    // recording.cpp
    std::shared_ptr<Buffer> take_cleared(u64 bytes) const;
    void take_the_pool(u64 spare_slots);
    void prepare();
    void describe_arrays();
    // recording_launches.cpp
    void lay_out_shared_arrays(const Launch& launch);
    void run_launches(const Kernels& kernels, Progress& progress, const std::function<void()>& after_each = {});
    /// Returns false if it was stopped. Its last slice may still be running.
    bool launch(const Launch& launch, const LoadedKernel& kernel, Progress& progress);
    void launch_slice(const Launch& launch, const LoadedKernel& kernel, const Slice& slice);
    void launch_helper(CUfunction function, u64 threads, std::vector<u64> arguments) const;
    /// Returns whether the run may go on.
    bool wait(Progress& progress);
    // recording_results.cpp
    void read_results(Progress& progress);
    Effects effects() const;
    std::vector<Fault> faults() const;
    std::vector<PrintedText> prints() const;
    // recording_surveys.cpp
    bool has_run_whole() const;

    std::shared_ptr<Device> device_;
    const Plan& plan_;
    recorder::Variant variant_;
    RunLimits limits_;
    AllContents contents_;
    std::vector<std::array<u64, 2>> tables_; ///< offsets in the buffer, of writes and reads
    u64 pool_offset_ = 0;
    u64 assigned_slots_ = 0;
    u64 slots_ = 0;
    std::shared_ptr<Buffer> buffer_, device_results_, fields_, prints_, places_, placed_arrays_;
    bool has_pieces_ = false; ///< some access is narrower than some cell
    std::vector<recorder::Array> arrays_;
    std::vector<recorder::ArrayResult> array_results_;
    std::map<int, std::set<u32>> shared_arrays_; ///< by kernel
    std::unique_ptr<recorder::Launch> described_ = std::make_unique<recorder::Launch>();
    std::unique_ptr<recorder::Results> results_ = std::make_unique<recorder::Results>();
};

} // namespace threadmap::gpu
