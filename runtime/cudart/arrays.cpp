#include "arrays.hpp"

#include "allocations.hpp"
#include "handles.hpp"
#include "order.hpp"
#include "streams.hpp"

#include <algorithm>

namespace threadmap::runtime {
namespace {

using Arrays = Handles<cudaArray>;

void make_array(cudaArray_t* handle, const cudaChannelFormatDesc* format, const cudaExtent& extent, unsigned flags) {
    given(handle) = nullptr;
    forbid_during_capture();
    if ((flags & cudaArrayCubemap) != 0) unsupported("a cubemap");
    const u64 texel = texel_bytes(given(format));
    require(extent.width > 0, "The width is 0.");
    require(extent.height > 0 || extent.depth == 0 || (flags & cudaArrayLayered) != 0, "It has a depth but no height.");
    const bool is_volume = extent.depth > 0 && (flags & cudaArrayLayered) == 0;
    require(extent.width <= (is_volume ? 16384 : 131072) && extent.height <= (is_volume ? 16384 : 65536) &&
                extent.depth <= 32768,
            "It is larger than a cudaArray can be. Its sizes count texels, not bytes.");
    cudaArray array{0, *format, extent, flags};
    array.address = allocate(Kind::Image, box_of(array), texel).address;
    *handle = the<Arrays>().add(array);
}

Side pitched_side(const char* role, const cudaPitchedPtr& memory, const cudaPos& corner, const cudaExtent& extent) {
    if (extent.depth > 1 && corner.y + extent.height > memory.ysize)
        refuse_transfer(sentence("It copies %zu rows of each layer, but the %s's layers have %zu (its ysize).",
                                 corner.y + extent.height, role, memory.ysize),
                        extent.height > memory.ysize ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue);
    const u64 layer_pitch = memory.pitch * memory.ysize;
    return {address_of(memory.ptr) + corner.z * layer_pitch + corner.y * memory.pitch + corner.x, memory.pitch,
            layer_pitch};
}

/// The old calls take an array as one run of bytes.
void* byte_in(cudaArray_const_t handle, u64 x, u64 y) {
    return pointer_to(side_in(handle, {x, y, 0}, {0, 1, 1}).address);
}

Transfer rows_to_array(cudaArray_t to, const cudaPos& corner, const void* from, u64 pitch, const cudaExtent& extent,
                       cudaMemcpyKind kind) {
    if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyHostToHost)
        refuse_transfer("The direction ends on the host, but a cudaArray is on the device.",
                        cudaErrorInvalidMemcpyDirection);
    return {side_in(to, corner, extent), {address_of(from), pitch}, extent, kind, extent.height > 1};
}

Transfer rows_from_array(void* to, u64 pitch, cudaArray_const_t from, const cudaPos& corner, const cudaExtent& extent,
                         cudaMemcpyKind kind) {
    if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyHostToHost)
        refuse_transfer("The direction starts on the host, but a cudaArray is on the device.",
                        cudaErrorInvalidMemcpyDirection);
    return {{address_of(to), pitch}, side_in(from, corner, extent), extent, kind, extent.height > 1};
}

} // namespace

const cudaArray& array_at(cudaArray_const_t handle) {
    return the<Arrays>().at(handle);
}

u64 texel_bytes(const cudaChannelFormatDesc& format) {
    if (format.f > cudaChannelFormatKindNone) unsupported("a packed or compressed channel format");
    const bool has_one = format.y == 0 && format.z == 0 && format.w == 0;
    const bool has_two = format.y == format.x && format.z == 0 && format.w == 0;
    const bool has_four = format.y == format.x && format.z == format.x && format.w == format.x;
    const bool is_sized = format.x == 32 || format.x == 16 || (format.x == 8 && format.f != cudaChannelFormatKindFloat);
    if (!(has_one || has_two || has_four) || !is_sized || format.f == cudaChannelFormatKindNone)
        throw Failed{cudaErrorInvalidChannelDescriptor,
                     "A texel must have 1, 2 or 4 equal channels of 8, 16 or 32 bits."};
    return (format.x + format.y + format.z + format.w) / 8;
}

wire::Box box_of(const cudaArray& array) {
    const u64 row_bytes = array.extent.width * texel_bytes(array.format);
    const u64 rows = std::max<u64>(array.extent.height, 1);
    return {array.address, row_bytes, rows, std::max<u64>(array.extent.depth, 1), row_bytes, row_bytes * rows};
}

