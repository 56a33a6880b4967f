#pragma once

#include <cstdio>

// Prints a call with the code that it returns, and the last error too where that differs.
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
// Prints a launch with the last error that it leaves.
#define SHOW_LAUNCH(...) ((__VA_ARGS__), printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError())))
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

inline void show(const char* call, cudaError_t code) {
    const cudaError_t last = cudaGetLastError();
    printf("%s: %s", call, cudaGetErrorName(code));
    if (last != code) printf(", leaving %s", cudaGetErrorName(last));
    printf("\n");
}
