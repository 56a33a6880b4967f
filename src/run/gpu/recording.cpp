#include "run/gpu/recording.hpp"

#include "run/gpu/instrument.hpp"
#include "run/gpu/rehearsal.hpp"
#include "run/launch/address.hpp"
#include "run/record/loop_budget.hpp"

namespace threadmap::gpu {
namespace {

static_assert(recorder::large_page_bytes == large_page_bytes && recorder::page_cells == page_cells &&
              recorder::most_arrays == max_arrays && recorder::CallDepth == static_cast<u32>(Fault::Kind::CallDepth));

constexpr u64 slot_bytes = page_cells * sizeof(u64);

/// An array that has about as many cells as there are threads gets its pages before the run.
u64 pages_assigned(const Plan& plan, const Array& array) {
    const bool is_likely_written = !array.is_read_only && !array.is_internal && array.space == Space::Global &&
                                   array.cells() <= 4 * plan.threads();
    return is_likely_written && array.cells() > 64 * page_cells ? ceil_div(array.cells(), page_cells) : 0;
}

bool may_touch_part_of_a_cell(const Plan& plan) {
    u32 widest_cell = 0;
    for (const Array& array : plan.arrays)
        for (const Field& field : array.fields)
            widest_cell = std::max(widest_cell, array.even_cell_size() == 0 ? ~0U : size_of(field.type));
    for (const ptx::Function& function : plan.code->module.functions)
        for (const ptx::Instruction& instruction : function.body)
            if (class_of(instruction.opcode) == ptx::OpcodeClass::Memory && instruction.space != ptx::Space::Param &&
                size_of(instruction.type()) < widest_cell)
                return true;
    return false;
}

} // namespace

recorder::Variant variant_for(const Plan& plan) {
    for (u32 i = 0; i < plan.arrays.size(); ++i)
        if (i >= max_arrays || place_at(plan.arrays[i].base) != i) return recorder::Placed;
    return recorder::Direct;
}

u64 Recording::likely_spare_slots(const Plan& plan) {
    constexpr u64 small_array = 64;
    u64 slots = 64;
    for (const Array& array : plan.arrays) {
        const u64 pages = ceil_div(std::min(array.cells(), 4 * plan.threads() + page_cells), page_cells);
        slots += pages <= small_array ? 6 * pages : (array.is_read_only ? 3 * pages : small_array);
    }
    return slots;
}

Recording::Recording(std::shared_ptr<Device> device, const Plan& plan, u64 spare_slots)
    : device_(std::move(device)), plan_(plan), variant_(variant_for(plan)) {
    u64 needed = 0;
    for (const Array& array : plan.arrays) {
        const u64 table_bytes = array.is_internal ? 0 : round_up<u64>(pages_of(array.cells()) * 2 * sizeof(u32), 256);
        tables_.push_back({pool_offset_, pool_offset_ + table_bytes});
        pool_offset_ += 2 * table_bytes;
        assigned_slots_ += pages_assigned(plan, array);
        needed += array.bytes();
    }
    slots_ = assigned_slots_ + spare_slots;
    needed += pool_offset_ + slots_ * slot_bytes;
    if (needed > device_->info.memory_bytes)
        throw Refusal("this run needs " + byte_size(needed) + " on the GPU, which has " +
                          byte_size(device_->info.memory_bytes),
                      "Try smaller sizes.");
    try {
        buffer_ = device_->take(pool_offset_ + slots_ * slot_bytes, device_->info.has_interop);
    } catch (const Refusal&) { // OpenGL's buffers have a lower limit than CUDA's
        buffer_ = device_->take(pool_offset_ + slots_ * slot_bytes);
    }
    take_buffers_for_results();
    for (const Array& array : plan.arrays)
        contents_.push_back(array.space == Space::Shared ? nullptr : std::make_shared<DeviceContents>(device_, array));
    device_->map(*buffer_);
}

Recording::Recording(std::shared_ptr<Device> device, const Plan& plan,
                     std::vector<std::shared_ptr<DeviceContents>> contents)
    : device_(std::move(device)), plan_(plan), variant_(recorder::LiveOnly), contents_(std::move(contents)) {
    take_buffers_for_results();
}

Recording::~Recording() {
    if (buffer_) device_->unmap(*buffer_);
}

void Recording::take_buffers_for_results() {
    device_results_ = device_->take(sizeof(recorder::Results) + plan_.arrays.size() * sizeof(recorder::ArrayResult));
    if (plan_.code->module.find_function("vprintf") >= 0)
        prints_ = device_->take(recorder::most_prints * sizeof(recorder::Print));
}

void Recording::describe_arrays() {
    std::vector<recorder::Field> fields;
    for (const Array& array : plan_.arrays)
        for (const Field& field : array.fields) fields.push_back({field.offset, size_of(field.type)});
    fields_ = device_->take(fields.size() * sizeof(recorder::Field));
    if (!fields.empty())
        CUDA_CALL(cuMemcpyHtoDAsync, fields_->address, fields.data(), fields.size() * sizeof(recorder::Field),
                  device_->stream);
    u64 next_field = fields_->address;
    for (std::size_t i = 0; i < plan_.arrays.size(); ++i) {
        const Array& array = plan_.arrays[i];
        const bool is_shared = array.space == Space::Shared;
        const bool has_memory = contents_[i] != nullptr;
        recorder::Array& described = arrays_.emplace_back() = {
            .base = array.base,
            .data = has_memory ? contents_[i]->address() : 0,
            .limit = has_memory ? array.bytes() / array.segments : 0,
            .cells = array.cells(),
            .margin = stray_margin(array.cells()),
            .segments = array.segments,
            .segment_stride = array.segment_stride,
            .real_segment_stride = has_memory ? contents_[i]->real_segment_stride() : 0,
            .fields = next_field,
            .field_count = static_cast<u32>(array.fields.size()),
            .element_size = array.element_size,
            .cell_size = array.segments == 1 && !array.is_internal ? array.even_cell_size() : 0,
            .is_shared = is_shared,
            .is_constant = array.space == Space::Constant,
            .keeps_strays = array.segments == 1 && !array.is_texture};
        for (int reads = 0; reads < 2 && !array.is_internal && buffer_; ++reads)
            described.pages[reads] = buffer_->address + tables_[i][reads];
        next_field += array.fields.size() * sizeof(recorder::Field);
    }
    if (variant_ == recorder::Direct) return;
    const std::vector<u32>& table = plan_.array_in_place;
    places_ = device_->take(table.size() * sizeof(u32));
    if (!table.empty())
        CUDA_CALL(cuMemcpyHtoDAsync, places_->address, table.data(), table.size() * sizeof(u32), device_->stream);
    placed_arrays_ = device_->take(arrays_.size() * sizeof(recorder::Array));
    described_->places = table.size();
    described_->array_in_place = places_->address;
    described_->placed_arrays = placed_arrays_->address;
}

/// A block has only the shared arrays that its own kernel can reach.
void Recording::lay_out_shared_arrays(const Launch& launch) {
    const auto [entry, is_new] = shared_arrays_.try_emplace(launch.kernel);
    if (is_new)
        for (const int variable :
             ptx::reach_of(plan_.code->module, plan_.code->kernels[launch.kernel].function).variables)
            entry->second.insert(plan_.array_at(plan_.variable_addresses[variable]));
    u64 bytes = 0;
    for (u32 i = 0; i < plan_.arrays.size(); ++i) {
        const Array& array = plan_.arrays[i];
        if (array.space != Space::Shared) continue;
        const u64 size = array.is_dynamic ? launch.dynamic_shared_bytes : array.bytes();
        arrays_[i].limit = entry->second.contains(i) ? size : 0;
        arrays_[i].data = std::exchange(bytes, bytes + round_up<u64>(arrays_[i].limit, 32));
    }
    if (bytes > device_->most_shared_bytes)
        throw Refusal("the kernel's shared arrays are more than this GPU gives a block");
    described_->shared_bytes = bytes;
}

void Recording::launch_helper(CUfunction function, u64 threads, std::vector<u64> arguments) const {
    constexpr u64 block = 256;
    std::vector<void*> pointers(arguments.size());
    std::ranges::transform(arguments, pointers.begin(), [](u64& argument) { return &argument; });
    CUDA_CALL(cuLaunchKernel, function, std::min<u64>(ceil_div(threads, block), 16 * device_->processors), 1, 1, block,
              1, 1, 0, device_->stream, pointers.data(), nullptr);
}

void Recording::launch(const Launch& launch, const Module& module) {
    described_->first_thread = launch.first_thread;
    described_->dynamic_shared_bytes = launch.dynamic_shared_bytes;
    lay_out_shared_arrays(launch);
    const u64 bytes_of_arrays = arrays_.size() * sizeof(recorder::Array);
    if (variant_ == recorder::Direct)
        std::ranges::copy(arrays_, described_->arrays);
    else if (!arrays_.empty())
        CUDA_CALL(cuMemcpyHtoDAsync, placed_arrays_->address, arrays_.data(), bytes_of_arrays, device_->stream);
    CUDA_CALL(cuMemcpyHtoDAsync, module.variable("threadmap_launch"), described_.get(),
              offsetof(recorder::Launch, arrays) + (variant_ == recorder::Direct ? bytes_of_arrays : 0),
              device_->stream);

    std::vector<u8> words;
    for (const std::vector<u8>& argument : launch.arguments) {
        words.insert(words.end(), argument.begin(), argument.end());
        words.resize(round_up<u64>(words.size(), 4));
    }
    words.resize(words.size() + 4);
    void* argument = words.data();
    CUfunction kernel = module.function(entry_name);
    CUDA_CALL(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              static_cast<int>(described_->shared_bytes));
    CUDA_CALL(cuLaunchKernel, kernel, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y,
              launch.block.z, described_->shared_bytes, device_->stream, &argument, nullptr);
}

void Recording::prepare(u64 loop_budget) {
    // A live launch is one of many, so its code is not searched for what it could do without.
    const bool is_live = variant_ == recorder::LiveOnly;
    *described_ = {.results = device_results_->address,
                   .pool = buffer_ ? buffer_->address + pool_offset_ : 0,
                   .prints = prints_ ? prints_->address : 0,
                   .loop_budget = loop_budget,
                   .slots = static_cast<u32>(slots_),
                   .array_count = static_cast<u32>(plan_.arrays.size()),
                   .may_stop = is_live || plan_.threads() >> 31U != 0 || can_loop(plan_),
                   .has_pieces = !is_live && may_touch_part_of_a_cell(plan_),
                   .is_a_program = plan_.program != nullptr};
    describe_arrays();
    CUDA_CALL(cuMemsetD32Async, described_->results, 0,
              (sizeof(recorder::Results) + plan_.arrays.size() * sizeof(recorder::ArrayResult)) / 4, device_->stream);
}

void Recording::read_results(Progress& progress) {
    device_->wait(described_->results + offsetof(recorder::Results, must_stop), progress);
    device_->read(*device_results_, 0, std::as_writable_bytes(std::span(results_.get(), 1)));
    array_results_.resize(plan_.arrays.size());
    device_->read(*device_results_, sizeof(recorder::Results), std::as_writable_bytes(std::span(array_results_)));
}

void Recording::run(const std::map<int, std::shared_ptr<const Module>>& kernels, const Module& totals, u64 loop_budget,
                    Progress& progress) {
    prepare(loop_budget);
    const CUdeviceptr results = described_->results;
    const CUdeviceptr pool = described_->pool;
    CUDA_CALL(cuMemsetD32Async, buffer_->address, 0, (pool_offset_ + slots_ * slot_bytes) / 4, device_->stream);
    CUDA_CALL(cuMemsetD32Async, results + offsetof(recorder::Results, slots_taken), assigned_slots_, 1,
              device_->stream);
    for (u64 i = 0, slot = 0; i < plan_.arrays.size(); ++i)
        if (const recorder::Array& array = arrays_[i]; const u64 pages = pages_assigned(plan_, plan_.arrays[i]))
            launch_helper(totals.function("assign_pages"), pages,
                          {array.pages[0] + array.margin / page_cells * 2 * sizeof(u32), pages,
                           std::exchange(slot, slot + pages)});

    for (const Launch& next : plan_.launches) {
        for (const HostWrite& write : next.before) contents_[write.array]->write(write.byte_offset, *write.bytes);
        if (next.threads() > 0) launch(next, *kernels.at(next.kernel));
        if (&next != &plan_.launches.back()) device_->wait(results + offsetof(recorder::Results, must_stop), progress);
        progress.report(static_cast<double>(next.first_thread + next.threads()) /
                        static_cast<double>(plan_.threads() + 1));
    }
    for (const HostWrite& write : plan_.after) contents_[write.array]->write(write.byte_offset, *write.bytes);
    for (std::size_t i = 0; i < plan_.arrays.size(); ++i)
        for (u64 reads = 0; reads < 2 && !plan_.arrays[i].is_internal; ++reads) {
            const recorder::Array& array = arrays_[i];
            launch_helper(totals.function("add_up"), pages_of(array.cells) * warp_size,
                          {array.pages[reads], pool, array.cells, array.margin,
                           results + sizeof(recorder::Results) + i * sizeof(recorder::ArrayResult), reads});
        }
    read_results(progress);
}

Effects Recording::run_live(const Module& kernel, u64 loop_budget, Progress& progress) {
    prepare(loop_budget);
    launch(plan_.launches.front(), kernel);
    read_results(progress);
    return effects();
}

} // namespace threadmap::gpu
