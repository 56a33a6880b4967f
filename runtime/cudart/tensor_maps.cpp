// Tensor maps, and the little of the driver API that programs call to make one.
#include "allocations.hpp"
#include "code/ptx/tensor_map.hpp"

#include <cuda.h>

#include <algorithm>
#include <cstring>
#include <map>

namespace threadmap::runtime {
namespace {

using ptx::TensorMap;

struct Element {
    std::string_view name;
    unsigned bytes = 0;
};

Element element_of(CUtensorMapDataType type) {
    static constexpr std::array<Element, 11> elements{{{"uchar", 1},
                                                       {"ushort", 2},
                                                       {"uint", 4},
                                                       {"int", 4},
                                                       {"ulong", 8},
                                                       {"long", 8},
                                                       {"half", 2},
                                                       {"float", 4},
                                                       {"double", 8},
                                                       {"bfloat", 2},
                                                       {"float", 4}}};
    if (static_cast<std::size_t>(type) >= elements.size()) unsupported("a tensor map of tf32 or of packed values");
    return elements[type];
}

void insist(bool holds, const std::string& otherwise) {
    if (!holds) throw Failed{cudaErrorInvalidValue, otherwise};
}

/// The driver's calls leave the runtime's last error alone.
CUresult driver_call(const Work& body, const char* name = __builtin_FUNCTION()) {
    CUresult result = CUDA_SUCCESS;
    query([&] {
        try {
            body();
        } catch (const Failed& failed) {
            report(wire::Mistake::Refused, sentence("%s failed with CUDA_ERROR_INVALID_VALUE. ", name) + failed.why);
            result = CUDA_ERROR_INVALID_VALUE;
        }
    });
    return result;
}

u64 tensor_at(const void* pointer) {
    insist(pointer != nullptr && address_of(pointer) % TensorMap::piece_bytes == 0,
           "A tensor must start at a multiple of 16 bytes.");
    return address_of(pointer);
}

TensorMap::Axis axis_of(unsigned index, u64 stride, u64 extent, unsigned box, unsigned step) {
    constexpr unsigned largest_box = 256, largest_step = 8;
    insist(extent >= 1 && extent <= u64{1} << 32U,
           sentence("globalDim[%u] is %lu, and must be from 1 to 2^32.", index, extent));
    insist(box >= 1 && box <= largest_box, sentence("boxDim[%u] is %u, and must be from 1 to 256.", index, box));
    insist(step >= 1 && step <= largest_step,
           sentence("elementStrides[%u] is %u, and must be from 1 to 8.", index, step));
    insist(index == 0 || (stride % TensorMap::piece_bytes == 0 && stride < u64{1} << 40U),
           sentence("globalStrides[%u] is %lu. It counts bytes, and must be a multiple of 16 below 2^40.", index - 1,
                    stride));
    // No coordinate reaches past 2^31, and a negative one must count as outside.
    return {stride, static_cast<std::uint32_t>(std::min(extent, u64{1} << 31U)), static_cast<std::uint16_t>(box),
            static_cast<std::uint16_t>(index == 0 ? TensorMap::piece_bytes / stride : step)};
}

void lay_out_rows(TensorMap& map, CUtensorMapSwizzle swizzle) {
    if (swizzle > CU_TENSOR_MAP_SWIZZLE_128B) unsupported("a tensor map with one of Blackwell's swizzles");
    const u64 row = map.axes[0].box * map.axes[0].stride;
    const unsigned span = TensorMap::piece_bytes << static_cast<unsigned>(swizzle);
    insist(row % TensorMap::piece_bytes == 0,
           sentence("A row of the box has %lu bytes, and must have a multiple of 16.", row));
    insist(swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || row <= span,
           sentence("A row of the box has %lu bytes, more than the %u of its swizzle.", row, span));
    map.pitch = std::max<u64>(row, span);
    map.swizzled_bits = span - TensorMap::piece_bytes;
}

CUresult describe_error(CUresult error, const char** text, const char* success, const char* invalid_value) {
    if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
    *text = error == CUDA_SUCCESS ? success : (error == CUDA_ERROR_INVALID_VALUE ? invalid_value : nullptr);
    return *text == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): NVIDIA's are in another style
extern "C" {

CUresult cuInit(unsigned /*flags*/) {
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
    return describe_error(error, name, "CUDA_SUCCESS", "CUDA_ERROR_INVALID_VALUE");
}

CUresult cuGetErrorString(CUresult error, const char** text) {
    return describe_error(error, text, "no error", "invalid argument");
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* made, CUtensorMapDataType type, cuuint32_t rank, void* tensor,
                                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
    return driver_call([&] {
        if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE) unsupported("an interleaved tensor map");
        if (fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) unsupported("a tensor map that fills with NaN");
        insist(rank >= 1 && rank <= TensorMap::most_axes, sentence("The rank is %u, and must be from 1 to 5.", rank));
        const Element element = element_of(type);
        TensorMap map{tensor_at(tensor), static_cast<std::uint16_t>(rank)};
        for (unsigned i = 0; i < rank; ++i)
            map.axes[i] = axis_of(i, i == 0 ? element.bytes : (&given(strides))[i - 1], (&given(extents))[i],
                                  (&given(box))[i], (&given(steps))[i]);
        lay_out_rows(map, swizzle);
        std::ranges::copy(element.name, map.element.begin());
        std::memcpy(&given(made), &map, sizeof map);
    });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* tensor) {
    return driver_call([&] { given(map).opaque[0] = tensor_at(tensor); });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* status) {
    return query([&] {
        const std::map<std::string, void*> functions{
            {"cuInit", reinterpret_cast<void*>(cuInit)},
            {"cuGetErrorName", reinterpret_cast<void*>(cuGetErrorName)},
            {"cuGetErrorString", reinterpret_cast<void*>(cuGetErrorString)},
            {"cuTensorMapEncodeTiled", reinterpret_cast<void*>(cuTensorMapEncodeTiled)},
            {"cuTensorMapReplaceAddress", reinterpret_cast<void*>(cuTensorMapReplaceAddress)}};
        const auto found = functions.find(&given(name));
        if (found == functions.end()) unsupported(sentence("%s of CUDA's driver API", name));
        given(function) = found->second;
        if (status != nullptr) *status = cudaDriverEntryPointSuccess;
    });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
    return cudaGetDriverEntryPointByVersion(name, function, CUDA_VERSION, flags, status);
}

} // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

} // namespace threadmap::runtime
