__global__ void transpose(float* out, const float* in, int w, int h) {
  __shared__ float tile[32][32];
  int left = blockIdx.x * 32, top = blockIdx.y * 32;
  int tx = threadIdx.x, ty = threadIdx.y;
  if (left + tx < w && top + ty < h) tile[ty][tx] = in[(top + ty) * w + left + tx];
  __syncthreads();
  if (top + tx < h && left + ty < w) out[(left + ty) * w + top + tx] = tile[tx][ty];
}
