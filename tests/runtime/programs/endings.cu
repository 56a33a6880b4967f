// Ways to end. The argument chooses one, and a comment names the line at which each is found.
#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void speak() {
    printf("from the kernel\n");
}

int deeper(int depth) { return deeper(depth + 1) + 1; } // recursion

int main(int, char** words) {
    const auto is = [&](const char* how) { return strcmp(words[1], how) == 0; };
    char *device, *const nowhere = (char*)4096;
    cudaMalloc(&device, 4);
    cudaMemset(device, 0, 4);
    printf("from the host\n");
    if (is("source")) cudaMemcpy(device, nowhere, 4, cudaMemcpyHostToDevice); // source
    if (is("destination")) cudaMemcpy(nowhere, device, 4, cudaMemcpyDeviceToHost); // destination
    if (is("abort")) abort(); // abort
    void (*const no_function)() = nullptr;
    if (is("call")) no_function(); // call
    if (is("recursion")) deeper(0);
    if (is("memory")) *(volatile char*)malloc(5ULL << 30) = 0; // memory
    if (is("exit")) exit(3); // exit
    if (is("cudaIpcCloseMemHandle")) cudaIpcCloseMemHandle(device);
    speak<<<1, 1>>>();
    printf("the end\n");
}
