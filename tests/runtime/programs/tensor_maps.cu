// Tensor copies to shared memory and back, at the edges of the tensor too. With an argument, one that a GPU refuses.
#include "show.h"

#include <cstring>
#include <cuda.h>
#include <cudaTypedefs.h>
#include <vector>

constexpr int tensor_bytes = 8192, tile_bytes = 2048;

struct Copy {
    int x, y, z, bytes, offset = 0;
};

/// `seen` gets the tile as it lies.
__global__ void copy(const __grid_constant__ CUtensorMap from, const CUtensorMap* to, Copy c, bool stores, unsigned char* seen) {
    __shared__ __align__(1024) unsigned char tile[tile_bytes];
    __shared__ unsigned long long barrier;
    const unsigned place = __cvta_generic_to_shared(tile) + c.offset, full = __cvta_generic_to_shared(&barrier);
    for (int i = threadIdx.x; i < tile_bytes; i += blockDim.x) tile[i] = 255;
    if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(full) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0)
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%2], %6;"
                     "cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4, %5}], [%2];"
                     ::"r"(place), "l"(&from), "r"(full), "r"(c.x), "r"(c.y), "r"(c.z), "r"(c.bytes) : "memory");
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(full) : "memory");
    if (threadIdx.x == 0 && stores)
        asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%1, {%2, %3, %4}], [%0];"
                     ::"r"(place), "l"(to), "r"(c.x), "r"(c.y), "r"(c.z) : "memory");
    if (threadIdx.x == 0)
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 2048; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                     ::"l"(seen), "r"(place - c.offset) : "memory");
}

struct Map {
    CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_UINT16;
    cuuint32_t box[3] = {16, 4, 2};
    CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
    cuuint32_t steps[3] = {1, 1, 1};
    cuuint64_t extents[3] = {27, 11, 3};
    cuuint64_t strides[2] = {128, 2048};
    int rank = 3;
};

CUresult encode(CUtensorMap* made, const Map& m, void* tensor) {
    void* function = nullptr;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
    return PFN_cuTensorMapEncodeTiled_v12000(function)(made, m.type, m.rank, tensor, m.extents, m.strides, m.box, m.steps,
        CU_TENSOR_MAP_INTERLEAVE_NONE, m.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

unsigned hash_of(const unsigned char* device, int count) {
    std::vector<unsigned char> bytes(count);
    cudaMemcpy(bytes.data(), device, count, cudaMemcpyDeviceToHost);
    unsigned hash = 0;
    for (const unsigned char byte : bytes) hash = (hash ^ byte) * 16777619 + 1;
    return hash;
}

unsigned char *in, *out, *seen;

void show_copy(const char* name, const Map& m, Copy c, bool stores = true) {
    CUtensorMap from, to, *on_the_device;
    encode(&from, m, in);
    encode(&to, m, out);
    cudaMalloc(&on_the_device, sizeof to);
    cudaMemcpy(on_the_device, &to, sizeof to, cudaMemcpyHostToDevice);
    cudaMemset(out, 7, tensor_bytes);
    copy<<<1, 64>>>(from, on_the_device, c, stores, seen);
    if (cudaDeviceSynchronize() != cudaSuccess) return void(printf("%s: fails\n", name));
    printf("%s: %08x %08x\n", name, hash_of(seen, tile_bytes), hash_of(out, tensor_bytes));
}

int main(int count, char** words) {
    std::vector<unsigned char> bytes(tensor_bytes);
    for (int i = 0; i < tensor_bytes; ++i) bytes[i] = 1 + i % 251;
    cudaMalloc(&in, tensor_bytes);
    cudaMalloc(&out, tensor_bytes);
    cudaMalloc(&seen, tile_bytes);
    cudaMemcpy(in, bytes.data(), tensor_bytes, cudaMemcpyHostToDevice);
    if (count > 1) {
        const auto is = [&](const char* word) { return strcmp(words[1], word) == 0; };
        show_copy(words[1], {}, {is("coordinate") ? 3 : 0, is("negative") ? -1 : 0, 0, 256, is("place") ? 64 : 0});
        return 0;
    }

    constexpr auto half = CU_TENSOR_MAP_DATA_TYPE_FLOAT16, single = CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    show_copy("inside", {}, {8, 2, 1, 256});
    show_copy("over the end", {}, {24, 9, 2, 256});
    show_copy("before the start", {}, {-8, -2, -1, 256}, false);
    show_copy("bytes", {CU_TENSOR_MAP_DATA_TYPE_UINT8, {32, 5, 1}}, {0, 8, 0, 160});
    show_copy("swizzled by 32", {half, {16, 8, 2}, CU_TENSOR_MAP_SWIZZLE_32B}, {8, 1, 0, 512});
    show_copy("swizzled by 64", {half, {32, 8, 2}, CU_TENSOR_MAP_SWIZZLE_64B}, {0, 1, 0, 1024});
    show_copy("swizzled by 128", {single, {32, 10, 1}, CU_TENSOR_MAP_SWIZZLE_128B}, {0, 0, 1, 1280});
    show_copy("swizzled from the third row", {single, {32, 10, 1}, CU_TENSOR_MAP_SWIZZLE_128B}, {0, 0, 1, 1280, 256});
    show_copy("narrower than its swizzle", {half, {16, 10, 1}, CU_TENSOR_MAP_SWIZZLE_128B}, {0, 0, 0, 320});
    show_copy("every third row", {half, {16, 7, 1}, CU_TENSOR_MAP_SWIZZLE_NONE, {1, 3, 1}}, {0, 1, 0, 96});

    CUtensorMap map;
    Map odd_stride, empty, deep;
    odd_stride.strides[0] = 56, empty.extents[1] = 0, deep.rank = 6;
    VALUE(encode(&map, {}, in + 8));
    VALUE(encode(&map, odd_stride, in));
    VALUE(encode(&map, empty, in));
    VALUE(encode(&map, deep, in));
    VALUE(encode(&map, {half, {12, 4, 1}}, in));
    VALUE(encode(&map, {half, {16, 257, 1}}, in));
    VALUE(encode(&map, {half, {32, 4, 1}, CU_TENSOR_MAP_SWIZZLE_32B}, in));
    VALUE(encode(&map, {half, {16, 4, 1}, CU_TENSOR_MAP_SWIZZLE_NONE, {1, 9, 1}}, in));
    SHOW(cudaGetLastError());
}
