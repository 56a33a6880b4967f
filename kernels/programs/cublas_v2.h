// The part of cuBLAS's interface that threadmap's runtime has, for machines without NVIDIA's header, whose package
// needs 400 MB of library. The names and numbers are cuBLAS's, so that programs built with either header link.
#pragma once

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <library_types.h>
#if defined(__cplusplus) && !defined(THREADMAP_BLAS_LACKS)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#define CUBLAS_V2_H_
#define CUBLAS_API_H_
#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 0
#define CUBLAS_VERSION 130000

typedef struct cublasContext* cublasHandle_t;
typedef cudaDataType cublasDataType_t;

typedef enum {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_NOT_INITIALIZED = 1,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7,
    CUBLAS_STATUS_ARCH_MISMATCH = 8,
    CUBLAS_STATUS_MAPPING_ERROR = 11,
    CUBLAS_STATUS_EXECUTION_FAILED = 13,
    CUBLAS_STATUS_INTERNAL_ERROR = 14,
    CUBLAS_STATUS_NOT_SUPPORTED = 15,
    CUBLAS_STATUS_LICENSE_ERROR = 16
} cublasStatus_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C } cublasOperation_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum {
    CUBLAS_DEFAULT_MATH,
    CUBLAS_TENSOR_OP_MATH,
    CUBLAS_PEDANTIC_MATH,
    CUBLAS_TF32_TENSOR_OP_MATH,
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;
typedef enum {
    CUBLAS_COMPUTE_16F = 64,
    CUBLAS_COMPUTE_16F_PEDANTIC,
    CUBLAS_COMPUTE_32F = 68,
    CUBLAS_COMPUTE_32F_PEDANTIC,
    CUBLAS_COMPUTE_64F,
    CUBLAS_COMPUTE_64F_PEDANTIC,
    CUBLAS_COMPUTE_32I,
    CUBLAS_COMPUTE_32I_PEDANTIC,
    CUBLAS_COMPUTE_32F_FAST_16F,
    CUBLAS_COMPUTE_32F_FAST_16BF,
    CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;
typedef enum {
    CUBLAS_GEMM_DFALT = -1,
    CUBLAS_GEMM_DEFAULT = -1,
    CUBLAS_GEMM_ALGO0 = 0,
    CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
    CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99
} cublasGemmAlgo_t;

// The older functions are exported with _v2 after their names, and programs write either.
#define THREADMAP_BLAS_V2(name, ...)                                                                                   \
    cublasStatus_t cublas##name##_v2(__VA_ARGS__);                                                                     \
    cublasStatus_t cublas##name(__VA_ARGS__) __asm__("cublas" #name "_v2");

#ifdef __cplusplus
extern "C" {
#endif

THREADMAP_BLAS_V2(Create, cublasHandle_t*)
THREADMAP_BLAS_V2(Destroy, cublasHandle_t)
THREADMAP_BLAS_V2(GetVersion, cublasHandle_t, int*)
THREADMAP_BLAS_V2(SetStream, cublasHandle_t, cudaStream_t)
THREADMAP_BLAS_V2(GetStream, cublasHandle_t, cudaStream_t*)
THREADMAP_BLAS_V2(SetPointerMode, cublasHandle_t, cublasPointerMode_t)
THREADMAP_BLAS_V2(GetPointerMode, cublasHandle_t, cublasPointerMode_t*)
THREADMAP_BLAS_V2(SetWorkspace, cublasHandle_t, void*, size_t)
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t);
cublasStatus_t cublasGetMathMode(cublasHandle_t, cublasMath_t*);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t, cublasAtomicsMode_t);
const char* cublasGetStatusName(cublasStatus_t);
const char* cublasGetStatusString(cublasStatus_t);

cublasStatus_t cublasSetVector(int n, int size, const void* from, int from_step, void* to, int to_step);
cublasStatus_t cublasGetVector(int n, int size, const void* from, int from_step, void* to, int to_step);
cublasStatus_t cublasSetMatrix(int rows, int columns, int size, const void* from, int lda, void* to, int ldb);
cublasStatus_t cublasGetMatrix(int rows, int columns, int size, const void* from, int lda, void* to, int ldb);
cublasStatus_t cublasSetVectorAsync(int, int, const void*, int, void*, int, cudaStream_t);
cublasStatus_t cublasGetVectorAsync(int, int, const void*, int, void*, int, cudaStream_t);
cublasStatus_t cublasSetMatrixAsync(int, int, int, const void*, int, void*, int, cudaStream_t);
cublasStatus_t cublasGetMatrixAsync(int, int, int, const void*, int, void*, int, cudaStream_t);

#define THREADMAP_BLAS_REAL(P, p, T)                                                                                   \
    THREADMAP_BLAS_V2(I##p##amax, cublasHandle_t, int n, const T* x, int incx, int* result)                            \
    THREADMAP_BLAS_V2(I##p##amin, cublasHandle_t, int n, const T* x, int incx, int* result)                            \
    THREADMAP_BLAS_V2(P##asum, cublasHandle_t, int n, const T* x, int incx, T* result)                                 \
    THREADMAP_BLAS_V2(P##nrm2, cublasHandle_t, int n, const T* x, int incx, T* result)                                 \
    THREADMAP_BLAS_V2(P##dot, cublasHandle_t, int n, const T* x, int incx, const T* y, int incy, T* result)            \
    THREADMAP_BLAS_V2(P##axpy, cublasHandle_t, int n, const T* alpha, const T* x, int incx, T* y, int incy)            \
    THREADMAP_BLAS_V2(P##scal, cublasHandle_t, int n, const T* alpha, T* x, int incx)                                  \
    THREADMAP_BLAS_V2(P##copy, cublasHandle_t, int n, const T* x, int incx, T* y, int incy)                            \
    THREADMAP_BLAS_V2(P##swap, cublasHandle_t, int n, T* x, int incx, T* y, int incy)                                  \
    THREADMAP_BLAS_V2(P##rot, cublasHandle_t, int n, T* x, int incx, T* y, int incy, const T* c, const T* s)           \
    THREADMAP_BLAS_V2(P##rotg, cublasHandle_t, T* a, T* b, T* c, T* s)                                                 \
    THREADMAP_BLAS_V2(P##rotm, cublasHandle_t, int n, T* x, int incx, T* y, int incy, const T* h)                      \
    THREADMAP_BLAS_V2(P##rotmg, cublasHandle_t, T* d1, T* d2, T* x1, const T* y1, T* h)                                \
    THREADMAP_BLAS_V2(P##gemv, cublasHandle_t, cublasOperation_t, int m, int n, const T* alpha, const T* a, int lda,   \
                      const T* x, int incx, const T* beta, T* y, int incy)                                             \
    THREADMAP_BLAS_V2(P##ger, cublasHandle_t, int m, int n, const T* alpha, const T* x, int incx, const T* y,          \
                      int incy, T* a, int lda)                                                                         \
    THREADMAP_BLAS_V2(P##gemm, cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,              \
                      const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc)          \
    cublasStatus_t cublas##P##gemmStridedBatched(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,   \
                                                 int k, const T* alpha, const T* a, int lda, long long a_stride,       \
                                                 const T* b, int ldb, long long b_stride, const T* beta, T* c,         \
                                                 int ldc, long long c_stride, int count);                              \
    cublasStatus_t cublas##P##gemmBatched(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,   \
                                          const T* alpha, const T* const* a, int lda, const T* const* b, int ldb,      \
                                          const T* beta, T* const* c, int ldc, int count);                             \
    cublasStatus_t cublas##P##geam(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, const T* alpha, \
                                   const T* a, int lda, const T* beta, const T* b, int ldb, T* c, int ldc);
THREADMAP_BLAS_REAL(S, s, float)
THREADMAP_BLAS_REAL(D, d, double)

// The type of the computation is a cublasComputeType_t or, in older programs, a cudaDataType.
cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType, int lda, const void* b, cudaDataType,
                            int ldb, const void* beta, void* c, cudaDataType, int ldc, int computation,
                            cublasGemmAlgo_t);

// The rest link, and stop the program by their names if they are reached. The library defines them from this list.
#ifndef THREADMAP_BLAS_LACKS
#ifdef __cplusplus
#define THREADMAP_BLAS_LACKS(name) cublasStatus_t cublas##name(...);
#else
#define THREADMAP_BLAS_LACKS(name) cublasStatus_t cublas##name();
#endif
#endif
#define THREADMAP_BLAS_C_Z(name) THREADMAP_BLAS_LACKS(C##name) THREADMAP_BLAS_LACKS(Z##name)
#define THREADMAP_BLAS_S_D(name) THREADMAP_BLAS_LACKS(S##name) THREADMAP_BLAS_LACKS(D##name)
#define THREADMAP_BLAS_ALL(name) THREADMAP_BLAS_S_D(name) THREADMAP_BLAS_C_Z(name)
#define THREADMAP_BLAS_EACH(form, a, b, c, d, e, f) form(a) form(b) form(c) form(d) form(e) form(f)
THREADMAP_BLAS_EACH(THREADMAP_BLAS_C_Z, axpy, scal, copy, swap, dotu, dotc)
THREADMAP_BLAS_EACH(THREADMAP_BLAS_C_Z, gemv, geru, gerc, gemm, geam, gemmStridedBatched)
THREADMAP_BLAS_EACH(THREADMAP_BLAS_C_Z, gemm3m, hemv, her, her2, hemm, herk)
THREADMAP_BLAS_EACH(THREADMAP_BLAS_S_D, sbmv, spmv, spr, spr2, tpttr, trttp)
THREADMAP_BLAS_EACH(THREADMAP_BLAS_ALL, gbmv, symv, syr, syr2, tbmv, tbsv)
THREADMAP_BLAS_EACH(THREADMAP_BLAS_ALL, tpmv, tpsv, trmv, trsv, symm, syrk)
THREADMAP_BLAS_EACH(THREADMAP_BLAS_ALL, syr2k, trmm, trsm, dgmm, gemvBatched, gelsBatched)
THREADMAP_BLAS_C_Z(gemmBatched)
THREADMAP_BLAS_EACH(THREADMAP_BLAS_ALL, gemvStridedBatched, trsmBatched, getrfBatched, getriBatched, getrsBatched, matinvBatched)
THREADMAP_BLAS_EACH(THREADMAP_BLAS_LACKS, Hgemm, HgemmBatched, HgemmStridedBatched, SgemmEx, GemmBatchedEx, GemmStridedBatchedEx)
THREADMAP_BLAS_EACH(THREADMAP_BLAS_LACKS, AxpyEx, DotEx, Nrm2Ex, ScalEx, Scnrm2, Dznrm2)

#ifdef __cplusplus
}
#endif
