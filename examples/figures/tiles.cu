// One tile transposed twice, to compare the two shapes.
__global__ void transpose(const float* in, float* first, float* second) {
  __shared__ float plain[32][32];
  __shared__ float padded[32][33];
  int x = threadIdx.x, y = threadIdx.y;
  plain[y][x] = in[y * 32 + x];
  padded[y][x] = in[y * 32 + x];
  __syncthreads();
  first[y * 32 + x] = plain[x][y];
  second[y * 32 + x] = padded[x][y];
}
