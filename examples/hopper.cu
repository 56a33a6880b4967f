// c = a * transpose(b) on Hopper. One thread has the copy engine fill two stages, and a warpgroup multiplies them.
#include <cstdio>
#include <cuda.h>
#include <cuda_fp16.h>
#include <vector>

constexpr int M = 128, N = 32, K = 256; // of the whole
constexpr int ROWS = 64, COLUMNS = 16, DEPTH = 64, STAGES = 2;

__device__ unsigned at(const void* shared) { return __cvta_generic_to_shared(shared); }

__device__ void await(const long long* barrier, int phase) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
               :: "r"(at(barrier)), "r"(phase % 2) : "memory");
}

__device__ void fetch(half* tile, const CUtensorMap* map, int column, int row, long long* full) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :: "r"(at(tile)), "l"(map), "r"(column), "r"(row), "r"(at(full)) : "memory");
}

// Rows of 128 bytes, swizzled, in groups of eight.
__device__ unsigned long long descriptor(const half* tile) { return 1ULL << 62 | 64ULL << 32 | (at(tile) & 0x3FFFF) >> 4; }

__global__ void multiply(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c) {
  __shared__ __align__(1024) half a_tiles[STAGES][ROWS][DEPTH], b_tiles[STAGES][COLUMNS][DEPTH];
  __shared__ long long full[STAGES], empty[STAGES];
  const int t = threadIdx.x;
  if (t < STAGES)
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], 1; fence.proxy.async;"
                 :: "r"(at(&full[t])), "r"(at(&empty[t])) : "memory");
  __syncthreads();

  if (t == 128)
    for (int step = 0; step < K / DEPTH; ++step) {
      const int s = step % STAGES;
      if (step >= STAGES) await(&empty[s], step / STAGES - 1);
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(at(&full[s])), "n"((ROWS + COLUMNS) * DEPTH * 2) : "memory");
      fetch(a_tiles[s][0], &a, step * DEPTH, blockIdx.y * ROWS, &full[s]);
      fetch(b_tiles[s][0], &b, step * DEPTH, blockIdx.x * COLUMNS, &full[s]);
    }
  if (t >= 128) return;

  float d[8] = {};
  for (int step = 0; step < K / DEPTH; ++step) {
    const int s = step % STAGES;
    await(&full[s], step / STAGES);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    for (int k = 0; k < DEPTH; k += 16)
      asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, %8, %9, 1, 1, 1, 0, 0;"
                   : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
                   : "l"(descriptor(&a_tiles[s][0][k])), "l"(descriptor(&b_tiles[s][0][k])));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (t == 0) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(at(&empty[s])) : "memory");
  }
  const int row = blockIdx.y * ROWS + t / 32 * 16 + t % 32 / 4, column = blockIdx.x * COLUMNS + t % 4 * 2;
  for (int i = 0; i < 8; ++i) c[(row + i / 2 % 2 * 8) * N + column + i / 4 * 8 + i % 2] = d[i];
}

CUtensorMap map_of(const std::vector<half>& matrix, unsigned rows_of_a_tile) {
  half* tensor;
  cudaMalloc(&tensor, matrix.size() * sizeof(half));
  cudaMemcpy(tensor, matrix.data(), matrix.size() * sizeof(half), cudaMemcpyHostToDevice);
  const cuuint64_t extents[] = {K, matrix.size() / K}, strides[] = {K * sizeof(half)};
  const cuuint32_t box[] = {DEPTH, rows_of_a_tile}, steps[] = {1, 1};
  CUtensorMap map;
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, tensor, extents, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                         CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

int main() {
  std::vector<half> a(M * K), b(N * K);
  for (int i = 0; i < M * K; ++i) a[i] = i % 7 - 3;
  for (int i = 0; i < N * K; ++i) b[i] = i % 11 - 5;
  float* c;
  cudaMallocManaged(&c, M * N * sizeof(float));
  multiply<<<dim3(N / COLUMNS, M / ROWS), 160>>>(map_of(a, ROWS), map_of(b, COLUMNS), c);
  cudaDeviceSynchronize();

  int wrong = 0;
  for (int i = 0; i < M * N; ++i) {
    float sum = 0;
    for (int k = 0; k < K; ++k) sum += float(a[i / N * K + k]) * float(b[i % N * K + k]);
    wrong += c[i] != sum;
  }
  puts(wrong == 0 ? "PASSED" : "FAILED");
}
