__global__ void naive(const float* a, const float* b, float* c, int n) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += a[row * n + k] * b[k * n + col];
  c[row * n + col] = sum;
}

__global__ void tiled(const float* a, const float* b,
                      float* c, int n) {
  __shared__ float ta[4][4], tb[4][4];
  int tx = threadIdx.x, ty = threadIdx.y;
  int col = blockIdx.x * 4 + tx;
  int row = blockIdx.y * 4 + ty;
  float sum = 0;
  for (int t = 0; t < n; t += 4) {
    ta[ty][tx] = a[row * n + t + tx];
    tb[ty][tx] = b[(t + ty) * n + col];
    __syncthreads();
    for (int k = 0; k < 4; ++k)
      sum += ta[ty][k] * tb[k][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
}
