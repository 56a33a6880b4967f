// Each form of wgmma, under each kind of descriptor. The factors are small whole numbers, so every product is exact.
#include <cstdint>
#include <cstdio>
#include <vector>

constexpr int words = 4096, sums = 32, threads = 256;

#define SUMS "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}"
#define FOUR(i) "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3])
#define SHARED "%32"
#define HELD "{%35,%36,%37,%38}"
#define WGMMA(form, first, rest)                                                                                        \
    asm volatile("{ .reg .pred adds; setp.ne.u32 adds, %34, 0; wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." \
                 form " " SUMS ", " first ", %33, adds" rest "; wgmma.commit_group.sync.aligned;"                       \
                 "wgmma.wait_group.sync.aligned 0; }"                                                                   \
                 : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)                          \
                 : "l"(a), "l"(b), "r"(adds), "r"(held[0]), "r"(held[1]), "r"(held[2]), "r"(held[3]) : "memory")

template <int form> __device__ void multiply(unsigned (&d)[sums], uint64_t a, uint64_t b, const unsigned* held, int adds) {
    if constexpr (form == 0) WGMMA("m64n64k16.f32.f16.f16", SHARED, ", 1, 1, 0, 0");
    if constexpr (form == 1) WGMMA("m64n128k16.f16.f16.f16", SHARED, ", 1, -1, 1, 1");
    if constexpr (form == 2) WGMMA("m64n64k16.f32.bf16.bf16", HELD, ", -1, 1, 1");
    if constexpr (form == 3) WGMMA("m64n64k8.f32.tf32.tf32", SHARED, ", -1, -1");
    if constexpr (form == 4) WGMMA("m64n64k32.f32.e4m3.e5m2", SHARED, ", -1, 1");
    if constexpr (form == 5) WGMMA("m64n64k32.s32.s8.u8", HELD, "");
}

template <int form> __global__ void product(const unsigned* in, unsigned* out, uint64_t layout) {
    __shared__ __align__(1024) unsigned first[words];
    extern __shared__ __align__(1024) unsigned second[];
    for (int i = threadIdx.x; i < words; i += threads) first[i] = in[i], second[i] = in[words + i];
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    const auto descriptor = [&](const unsigned* tile) { return layout + ((__cvta_generic_to_shared(tile) & 0x3FFFF) >> 4); };
    unsigned d[sums] = {};
    multiply<form>(d, descriptor(second), descriptor(first), in + 4 * threadIdx.x, 1);
    multiply<form>(d, descriptor(first), descriptor(second), in + 4 * threadIdx.x + 4, threadIdx.x < 128);
    for (int i = 0; i < sums; ++i) out[threadIdx.x * sums + i] = d[i];
}

struct Layout {
    uint64_t swizzle, leading, stride, start, base_offset;
};

/// `one` is the bits of that number, in a type of `bits` bits whose highest is the sign.
template <int form> void show(const char* name, int bits, unsigned one) {
    std::vector<unsigned> cells(2 * words);
    unsigned random = 1;
    for (unsigned& cell : cells)
        for (int shift = 0; shift < 32; shift += bits) {
            random = random * 1664525 + 1013904223;
            cell |= ((random >> 30 ? one : 0) | (random >> 29 == 7) << (bits - 1)) << shift;
        }
    unsigned *in, *out;
    cudaMalloc(&in, cells.size() * 4);
    cudaMalloc(&out, threads * sums * 4);
    cudaMemcpy(in, cells.data(), cells.size() * 4, cudaMemcpyHostToDevice);
    printf("%s:", name);
    for (const Layout& l : {Layout{0, 128, 384}, Layout{3, 512, 256}, Layout{2, 2048, 512, 32}, Layout{1, 4096, 1024, 96},
                            Layout{1, 4096, 1024, 384}, Layout{1, 4096, 1024, 384, 3}}) {
        const bool is_transposed = form == 1 || form == 2; // then a start within a row would leave the row
        const uint64_t start = is_transposed ? l.start / 128 * 128 : l.start;
        product<form><<<1, threads, words * 4>>>(in, out, l.swizzle << 62 | l.base_offset << 49 | l.stride << 28 | l.leading << 12 | start >> 4);
        cudaMemcpy(cells.data(), out, threads * sums * 4, cudaMemcpyDeviceToHost);
        unsigned hash = 0;
        for (const unsigned cell : cells) hash = (hash ^ cell ^ cell >> 16) * 16777619 + 1;
        printf(" %08x", hash);
    }
    printf("\n");
}

int main() {
    show<0>("half", 16, 0x3C00);
    show<1>("half, transposed", 16, 0x3C00);
    show<2>("bfloat16, from registers", 16, 0x3F80);
    show<3>("tf32", 32, 0x3F800000);
    show<4>("fp8", 8, 0x38);
    show<5>("integers, from registers", 8, 1);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
