// The calls that get and give back linear memory, and that ask about it.
#include "allocations.hpp"
#include "order.hpp"
#include "streams.hpp"

namespace threadmap::runtime {
namespace {

constexpr u64 pitch_alignment = 512;

void allocate_into(void** pointer, Kind kind, u64 bytes, unsigned flags = 0) {
    given(pointer) = nullptr;
    forbid_during_capture();
    if (bytes == 0) return;
    Allocation& allocation = allocate(kind, bytes);
    allocation.flags = flags;
    *pointer = pointer_to(allocation.address);
}

cudaPitchedPtr allocate_pitched(const cudaExtent& extent) {
    forbid_during_capture();
    if (extent.width == 0 || extent.height == 0 || extent.depth == 0) return {nullptr, 0, extent.width, extent.height};
    const u64 pitch = std::max(extent.width, (extent.width + pitch_alignment - 1) / pitch_alignment * pitch_alignment);
    const wire::Box sizes{.row_bytes = extent.width, .rows = extent.height, .layers = extent.depth, .pitch = pitch};
    return {pointer_to(allocate(Kind::Device, sizes).address), pitch, extent.width, extent.height};
}

[[noreturn]] void refuse_free(const std::string& why, wire::Mistake mistake = wire::Mistake::Refused) {
    throw Failed{cudaErrorInvalidValue, why, mistake};
}

Allocation& freeable(const void* pointer, bool wants_pinned) {
    Allocation* const allocation = allocation_at(address_of(pointer));
    if (allocation == nullptr || allocation->kind == Kind::Registered)
        refuse_free("The pointer is not one that CUDA allocated. Memory from malloc needs free, and from new, delete.");
    if (allocation->is_freed)
        refuse_free(sentence("This memory was already %s.", allocation->how_freed()), wire::Mistake::UseAfterFree);
    if (allocation->is_variable) refuse_free("The pointer is to a variable in device code, which is never freed.");
    if (allocation->address != address_of(pointer))
        refuse_free(sentence("The pointer is %lu bytes into its allocation, and only the start can be freed.",
                             address_of(pointer) - allocation->address));
    if (wants_pinned && allocation->kind != Kind::Pinned) refuse_free("This is device memory, which needs cudaFree.");
    if (!wants_pinned && allocation->kind == Kind::Pinned)
        refuse_free("This is pinned host memory, which needs cudaFreeHost.");
    return *allocation;
}

void free_now(const void* pointer, bool wants_pinned) {
    if (pointer == nullptr) return;
    forbid_during_capture();
    Allocation& allocation = freeable(pointer, wants_pinned);
    note_that_all_work_has_ended();
    wait_for_device();
    release(allocation);
}

/// What a graph allocates is there from its capture on, at the one address that every run of the graph uses.
void allocate_in_stream(void** pointer, u64 bytes, cudaStream_t stream) {
    enqueue(stream, cudaGraphNodeTypeMemAlloc, [] {});
    given(pointer) = bytes == 0 ? nullptr : pointer_to(allocate(Kind::Device, bytes).address);
}

const Allocation* live_at(const void* pointer) {
    const Allocation* const allocation = allocation_at(address_of(pointer));
    return allocation != nullptr && !allocation->is_freed ? allocation : nullptr;
}

const Allocation& host_allocation_at(const void* pointer) {
    const Allocation* const allocation = live_at(pointer);
    require(allocation != nullptr && (allocation->is_on_host() || allocation->is_mapped()),
            "The pointer is not to pinned host memory.");
    return *allocation;
}

void require_managed(const void* pointer, u64 bytes) {
    const Allocation* const allocation = live_at(pointer);
    require(allocation != nullptr && allocation->kind == Kind::Managed, "The pointer is not to managed memory.");
    require(bytes <= allocation->address + allocation->bytes - address_of(pointer),
            "The range runs past the end of its allocation.");
}

void require_location(const cudaMemLocation& location) {
    require(location.type != cudaMemLocationTypeInvalid, "The location has no type.");
    if (location.type == cudaMemLocationTypeDevice) require_device(location.id);
}

} // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
    return call([&] { allocate_into(pointer, Kind::Device, bytes); });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
    return call([&] {
        require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost,
                "The flags must be cudaMemAttachGlobal or cudaMemAttachHost.");
        allocate_into(pointer, Kind::Managed, bytes);
    });
}

