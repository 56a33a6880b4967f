__global__ void flip(int* dst, const int* src, int count) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  dst[t] = src[count - 1 - t];
}
