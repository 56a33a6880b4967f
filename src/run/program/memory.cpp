#include "run/program/memory.hpp"

#include "base/zeroed_memory.hpp"
#include "run/launch/arguments.hpp"
#include "run/launch/element.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace threadmap {
namespace {

constexpr u64 compared_at_once = 4096;
/// A table of pointers is no larger; the data that most copies hold is not searched.
constexpr u64 most_searched_bytes = 1 << 20;

u64 bytes_of(const wire::Box& sizes) {
    const double bytes =
        static_cast<double>(sizes.pitch) * static_cast<double>(sizes.rows) * static_cast<double>(sizes.layers);
    return bytes > device_memory_bytes ? device_memory_bytes + 1 : sizes.pitch * sizes.rows * sizes.layers;
}

} // namespace

Memory::Memory(Plan& plan, const gpu::Engine* gpu, const RunLimits& limits, Progress& progress)
    : plan_(plan), cpu_(plan, limits, progress) {
    if (gpu != nullptr) gpu_.emplace(*gpu, plan, limits, progress);
}

Memory::Held& Memory::held(u32 array) {
    held_.resize(plan_.arrays.size());
    return held_[array];
}

const Allocation* Memory::allocation_of(u32 array) const {
    if (array >= held_.size()) return nullptr;
    const std::optional<Allocation>& allocation = held_[array].allocation;
    return allocation ? &*allocation : nullptr;
}

void Memory::count_as_filled(Held& array, u64 bytes) {
    if (bytes <= array.filled_bytes) return;
    filled_bytes_ += bytes - std::exchange(array.filled_bytes, bytes);
    // The plan keeps a copy, and the record another.
    if (const u64 room = usable_memory() / 3; filled_bytes_ > room)
        throw Refusal(
            fmt::format("it fills more than the {} of device memory that this machine has room for", byte_size(room)));
}

std::optional<u32> Memory::allocate(const Allocation& allocation) {
    const u64 bytes = bytes_of(allocation.sizes);
    if (bytes > device_memory_bytes - used_bytes_[allocation.device]) return std::nullopt;
    if (++allocations_ > max_allocations)
        throw Refusal(fmt::format("it makes more than {} allocations", grouped(max_allocations)));
    Array array{.axes = {{"x", bytes}}};
    set_element(array, "uchar");
    const bool is_for_the_host = allocation.kind == wire::Memory::Managed || allocation.kind == wire::Memory::Pinned;
    const u32 index = add_array(plan_, std::move(array), is_for_the_host);
    held(index).allocation = allocation;
    held(index).is_out_of_reach = allocation.kind == wire::Memory::Pinned;
    used_bytes_[allocation.device] += bytes;
    return index;
}

void Memory::free(u32 array, CallSite site) {
    Held& freed = held(array);
    if (!freed.allocation) return;
    freed.allocation->freed_at = site;
    used_bytes_[freed.allocation->device] -= plan_.arrays[array].bytes();
    filled_bytes_ -= freed.filled_bytes;
    freed = {.allocation = freed.allocation, .is_out_of_reach = freed.is_out_of_reach};
    std::erase(host_views_, array);
    cpu_.release(array);
    if (gpu_) gpu_->release(array);
}

Descriptor Memory::share(u32 array) {
    const u64 size = plan_.arrays[array].bytes();
    count_as_filled(held(array), size);
    Descriptor file;
    const SharedMemory& view = held(array).host_view.emplace(size, file);
    if (allocation_of(array) == nullptr) std::ranges::copy(last_known_bytes(array), view.bytes().begin());
    host_views_.push_back(array);
    return file;
}

void Memory::note_addresses_in(std::span<const u8> bytes) {
    if (host_views_.empty() || bytes.size() > most_searched_bytes) return;
    for (std::size_t at = 0; at + sizeof(u64) <= bytes.size(); at += sizeof(u64))
        if (const u32 array = plan_.array_at(load_bits(Scalar::Pointer, &bytes[at])); array != no_array)
            held(array).is_out_of_reach = false;
}

