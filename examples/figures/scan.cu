__global__ void scan(const int* in, int* out) {
  __shared__ int sums[16];
  int t = threadIdx.x;
  sums[t] = in[t];
  for (int stride = 1; stride < 16; stride *= 2) {
    __syncthreads();
    int left = t >= stride ? sums[t - stride] : 0;
    __syncthreads();
    if (t >= stride) sums[t] += left;
  }
  __syncthreads();
  out[t] = sums[t];
}
