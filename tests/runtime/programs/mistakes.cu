// Calls that fail. Each comment has words that the finding at its line must hold.
#include <cublas_v2.h>

#include <cstdlib>

__constant__ int table[4];

int main() {
    float host[64] = {}, *device, *freed, *pinned, one = 1;
    cudaMalloc(&device, 64);
    cudaMalloc(&freed, 64);
    cudaMallocHost(&pinned, 64);
    cudaMemset(device, 0, 64);
    cudaFree(freed);
    cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice); // is host memory and the source is device memory
    cudaMemcpy(device, host, 256, cudaMemcpyHostToDevice); // 256 bytes, but the destination's allocation has only 64
    cudaMemcpy(host, device + 32, 4, cudaMemcpyDeviceToHost); // byte 128 of an allocation that has only 64
    cudaMemcpy2D(device, 8, host, 16, 16, 2, cudaMemcpyHostToDevice); // 16 bytes, is more than the destination's pitch, 8
    cudaMemcpy(host, freed, 4, cudaMemcpyDeviceToHost); // The source was already freed
    cudaMemcpyToSymbol(table, host, 20); // the variable has only 16
    cudaMemset(host, 0, 4); // needs memset
    cudaFree(freed); // already freed
    cudaFree(device + 1); // 4 bytes into its allocation
    cudaFree(pinned); // needs cudaFreeHost
    system("pause");
    system("ls"); // cannot start another
    cublasHandle_t handle;
    cublasCreate(&handle);
    cublasSgemv(handle, CUBLAS_OP_N, 4, 2, &one, device, 2, device, 1, &one, device, 1); // lda is 2, and must be at least 4
    cublasSaxpy(handle, 4, &one, host, 1, device, 1); // operand x is not device memory
    cudaDeviceSynchronize();
    cudaFree(device);
}
