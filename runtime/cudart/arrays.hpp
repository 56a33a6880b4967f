// cudaArrays, which are kept as packed rows of texels.
#pragma once

#include "transfers.hpp"

struct cudaArray {
    static constexpr const char* noun = "cudaArray";
    std::uint64_t address = 0;
    cudaChannelFormatDesc format{};
    cudaExtent extent{}; ///< as asked for: texels, and 0 along an axis that it lacks
    unsigned flags = 0;
};

namespace threadmap::runtime {

const cudaArray& array_at(cudaArray_const_t handle);
/// Fails unless CUDA has such a format.
u64 texel_bytes(const cudaChannelFormatDesc& format);
wire::Box box_of(const cudaArray& array);
/// Fails unless the part lies within the array. Its x and its width are in bytes.
Side side_in(cudaArray_const_t handle, const cudaPos& corner, const cudaExtent& extent);

/// The copy that the parameters of cudaMemcpy3D describe.
Transfer volume_transfer(const cudaMemcpy3DParms& copy);

} // namespace threadmap::runtime
