// What stands before each program of programs.txt. No slip is planted here, and no program checks its own result.
#include <cstdio>
#include <cstdlib>

int* input(int n, int below = 97) {
  static unsigned state = 1;
  int *host = (int*)malloc(n * sizeof(int)), *device;
  for (int i = 0; i < n; ++i) host[i] = ((state = state * 1664525 + 1013904223) >> 8) % below;
  cudaMalloc(&device, n * sizeof(int));
  cudaMemcpy(device, host, n * sizeof(int), cudaMemcpyHostToDevice);
  free(host);
  return device;
}

int* output(int n) {
  int* device;
  cudaMalloc(&device, n * sizeof(int));
  return device;
}

int* cleared(int n) {
  int* device = output(n);
  cudaMemset(device, 0, n * sizeof(int));
  return device;
}

void show(const int* device, int n) {
  int* host = (int*)calloc(n, sizeof(int));
  cudaMemcpy(host, device, n * sizeof(int), cudaMemcpyDeviceToHost);
  unsigned long long hash = 0;
  for (int i = 0; i < n; ++i) hash = hash * 1000003 + host[i];
  printf("%llx\n", hash);
  free(host);
}

