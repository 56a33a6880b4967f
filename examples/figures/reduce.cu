// The same sum in two orders. Interleaved leaves gaps between the working threads; sequential keeps them together.
__global__ void sum_twice(const int* a, const int* b, int* sums) {
  __shared__ int interleaved[8], sequential[8];
  int t = threadIdx.x;
  interleaved[t] = a[t];
  sequential[t] = b[t];
  for (int up = 1, down = 4; up < 8; up *= 2, down /= 2) {
    __syncthreads();
    if (t % (2 * up) == 0) interleaved[t] += interleaved[t + up];
    if (t < down) sequential[t] += sequential[t + down];
  }
  if (t == 0) {
    sums[0] = interleaved[0];
    sums[1] = sequential[0];
  }
}
