__global__ void step(int* v) {
  int i = threadIdx.x;
  int x = v[i];
  if (x % 2 == 0) {
    x = x / 2;
  } else {
    x = 3 * x + 1;
    if (x > 50)
      x = 50;
  }
  v[i] = x;
}
