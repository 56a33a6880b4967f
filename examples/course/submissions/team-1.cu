__global__ void turn(float* to, const float* from, int width, int height) {
  __shared__ float tile[32][33];
  int left = blockIdx.x * 32, top = blockIdx.y * 32;
  int tx = threadIdx.x, ty = threadIdx.y;
  if (left + tx < width && top + ty < height) tile[ty][tx] = from[(top + ty) * width + left + tx];
  __syncthreads();
  if (top + tx < height && left + ty < width) to[(left + ty) * height + top + tx] = tile[tx][ty];
}
