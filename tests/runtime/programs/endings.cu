// Ways to end. The argument chooses one, and a comment names the line at which each is found.
#include <cublas_v2.h>

#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void speak() {
    printf("from the kernel\n");
}

int deeper(int depth) { return deeper(depth + 1) + 1; } // recursion

int main(int, char** words) {
    const std::string how = words[1];
    char *device, *const nowhere = (char*)4096;
    cudaMalloc(&device, 4);
    cudaMemset(device, 0, 4);
    printf("from the host\n");
    if (how == "source") cudaMemcpy(device, nowhere, 4, cudaMemcpyHostToDevice); // source
    if (how == "destination") cudaMemcpy(nowhere, device, 4, cudaMemcpyDeviceToHost); // destination
    if (how == "abort") abort(); // abort
    if (how == "recursion") deeper(0);
    if (how == "exit") exit(3); // exit
    if (how == "cudaIpcCloseMemHandle") cudaIpcCloseMemHandle(device);
    if (how == "cublasHgemm") cublasHgemm(0, CUBLAS_OP_N, CUBLAS_OP_N, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    speak<<<1, 1>>>();
    printf("the end\n");
}
