__global__ void gather(const float* dense, const float* spread, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = dense[i];
  float y = spread[4 * i];
  out[i] = x + y;
}
