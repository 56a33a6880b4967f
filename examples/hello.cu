// It writes no array, so there is nothing to draw until `id` is probed.
__global__ void hello() {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  printf("thread %d\n", id);
}
