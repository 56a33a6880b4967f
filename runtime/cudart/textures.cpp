// Texture and surface objects. A handle is the address of a description in device memory, which
// kernels/include/threadmap/images.h reads.
#include "allocations.hpp"
#include "arrays.hpp"

#include <algorithm>
#include <map>

namespace threadmap::runtime {
namespace {

/// threadmap_image
struct Description {
    u64 cells = 0;
    u64 element_size = 0;
    u64 width = 1;
    u64 height = 1;
    u64 depth = 1;
    u64 pitch = 0;
    u64 sampling = 0;
};

/// The bits of threadmap_image::sampling, above two for each axis.
enum Sampling : u64 { Normalised = 64, Filtered = 128, BytesAsFractions = 256, ShortsAsFractions = 512, Signed = 1024 };
/// For each cudaTextureAddressMode, threadmap_edge.
constexpr std::array<u64, 4> edges{2, 0, 3, 1};

struct Object {
    cudaResourceDesc resource{};
    cudaTextureDesc texture{};
};
using Objects = std::map<u64, Object>;

cudaChannelFormatDesc format_of(const cudaResourceDesc& resource) {
    switch (resource.resType) {
    case cudaResourceTypeArray: return array_at(resource.res.array.array).format;
    case cudaResourceTypeLinear: return resource.res.linear.desc;
    case cudaResourceTypePitch2D: return resource.res.pitch2D.desc;
    default: unsupported("a mipmapped array");
    }
}

u64 texture_memory_at(const void* pointer) {
    const Allocation* const allocation = allocation_at(address_of(pointer));
    if (allocation == nullptr || allocation->is_freed) refuse_transfer("The resource is not live device memory.");
    if ((address_of(pointer) - allocation->address) % 512 != 0)
        refuse_transfer("A texture's memory must start at a multiple of 512 bytes.");
    return address_of(pointer);
}

Description described(const cudaResourceDesc& resource) {
    const u64 texel = texel_bytes(format_of(resource));
    if (resource.resType == cudaResourceTypeArray) {
        const wire::Box box = box_of(array_at(resource.res.array.array));
        return {box.address, texel, box.row_bytes / texel, box.rows, box.layers, box.pitch};
    }
    if (resource.resType == cudaResourceTypeLinear) {
        const auto& line = resource.res.linear;
        return {texture_memory_at(line.devPtr), texel, line.sizeInBytes / texel, 1, 1, line.sizeInBytes};
    }
    const auto& plane = resource.res.pitch2D;
    if (plane.pitchInBytes % 32 != 0 || plane.pitchInBytes < plane.width * texel)
        refuse_transfer(sentence("The pitch, %zu bytes, must be a multiple of 32 that holds a row of %zu bytes.",
                                 plane.pitchInBytes, plane.width * texel));
    return {texture_memory_at(plane.devPtr), texel, plane.width, plane.height, 1, plane.pitchInBytes};
}

u64 reading_of(const cudaChannelFormatDesc& format, const cudaTextureDesc& texture) {
    const bool is_float = format.f == cudaChannelFormatKindFloat;
    if (is_float && format.x == 16) unsupported("a texture of 16-bit floats");
    if (texture.readMode == cudaReadModeElementType) {
        if (!is_float && texture.filterMode == cudaFilterModeLinear)
            refuse_transfer("Only texels that are read as floats can be filtered.", cudaErrorInvalidFilterSetting);
        return 0;
    }
    if (format.x == 32)
        refuse_transfer("Only integers of 8 or 16 bits can be read as normalised floats.", cudaErrorInvalidNormSetting);
    const u64 size = format.x == 8 ? BytesAsFractions : ShortsAsFractions;
    return format.f == cudaChannelFormatKindSigned ? size | Signed : size;
}

u64 sampling_of(const cudaResourceDesc& resource, const cudaTextureDesc& texture) {
    if (texture.sRGB != 0) unsupported("an sRGB texture");
    u64 sampling = reading_of(format_of(resource), texture);
    if (resource.resType == cudaResourceTypeLinear) return sampling;
    if (texture.normalizedCoords != 0) sampling |= Normalised;
    if (texture.filterMode == cudaFilterModeLinear) sampling |= Filtered;
    for (unsigned axis = 0; axis < 3; ++axis) {
        const cudaTextureAddressMode mode = texture.addressMode[axis];
        require(static_cast<u64>(mode) < edges.size(), "An address mode is not valid. Was the description zeroed?");
        if (mode == cudaAddressModeBorder && std::ranges::count(texture.borderColor, 0.0F) != 4)
            unsupported("a texture with a border colour");
        // Only normalised coordinates wrap or mirror.
        if (texture.normalizedCoords != 0 || mode == cudaAddressModeBorder) sampling |= edges[mode] << (2 * axis);
    }
    return sampling;
}

u64 make_object(const Description& description, const Object& object) {
    const u64 handle = allocate(Kind::Descriptor, sizeof description).address;
    Transfer transfer = linear_transfer(pointer_to(handle), &description, sizeof description, cudaMemcpyHostToDevice);
    transfer.purpose = wire::Purpose::Own;
    carry_out(transfer);
    the<Objects>()[handle] = object;
    return handle;
}

const Object& object_at(u64 handle) {
    const auto found = the<Objects>().find(handle);
    require(found != the<Objects>().end(), "The object was never created, or is already destroyed.");
    return found->second;
}

void destroy_object(u64 handle) {
    if (handle == 0) return;
    object_at(handle);
    the<Objects>().erase(handle);
    Allocation* const description = allocation_at(handle);
    if (description != nullptr && !description->is_freed) release(*description);
}

} // namespace

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* handle, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* texture, const cudaResourceViewDesc* view) {
    return call([&] {
        if (view != nullptr) unsupported("a view of a texture's resource");
        Description description = described(given(resource));
        description.sampling = sampling_of(*resource, given(texture));
        given(handle) = make_object(description, {*resource, *texture});
    });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* handle, const cudaResourceDesc* resource) {
    return call([&] {
        if (given(resource).resType != cudaResourceTypeArray) refuse_transfer("A surface needs a cudaArray.");
        given(handle) = make_object(described(*resource), {*resource});
    });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) {
    return call([&] { destroy_object(handle); });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) {
    return call([&] { destroy_object(handle); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t handle) {
    return call([&] { given(resource) = object_at(handle).resource; });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* texture, cudaTextureObject_t handle) {
    return call([&] { given(texture) = object_at(handle).texture; });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t handle) {
    return call([&] { given(resource) = object_at(handle).resource; });
}

} // extern "C"

} // namespace threadmap::runtime
