#include "run/gpu/recording.hpp"

#include "code/module/compiled.hpp"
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

u64 table_bytes(const Array& array) {
    return array.is_internal ? 0 : round_up<u64>(pages_of(array.cells()) * 2 * sizeof(u32), 256);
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

void Recording::require_room(const Device& device, const Plan& plan, u64 spare_slots) {
    u64 needed = spare_slots * slot_bytes;
    for (const Array& array : plan.arrays)
        needed += array.bytes() + 2 * table_bytes(array) + pages_assigned(plan, array) * slot_bytes;
    if (needed > device.info.memory_bytes)
        throw Refusal("this run needs " + byte_size(needed) + " on the GPU, which has " +
                          byte_size(device.info.memory_bytes),
                      "Try smaller sizes.");
}

AllContents starting_contents(const std::shared_ptr<Device>& device, const Plan& plan) {
    AllContents contents;
    for (const Array& array : plan.arrays)
        contents.push_back(array.space == Space::Shared ? nullptr : std::make_shared<DeviceContents>(device, array));
    return contents;
}

Recording::Recording(std::shared_ptr<Device> device, const Plan& plan, recorder::Variant variant,
                     const RunLimits& limits, AllContents contents)
    : device_(std::move(device)), plan_(plan), variant_(variant), limits_(limits), contents_(std::move(contents)),
      device_results_(take_cleared(sizeof(recorder::Results) + plan.arrays.size() * sizeof(recorder::ArrayResult))) {
    if (plan_.code->module.find_function("vprintf") >= 0)
        prints_ = device_->take(recorder::most_prints * sizeof(recorder::Print));
}

Recording::~Recording() {
    if (buffer_) device_->unmap(*buffer_);
}

std::shared_ptr<Buffer> Recording::take_cleared(u64 bytes) const {
    std::shared_ptr<Buffer> buffer = device_->take(bytes);
    CUDA_CALL(cuMemsetD32Async, buffer->address, 0, ceil_div<u64>(bytes, 4), device_->stream);
    return buffer;
}

void Recording::take_the_pool(u64 spare_slots) {
    for (const Array& array : plan_.arrays) {
        tables_.push_back({pool_offset_, pool_offset_ + table_bytes(array)});
        pool_offset_ += 2 * table_bytes(array);
        assigned_slots_ += pages_assigned(plan_, array);
    }
    slots_ = assigned_slots_ + spare_slots;
    const u64 bytes = pool_offset_ + slots_ * slot_bytes;
    try {
        buffer_ = device_->take(bytes, device_->info.has_interop);
    } catch (const Refusal&) { // OpenGL's buffers have a lower limit than CUDA's
        buffer_ = device_->take(bytes);
    }
    device_->map(*buffer_);
    CUDA_CALL(cuMemsetD32Async, buffer_->address, 0, bytes / 4, device_->stream);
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
            .is_texture = array.is_texture,
            .is_internal = array.is_internal,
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

void Recording::prepare() {
    *described_ = {.results = device_results_->address,
                   .pool = buffer_ ? buffer_->address + pool_offset_ : 0,
                   .prints = prints_ ? prints_->address : 0,
                   .loop_budget = loop_budget_of(plan_, limits_),
                   .slots = static_cast<u32>(slots_),
                   .array_count = static_cast<u32>(plan_.arrays.size()),
                   .is_a_program = plan_.program != nullptr};
    describe_arrays();
}

void Recording::run(const Kernels& kernels, const Module& totals, u64 spare_slots, Progress& progress) {
    take_the_pool(spare_slots);
    prepare();
    has_pieces_ = may_touch_part_of_a_cell(plan_);
    const CUdeviceptr results = described_->results;
    CUDA_CALL(cuMemsetD32Async, results + offsetof(recorder::Results, slots_taken), assigned_slots_, 1,
              device_->stream);
    for (u64 i = 0, slot = 0; i < plan_.arrays.size(); ++i)
        if (const recorder::Array& array = arrays_[i]; const u64 pages = pages_assigned(plan_, plan_.arrays[i]))
            launch_helper(totals.function("assign_pages"), pages,
                          {array.pages[0] + array.margin / page_cells * 2 * sizeof(u32), pages,
                           std::exchange(slot, slot + pages)});

    constexpr u64 hot_cells = u64{recorder::hot_tables} * recorder::hot_cells_a_table;
    const std::shared_ptr<Buffer> hot = take_cleared(hot_cells * sizeof(recorder::HotCell));
    described_->hot_cells = hot->address;
    run_launches(kernels, progress,
                 [&] { launch_helper(totals.function("settle_hot_cells"), hot_cells, {hot->address}); });
    for (const HostWrite& write : plan_.after) contents_[write.array]->write(write.byte_offset, *write.bytes);
    for (std::size_t i = 0; i < plan_.arrays.size(); ++i)
        for (u64 reads = 0; reads < 2 && !plan_.arrays[i].is_internal; ++reads) {
            const recorder::Array& array = arrays_[i];
            launch_helper(totals.function("add_up"), pages_of(array.cells) * warp_size,
                          {array.pages[reads], described_->pool, array.cells, array.margin,
                           results + sizeof(recorder::Results) + i * sizeof(recorder::ArrayResult), reads});
        }
    read_results(progress);
}

Effects Recording::run_live(const LoadedKernel& kernel, Progress& progress) {
    prepare();
    launch(plan_.launches.front(), kernel, progress);
    read_results(progress);
    return effects();
}

} // namespace threadmap::gpu
