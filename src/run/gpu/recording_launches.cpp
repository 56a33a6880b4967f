// How a Recording starts its kernels, slice by slice.
#include "run/gpu/instrument.hpp"
#include "run/gpu/recording.hpp"

#include <fmt/format.h>

#include <chrono>

namespace threadmap::gpu {
namespace {

/// Without a loop, even a small GPU runs these in a fraction of a second.
constexpr u64 threads_of_a_short_slice = 1 << 26;
constexpr u64 most_threads_in_order = 1 << 20;

/// Blocks that are neighbours along the outermost axis run together, as a transposing kernel has them share sectors.
u32 shift_for(u64 extent) {
    return std::min(std::countr_zero(extent), 3);
}

} // namespace

/// A block has only the shared arrays that its own kernel can reach.
void Recording::lay_out_shared_arrays(const Launch& launch) {
    const auto [entry, is_new] = shared_arrays_.try_emplace(launch.kernel);
    if (is_new)
        for (const int variable :
             ptx::reach_of(plan_.code->module, plan_.code->kernels[launch.kernel].function).variables)
            entry->second.insert(plan_.array_at(plan_.variable_addresses[variable]));
    const bool has_state =
        variant_ == recorder::Screen || variant_ == recorder::Count || plan_.code->module.target >= 90;
    u64 bytes = has_state ? sizeof(recorder::BlockState) : 0;
    const auto take = [&](u64 size) { return std::exchange(bytes, bytes + round_up<u64>(size, 32)); };
    for (u32 i = 0; i < plan_.arrays.size(); ++i) {
        const Array& array = plan_.arrays[i];
        if (array.space != Space::Shared) continue;
        const u64 size = array.is_dynamic ? launch.dynamic_shared_bytes : array.bytes();
        recorder::Array& described = arrays_[i];
        described.limit = entry->second.contains(i) ? size : 0;
        described.data = take(described.limit);
        if (variant_ == recorder::Screen && !array.is_internal)
            described.shadow = take(ceil_div<u64>(described.limit, 1U << described.shadow_shift) * sizeof(u32));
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

void Recording::launch_slice(const Launch& launch, const LoadedKernel& kernel, const Slice& slice) {
    recorder::Slice& place = described_->slice = {
        {static_cast<u32>(slice.origin.x), static_cast<u32>(slice.origin.y), static_cast<u32>(slice.origin.z)}};
    if (!kernel.may_wait_for_a_block && launch.threads() > most_threads_in_order && slice.size.x >> 24U == 0)
        (slice.size.z > 1 ? place.z_shift : place.y_shift) = shift_for(slice.size[slice.size.z > 1 ? 2 : 1]);
    const u64 bytes_of_arrays = variant_ == recorder::Direct ? arrays_.size() * sizeof(recorder::Array) : 0;
    CUDA_CALL(cuMemcpyHtoDAsync, kernel.module.variable("threadmap_launch"), described_.get(),
              offsetof(recorder::Launch, arrays) + bytes_of_arrays, device_->stream);

    std::vector<u8> words;
    for (const std::vector<u8>& argument : launch.arguments) {
        words.insert(words.end(), argument.begin(), argument.end());
        words.resize(round_up<u64>(words.size(), 4));
    }
    words.resize(words.size() + 4);
    void* argument = words.data();
    CUfunction function = kernel.module.function(entry_name);
    CUDA_CALL(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              static_cast<int>(described_->shared_bytes));
    CUDA_CALL(cuLaunchKernel, function, slice.size.x << (place.y_shift + place.z_shift), slice.size.y >> place.y_shift,
              slice.size.z >> place.z_shift, launch.block.x, launch.block.y, launch.block.z, described_->shared_bytes,
              device_->stream, &argument, nullptr);
}

bool Recording::launch(const Launch& launch, const LoadedKernel& kernel, Progress& progress) {
    described_->first_thread = launch.first_thread;
    described_->dynamic_shared_bytes = launch.dynamic_shared_bytes;
    for (int axis = 0; axis < 3; ++axis) described_->grid[axis] = launch.grid[axis];
    lay_out_shared_arrays(launch);
    described_->needs_preparing = kernel.can_loop || has_pieces_ || described_->shared_bytes != 0;
    if (variant_ == recorder::Direct)
        std::ranges::copy(arrays_, described_->arrays);
    else if (!arrays_.empty())
        CUDA_CALL(cuMemcpyHtoDAsync, placed_arrays_->address, arrays_.data(), arrays_.size() * sizeof(recorder::Array),
                  device_->stream);

    // Twice what the GPU holds at once keeps it busy, and keeps the blocks of a cooperative launch together.
    u64 least = kernel.can_loop ? 2 * device_->resident_blocks(launch.block.volume())
                                : ceil_div(threads_of_a_short_slice, launch.block.volume());
    if (kernel.can_loop && kernel.may_wait_for_a_block) least = launch.grid.volume();
    for (Slicer slicer(launch.grid, least);;) {
        const auto start = std::chrono::steady_clock::now();
        launch_slice(launch, kernel, slicer.next());
        progress.report(static_cast<double>(launch.first_thread + slicer.blocks_done() * launch.block.volume()) /
                        static_cast<double>(plan_.threads() + 1));
        if (slicer.is_done()) break;
        if (!wait(progress)) return false;
        slicer.last_took(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    described_->first_block += launch.grid.volume();
    return true;
}

void Recording::run_launches(const Kernels& kernels, Progress& progress, const std::function<void()>& after_each) {
    bool goes_on = true;
    for (const Launch& next : plan_.launches) {
        for (const HostWrite& write : next.before) contents_[write.array]->write(write.byte_offset, *write.bytes);
        if (next.threads() == 0 || !goes_on) continue;
        goes_on = launch(next, *kernels.at(next.kernel), progress);
        if (after_each) after_each();
        if (&next != &plan_.launches.back()) goes_on &= wait(progress);
    }
}

bool Recording::wait(Progress& progress) {
    const double longest = limits_.seconds_on_a_gpu.value_or(device_->longest_kernel_seconds);
    if (!device_->wait(described_->results + offsetof(recorder::Results, must_stop), longest, progress))
        throw Refusal(
            fmt::format("blocks of this kernel run for over {} s, and the display's watchdog would end them", longest),
            "Use --backend cpu, or a GPU that drives no display.");
    device_->read(*device_results_, 0, std::as_writable_bytes(std::span(results_.get(), 1)));
    return results_->must_stop != 1 && results_->inverted_suspects == 0;
}

} // namespace threadmap::gpu