Side side_in(cudaArray_const_t handle, const cudaPos& corner, const cudaExtent& extent) {
    const wire::Box box = box_of(array_at(handle));
    const auto fits = [](u64 start, u64 count, u64 size) { return start <= size && count <= size - start; };
    if (!fits(corner.x, extent.width, box.row_bytes) || !fits(corner.y, extent.height, box.rows) ||
        !fits(corner.z, extent.depth, box.layers))
        refuse_transfer(sentence("It reaches %zu bytes across, %zu rows down and %zu layers deep, but the cudaArray "
                                 "has %lu, %lu and %lu.",
                                 corner.x + extent.width, corner.y + extent.height, corner.z + extent.depth,
                                 box.row_bytes, box.rows, box.layers));
    return {box.address + corner.z * box.layer_pitch + corner.y * box.pitch + corner.x, box.pitch, box.layer_pitch};
}

Transfer volume_transfer(const cudaMemcpy3DParms& copy) {
    if (is_empty(copy.extent)) return {};
    if ((copy.srcArray == nullptr) == (copy.srcPtr.ptr == nullptr) ||
        (copy.dstArray == nullptr) == (copy.dstPtr.ptr == nullptr))
        refuse_transfer("The source and the destination each need an array or a pointer, and not both.");
    const cudaArray* const array = copy.srcArray != nullptr ? copy.srcArray : copy.dstArray;
    const u64 unit = array != nullptr ? texel_bytes(array_at(array).format) : 1;
    const cudaExtent extent{copy.extent.width * unit, copy.extent.height, copy.extent.depth};
    const auto side = [&](const char* role, cudaArray_const_t handle, const cudaPitchedPtr& memory, cudaPos corner) {
        return handle != nullptr ? side_in(handle, {corner.x * unit, corner.y, corner.z}, extent)
                                 : pitched_side(role, memory, corner, extent);
    };
    return {side("destination", copy.dstArray, copy.dstPtr, copy.dstPos),
            side("source", copy.srcArray, copy.srcPtr, copy.srcPos), extent, copy.kind,
            extent.height > 1 || extent.depth > 1};
}

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
    return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
    return call([&] { make_array(array, format, {width, height, 0}, flags); });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
    return call([&] { make_array(array, format, extent, flags); });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    return call([&] {
        if (array == nullptr) return;
        Allocation* const memory = allocation_at(array_at(array).address);
        note_that_all_work_has_ended();
        wait_for_device();
        if (memory != nullptr && !memory->is_freed) release(*memory);
        the<Arrays>().remove(array);
    });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t handle) {
    return call([&] {
        const cudaArray& array = array_at(handle);
        if (format != nullptr) *format = array.format;
        if (extent != nullptr) *extent = array.extent;
        if (flags != nullptr) *flags = array.flags;
    });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
    return call([&] { given(format) = array_at(array).format; });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
    return call([&] { copy_now(rows_to_array(to, {x, y, 0}, from, pitch, {width, height, 1}, kind)); });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return call([&] { copy_in(stream, rows_to_array(to, {x, y, 0}, from, pitch, {width, height, 1}, kind)); });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
    return call([&] { copy_now(rows_from_array(to, pitch, from, {x, y, 0}, {width, height, 1}, kind)); });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return call([&] { copy_in(stream, rows_from_array(to, pitch, from, {x, y, 0}, {width, height, 1}, kind)); });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
    return call([&] {
        const cudaExtent extent{width, height, 1};
        copy_now({side_in(to, {to_x, to_y, 0}, extent), side_in(from, {from_x, from_y, 0}, extent), extent, kind});
    });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind) {
    return call([&] { copy_now(linear_transfer(byte_in(to, x, y), from, bytes, kind)); });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
    return call([&] { copy_in(stream, linear_transfer(byte_in(to, x, y), from, bytes, kind)); });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
    return call([&] { copy_now(linear_transfer(to, byte_in(from, x, y), bytes, kind)); });
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
    return call([&] { copy_in(stream, linear_transfer(to, byte_in(from, x, y), bytes, kind)); });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                   size_t from_y, size_t bytes, cudaMemcpyKind kind) {
    return call(
        [&] { copy_now(linear_transfer(byte_in(to, to_x, to_y), byte_in(from, from_x, from_y), bytes, kind)); });
}

} // extern "C"

} // namespace threadmap::runtime
