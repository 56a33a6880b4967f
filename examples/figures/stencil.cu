__global__ void blur(const float* in, float* out, int n) {
  __shared__ float tile[6][6];
  int left = blockIdx.x * 4 - 1, top = blockIdx.y * 4 - 1;
  for (int i = threadIdx.y * 4 + threadIdx.x; i < 36; i += 16) {
    int x = left + i % 6, y = top + i / 6;
    tile[i / 6][i % 6] = x >= 0 && x < n && y >= 0 && y < n ? in[y * n + x] : 0;
  }
  __syncthreads();
  int x = threadIdx.x + 1, y = threadIdx.y + 1;
  out[(top + y) * n + left + x] =
      (tile[y][x] + tile[y][x - 1] + tile[y][x + 1] + tile[y - 1][x] + tile[y + 1][x]) / 5;
}