/// For the main that threadmap writes for --entry. The name tells it which starting contents the array gets.
extern "C" void* threadmap_entry_array(const char* name, size_t bytes) {
    void* pointer = nullptr;
    call([&] { pointer = pointer_to(allocate(Kind::Managed, {.row_bytes = bytes, .pitch = bytes}, 0, name).address); });
    return pointer;
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
    return call([&] { allocate_into(pointer, Kind::Pinned, bytes); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
    return call([&] {
        constexpr unsigned known = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
        require((flags & ~known) == 0, "It has no such flags.");
        allocate_into(pointer, Kind::Pinned, bytes, flags);
    });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
    return call([&] {
        given(pointer) = nullptr;
        given(pitch) = 0;
        const cudaPitchedPtr made = allocate_pitched({width, height, 1});
        *pointer = made.ptr;
        *pitch = made.pitch;
    });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
    return call([&] {
        given(pointer) = {};
        *pointer = allocate_pitched(extent);
    });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
    return call([&] { allocate_in_stream(pointer, bytes, stream); });
}

cudaError_t cudaFree(void* pointer) {
    return call([&] { free_now(pointer, false); });
}

cudaError_t cudaFreeHost(void* pointer) {
    return call([&] { free_now(pointer, true); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
    return call([&] {
        if (pointer == nullptr) return;
        Allocation& allocation = freeable(pointer, false);
        enqueue(stream, cudaGraphNodeTypeMemFree, [] {});
        if (!is_capturing(stream)) release(allocation);
    });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
    return call([&] {
        require(pointer != nullptr && bytes > 0, "The range is empty.");
        if (is_any_live_within(address_of(pointer), bytes)) {
            const Allocation* const first = live_at(pointer);
            require(first == nullptr || first->kind == Kind::Registered, "The memory is CUDA's own.");
            throw Failed{cudaErrorHostMemoryAlreadyRegistered, "Some of the range is already registered."};
        }
        adopt({address_of(pointer), bytes, Kind::Registered, current_device(), flags});
    });
}

cudaError_t cudaHostUnregister(void* pointer) {
    return call([&] {
        const std::string why = "The pointer was not given to cudaHostRegister.";
        Allocation* const allocation = allocation_at(address_of(pointer));
        if (allocation == nullptr) throw Failed{cudaErrorHostMemoryNotRegistered, why, wire::Mistake::Refused};
        if (allocation->kind != Kind::Registered || allocation->address != address_of(pointer)) refuse_free(why);
        release(*allocation);
    });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
    return call([&] {
        require(flags == 0, "The flags must be 0.");
        if (host_allocation_at(on_host).kind == Kind::Registered)
            unsupported("memory from cudaHostRegister on the device");
        given(on_device) = on_host;
    });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
    return call([&] { given(flags) = host_allocation_at(pointer).flags | cudaHostAllocMapped; });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    return call([&] {
        void* const same = const_cast<void*>(pointer);
        const Allocation* const allocation = live_at(pointer);
        if (allocation == nullptr)
            given(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same};
        else if (allocation->is_on_host())
            given(attributes) = {cudaMemoryTypeHost, allocation->device, same, same};
        else if (allocation->kind == Kind::Managed)
            given(attributes) = {cudaMemoryTypeManaged, allocation->device, same, same};
        else
            given(attributes) = {cudaMemoryTypeDevice, allocation->device, same, nullptr};
    });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
    return call([&] {
        if (total != nullptr) *total = facts().memory_bytes;
        if (available != nullptr) *available = facts().memory_bytes - std::min(bytes_in_use(), facts().memory_bytes);
    });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location, unsigned /*flags*/,
                                 cudaStream_t stream) {
    return call([&] {
        stream_at(stream);
        require_location(location);
        require_managed(pointer, bytes);
    });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
    return call([&] {
        if (advice != cudaMemAdviseSetReadMostly && advice != cudaMemAdviseUnsetReadMostly &&
            advice != cudaMemAdviseUnsetPreferredLocation)
            require_location(location);
        require_managed(pointer, bytes);
    });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes, unsigned /*flags*/) {
    return call([&] {
        stream_at(stream);
        require_managed(pointer, bytes);
    });
}

} // extern "C"

} // namespace threadmap::runtime