std::span<u8> Memory::last_known_bytes(u32 array) {
    const std::span<u8> bytes = cpu_.bytes_of(array);
    if (std::exchange(held(array).is_newer_on_gpu, false) && gpu_) {
        count_as_filled(held(array), bytes.size());
        gpu_->read(array, 0, bytes);
    }
    return bytes;
}

std::span<u8> Memory::bytes(u32 array, ByteRange range, bool is_overwritten) {
    if (is_overwritten)
        count_as_filled(held(array), std::min(held(array).filled_bytes + range.size(), plan_.arrays[array].bytes()));
    if (is_overwritten && range.size() == plan_.arrays[array].bytes()) held(array).is_newer_on_gpu = false;
    take_host_changes(array, range);
    return last_known_bytes(array).subspan(range.begin, range.size());
}

void Memory::changed(u32 array, ByteRange range) {
    Held& changed = held(array);
    const std::span<const u8> bytes = cpu_.bytes_of(array).subspan(range.begin, range.size());
    changed.newer_on_cpu.widen(range);
    if (changed.host_view) std::ranges::copy(bytes, changed.host_view->bytes().subspan(range.begin).begin());
    note_addresses_in(bytes);
}

void Memory::take_host_changes(u32 array, ByteRange range) {
    Held& viewed = held(array);
    if (!viewed.host_view) return;
    const std::span<const u8> theirs = viewed.host_view->bytes();
    const std::span<u8> ours = last_known_bytes(array);
    ByteRange differing;
    for (u64 at = range.begin; at < range.end; at += compared_at_once) {
        const u64 size = std::min(compared_at_once, range.end - at);
        if (std::memcmp(&ours[at], &theirs[at], size) == 0) continue;
        std::memcpy(&ours[at], &theirs[at], size);
        differing.widen({at, at + size});
    }
    if (differing.size() == 0) return;
    viewed.newer_on_cpu.widen(differing);
    note_addresses_in(ours.subspan(differing.begin, differing.size()));
    on_host_change(array, differing);
}

void Memory::take_host_changes() {
    // Managed memory can hold the address of pinned memory, so it goes first.
    for (const bool is_pinned : {false, true})
        for (const u32 array : host_views_) {
            const Allocation* const allocation = allocation_of(array);
            if ((allocation != nullptr && allocation->kind == wire::Memory::Pinned) == is_pinned &&
                can_be_reached(array))
                take_host_changes(array, {0, plan_.arrays[array].bytes()});
        }
}

Effects Memory::launch(bool prefers_the_cpu) {
    held_.resize(plan_.arrays.size());
    const bool is_on_gpu = gpu_ && !prefers_the_cpu && !gpu_->needs_the_cpu();
    for (u32 array = 0; gpu_ && array < held_.size(); ++array) {
        if (!is_on_gpu && held_[array].is_newer_on_gpu) last_known_bytes(array);
        if (const ByteRange range = held_[array].newer_on_cpu; is_on_gpu && range.size() > 0) {
            gpu_->write(array, range.begin, cpu_.bytes_of(array).subspan(range.begin, range.size()));
            held_[array].newer_on_cpu = {};
        }
    }
    Effects effects = gpu_ && is_on_gpu ? gpu_->run() : cpu_.run();
    for (const Effects::Use& use : effects.uses) {
        Held& used = held_[use.array];
        const Array& array = plan_.arrays[use.array];
        if (!use.writes || array.space == Space::Shared) continue;
        used.is_newer_on_gpu = is_on_gpu;
        if (!is_on_gpu) used.newer_on_cpu = {0, array.bytes()};
        if (used.host_view) std::ranges::copy(last_known_bytes(use.array), used.host_view->bytes().begin());
    }
    return effects;
}

} // namespace threadmap
