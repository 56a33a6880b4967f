// cuBLAS, on small whole numbers, so that no result depends on the order of a sum.
#include "show.h"

#include <cublas_v2.h>

#define STATUS(...) printf("%s: %s\n", #__VA_ARGS__, cublasGetStatusName(__VA_ARGS__))

cublasHandle_t handle;

template <class T> T* numbers(int seed) {
    T host[24], *device;
    for (int i = 0; i < 24; ++i) host[i] = (i * seed + 3) % 11 - 4;
    cudaMalloc(&device, sizeof host);
    cublasSetVector(24, sizeof(T), host, 1, device, 1);
    return device;
}

template <class T> void print(const char* call, cublasStatus_t status, const T* device) {
    T host[24];
    cublasGetVector(24, sizeof(T), device, 1, host, 1);
    printf("%s: %d:", call, status);
    for (T value : host) printf(" %g", value + T(0));
    printf("\n");
}

// Each call gets a fresh c.
#define INTO_C(...) (c = numbers<T>(7), print(#__VA_ARGS__, __VA_ARGS__, c))
#define INTO(result, ...) (status = __VA_ARGS__, printf("%s: %d: %.5g\n", #__VA_ARGS__, status, double(result)))

void singles() {
    using T = float;
    T *a = numbers<T>(2), *b = numbers<T>(5), *c, two = 2, three = 3, zero = 0, sum = 0;
    const auto N = CUBLAS_OP_N, Tr = CUBLAS_OP_T;
    cublasStatus_t status;
    int index = 0;
    INTO_C(cublasSgemm(handle, N, N, 3, 2, 4, &two, a, 3, b, 4, &zero, c, 3));
    INTO_C(cublasSgemm(handle, Tr, N, 3, 2, 4, &two, a, 5, b, 6, &three, c, 4));
    INTO_C(cublasSgemm(handle, N, CUBLAS_OP_C, 3, 2, 4, &two, a, 3, b, 2, &three, c, 3));
    INTO_C(cublasSgemm(handle, N, N, 3, 2, 0, &two, a, 3, b, 4, &three, c, 3));
    INTO_C(cublasSgemm(handle, N, N, 0, 2, 4, &two, a, 3, b, 4, &three, c, 3));
    INTO_C(cublasSgemm(handle, N, N, 3, 2, 4, &two, a, 2, b, 4, &zero, c, 3));
    INTO_C(cublasSgemm(handle, N, N, -1, 2, 4, &two, a, 3, b, 4, &zero, c, 3));
    INTO_C(cublasSgemm(nullptr, N, N, 3, 2, 4, &two, a, 3, b, 4, &zero, c, 3));
    INTO_C(cublasSgemmStridedBatched(handle, N, Tr, 2, 2, 3, &two, a, 2, 6, b, 2, 0, &three, c, 2, 5, 3));
    INTO_C(cublasGemmEx(handle, N, N, 3, 2, 4, &two, a, CUDA_R_32F, 3, b, CUDA_R_32F, 4, &three, c, CUDA_R_32F, 3,
                        CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    INTO_C(cublasSgemv(handle, N, 3, 4, &two, a, 4, b, 2, &three, c, 1));
    INTO_C(cublasSgemv(handle, Tr, 3, 4, &two, a, 3, b, -1, &zero, c, -2));
    INTO_C(cublasSgemv(handle, N, 3, 4, &two, a, 3, b, 0, &zero, c, 1));
    INTO_C(cublasSger(handle, 3, 2, &two, a, 1, b, 2, c, 4));
    INTO_C(cublasSgeam(handle, Tr, N, 3, 2, &two, a, 2, &three, b, 4, c, 3));
    INTO_C(cublasSgeam(handle, Tr, N, 3, 2, &two, a, 2, &zero, nullptr, 3, c, 3));
    INTO_C(cublasSaxpy(handle, 5, &two, a, -2, c, 3));
    INTO_C(cublasSaxpy(handle, -5, &two, a, 1, c, 1));
    INTO_C(cublasSscal(handle, 5, &three, c, 2));
    INTO_C(cublasSscal(handle, 5, &three, c, -1));
    INTO_C(cublasScopy(handle, 5, a, 1, c, -1));
    INTO_C(cublasScopy(handle, 5, a, 0, c, 1));
    INTO_C(cublasSswap(handle, 5, c, 1, c + 10, 2));
    INTO_C(cublasSrot(handle, 5, c, 1, c + 10, 2, &two, &three));
    INTO(sum, cublasSdot(handle, 10, a, 1, b, 2, &sum));
    INTO(sum, cublasSdot(handle, 0, a, 1, b, 2, &sum));
    INTO(sum, cublasSnrm2(handle, 24, a, 1, &sum));
    INTO(sum, cublasSasum(handle, 12, a, 2, &sum));
    INTO(index, cublasIsamax(handle, 24, a, 1, &index));
    INTO(index, cublasIsamin(handle, 24, a, 1, &index));
    INTO(index, cublasIsamax(handle, 0, a, 1, &index));
    STATUS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    INTO_C(cublasSdot(handle, 10, a, 1, b, 2, c + 1));
    INTO_C(cublasSaxpy(handle, 5, b + 1, a, 1, c, 1));
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
    INTO_C(cublasSdot(handle, 10, a, 1, b, 2, c + 1));

    T host[24] = {1, 2, 3, 4, 5, 6, 7, 8};
    INTO_C(cublasSetMatrix(2, 3, sizeof(T), host, 3, c, 4));
    INTO_C(cublasSetVector(3, sizeof(T), host, 2, c, 3));
    STATUS(cublasSetVector(3, sizeof(T), host, 0, c, 1));
    STATUS(cublasSetVector(300, sizeof(T), host, 1, c, 1));
    STATUS(cublasGetMatrix(2, 3, sizeof(T), a, 1, host, 2));
    STATUS(cublasGetMatrix(2, 3, sizeof(T), a, 4, host, 2));
    VALUE(host[5]);

    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamCreate(&stream);
    STATUS(cublasSetStream(handle, stream));
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    STATUS(cublasSscal(handle, 3, &two, a, 1));
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&instance, graph);
    for (int i = 0; i < 3; ++i) cudaGraphLaunch(instance, stream);
    print("scaled three times", CUBLAS_STATUS_SUCCESS, a);
}

void doubles() {
    using T = double;
    T *a = numbers<T>(2), *b = numbers<T>(5), *c, two = 2, three = 3, sum = 0;
    cublasStatus_t status;
    INTO_C(cublasDgemm(handle, CUBLAS_OP_T, CUBLAS_OP_T, 3, 2, 4, &two, a, 4, b, 2, &three, c, 3));
    INTO_C(cublasDgemv(handle, CUBLAS_OP_N, 3, 4, &two, a, 4, b, 2, &three, c, 1));
    INTO_C(cublasDaxpy(handle, 5, &two, a, 1, c, 1));
    INTO(sum, cublasDnrm2(handle, 24, a, 1, &sum));
}

int main() {
    STATUS(cublasCreate(&handle));
    STATUS(cublasSetMathMode(handle, CUBLAS_PEDANTIC_MATH));
    singles();
    doubles();
    STATUS(cublasDestroy(handle));
    for (int status : {0, 1, 3, 7, 8, 11, 13, 14, 15, 16})
        printf("%s: %s\n", cublasGetStatusName(cublasStatus_t(status)), cublasGetStatusString(cublasStatus_t(status)));
}
