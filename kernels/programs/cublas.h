// The most used calls of cuBLAS's first interface, which has no handle, in terms of the second.
#pragma once

#include "cublas_v2.h"

#define CUBLAS_H_
typedef cublasStatus_t cublasStatus;

struct threadmap_blas_state {
    cublasHandle_t handle;
    cublasStatus_t error;

    cublasHandle_t get() { return handle || cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS ? handle : 0; }
    void keep(cublasStatus_t status) { error = status == CUBLAS_STATUS_SUCCESS ? error : status; }
    static cublasOperation_t operation(char letter) { return letter == 'n' || letter == 'N' ? CUBLAS_OP_N : CUBLAS_OP_T; }
};
inline threadmap_blas_state& threadmap_blas() {
    static threadmap_blas_state state;
    return state;
}

inline cublasStatus cublasInit() { return threadmap_blas().get() ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED; }
inline cublasStatus cublasShutdown() { return CUBLAS_STATUS_SUCCESS; }
inline cublasStatus cublasGetError() {
    const cublasStatus error = threadmap_blas().error;
    threadmap_blas().error = CUBLAS_STATUS_SUCCESS;
    return error;
}
inline cublasStatus cublasAlloc(int n, int size, void** memory) {
    return cudaMalloc(memory, (size_t)n * size) == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}
inline cublasStatus cublasFree(void* memory) {
    return cudaFree(memory) == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INTERNAL_ERROR;
}

#define THREADMAP_BLAS_CALL(name, ...) threadmap_blas().keep(cublas##name##_v2(threadmap_blas().get(), __VA_ARGS__))
#define THREADMAP_BLAS_RESULT(R, name, ...)                                                                            \
    R result = 0;                                                                                                      \
    THREADMAP_BLAS_CALL(name, __VA_ARGS__, &result);                                                                   \
    return result
#define THREADMAP_BLAS_FIRST(P, p, T)                                                                                  \
    inline int cublasI##p##amax(int n, const T* x, int incx) { THREADMAP_BLAS_RESULT(int, I##p##amax, n, x, incx); }   \
    inline int cublasI##p##amin(int n, const T* x, int incx) { THREADMAP_BLAS_RESULT(int, I##p##amin, n, x, incx); }   \
    inline T cublas##P##asum(int n, const T* x, int incx) { THREADMAP_BLAS_RESULT(T, P##asum, n, x, incx); }           \
    inline T cublas##P##nrm2(int n, const T* x, int incx) { THREADMAP_BLAS_RESULT(T, P##nrm2, n, x, incx); }           \
    inline T cublas##P##dot(int n, const T* x, int incx, const T* y, int incy) {                                       \
        THREADMAP_BLAS_RESULT(T, P##dot, n, x, incx, y, incy);                                                         \
    }                                                                                                                  \
    inline void cublas##P##scal(int n, T alpha, T* x, int incx) { THREADMAP_BLAS_CALL(P##scal, n, &alpha, x, incx); }  \
    inline void cublas##P##axpy(int n, T alpha, const T* x, int incx, T* y, int incy) {                                \
        THREADMAP_BLAS_CALL(P##axpy, n, &alpha, x, incx, y, incy);                                                     \
    }                                                                                                                  \
    inline void cublas##P##copy(int n, const T* x, int incx, T* y, int incy) {                                         \
        THREADMAP_BLAS_CALL(P##copy, n, x, incx, y, incy);                                                             \
    }                                                                                                                  \
    inline void cublas##P##gemv(char op, int m, int n, T alpha, const T* a, int lda, const T* x, int incx, T beta,     \
                                T* y, int incy) {                                                                      \
        THREADMAP_BLAS_CALL(P##gemv, threadmap_blas().operation(op), m, n, &alpha, a, lda, x, incx, &beta, y, incy);   \
    }                                                                                                                  \
    inline void cublas##P##gemm(char op_a, char op_b, int m, int n, int k, T alpha, const T* a, int lda, const T* b,   \
                                int ldb, T beta, T* c, int ldc) {                                                      \
        THREADMAP_BLAS_CALL(P##gemm, threadmap_blas().operation(op_a), threadmap_blas().operation(op_b), m, n, k,      \
                            &alpha, a, lda, b, ldb, &beta, c, ldc);                                                    \
    }
THREADMAP_BLAS_FIRST(S, s, float)
THREADMAP_BLAS_FIRST(D, d, double)
