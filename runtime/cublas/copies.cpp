// Vectors and matrices to the device and back. A vector is a matrix of one row.
#include "context.hpp"

namespace threadmap::runtime {
namespace {

struct Shape {
    int rows;
    int columns;
    int element_bytes;
};

cublasStatus_t copy(const char* name, const Shape& shape, const void* from, int from_step, void* to, int to_step,
                    cudaMemcpyKind kind, const cudaStream_t* stream) {
    if (shape.rows < 0 || shape.columns < 0 || shape.element_bytes <= 0 || from_step <= 0 || to_step <= 0) {
        threadmapLibraryRefused((std::string(name) + " was given a size or a step that is not positive.").c_str());
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    const u64 size = shape.element_bytes;
    const u64 columns = shape.columns;
    const bool is_packed = from_step == shape.rows && to_step == shape.rows;
    const Transfer transfer{.to = {reinterpret_cast<u64>(to), to_step * size},
                            .from = {reinterpret_cast<u64>(from), from_step * size},
                            .extent = is_packed ? cudaExtent{shape.rows * size * columns, 1, 1}
                                                : cudaExtent{shape.rows * size, columns, 1},
                            .kind = kind,
                            .has_pitches = !is_packed && columns > 1};
    const bool has_copied = threadmapLibraryCopy(name, transfer, stream) == cudaSuccess;
    return has_copied ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

} // namespace

extern "C" {

cublasStatus_t cublasSetVector(int n, int size, const void* from, int from_step, void* to, int to_step) {
    return copy(__func__, {1, n, size}, from, from_step, to, to_step, cudaMemcpyHostToDevice, nullptr);
}

cublasStatus_t cublasSetMatrix(int rows, int columns, int size, const void* from, int lda, void* to, int ldb) {
    return copy(__func__, {rows, columns, size}, from, lda, to, ldb, cudaMemcpyHostToDevice, nullptr);
}

cublasStatus_t cublasGetVector(int n, int size, const void* from, int from_step, void* to, int to_step) {
    return copy(__func__, {1, n, size}, from, from_step, to, to_step, cudaMemcpyDeviceToHost, nullptr);
}

cublasStatus_t cublasGetMatrix(int rows, int columns, int size, const void* from, int lda, void* to, int ldb) {
    return copy(__func__, {rows, columns, size}, from, lda, to, ldb, cudaMemcpyDeviceToHost, nullptr);
}

cublasStatus_t cublasSetVectorAsync(int n, int size, const void* from, int from_step, void* to, int to_step,
                                    cudaStream_t stream) {
    return copy(__func__, {1, n, size}, from, from_step, to, to_step, cudaMemcpyHostToDevice, &stream);
}

cublasStatus_t cublasSetMatrixAsync(int rows, int columns, int size, const void* from, int lda, void* to, int ldb,
                                    cudaStream_t stream) {
    return copy(__func__, {rows, columns, size}, from, lda, to, ldb, cudaMemcpyHostToDevice, &stream);
}

cublasStatus_t cublasGetVectorAsync(int n, int size, const void* from, int from_step, void* to, int to_step,
                                    cudaStream_t stream) {
    return copy(__func__, {1, n, size}, from, from_step, to, to_step, cudaMemcpyDeviceToHost, &stream);
}

cublasStatus_t cublasGetMatrixAsync(int rows, int columns, int size, const void* from, int lda, void* to, int ldb,
                                    cudaStream_t stream) {
    return copy(__func__, {rows, columns, size}, from, lda, to, ldb, cudaMemcpyDeviceToHost, &stream);
}

} // extern "C"

} // namespace threadmap::runtime
