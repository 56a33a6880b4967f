// Levels 2 and 3.
#include "operands.hpp"

#include <cblas.h>

namespace threadmap::runtime {
namespace {

/// A matrix that takes part as it is stored, or transposed.
template <class T> struct Factor {
    Matrix<T> stored;
    CBLAS_TRANSPOSE operation = CblasNoTrans;

    /// The sizes are those after the operation.
    Factor(const char* name, cublasOperation_t asked, const T* cells, int rows, int columns, int step)
        : stored{name, cells, rows, columns, step} {
        if (asked == CUBLAS_OP_N) return;
        operation = CblasTrans;
        std::swap(stored.rows, stored.columns);
    }
    u64 index(u64 row, u64 column) const {
        return operation == CblasNoTrans ? column * stored.rows + row : row * stored.rows + column;
    }
};

template <class T> Bound step_bound(int place, const char* name, const Matrix<T>& matrix) {
    return {place, name, matrix.step, matrix.packed_step()};
}

/// The matrices lie a stride apart or, with `has_tables`, where a table of pointers on the device says.
struct Batch {
    int count = 1;
    long long a_stride = 0;
    long long b_stride = 0;
    long long c_stride = 0;
    bool has_tables = false;
};

template <class T>
cublasStatus_t gemm(const Routine& routine, int k, const T* product_factor, Factor<T> a, Factor<T> b, const T* c_factor,
                    Matrix<T> c, Batch batch = {}) {
    if (!routine.accepts({{3, "m", c.rows, 0},
                          {4, "n", c.columns, 0},
                          {5, "k", k, 0},
                          step_bound(8, "lda", a.stored),
                          step_bound(10, "ldb", b.stored),
                          step_bound(13, "ldc", c)}))
        return CUBLAS_STATUS_INVALID_VALUE;
    const Scalar alpha(routine, "alpha", product_factor);
    const Scalar beta(routine, "beta", c_factor);
    return routine.run([=] {
        if (c.rows == 0 || c.columns == 0) return;
        for (int index = 0; index < batch.count; ++index) {
            const auto nth = [=](Matrix<T> matrix, long long stride) {
                const Matrix<const T*> entry{matrix.name, reinterpret_cast<const T* const*>(matrix.cells) + index, 1, 1,
                                             1};
                const T* cells = matrix.cells + index * stride;
                if (batch.has_tables) threadmapLibraryRead(entry.operand(), static_cast<void*>(&cells));
                matrix.cells = cells;
                return matrix;
            };
            const std::vector<T> left = nth(a.stored, batch.a_stride).load(alpha.load());
            const std::vector<T> right = nth(b.stored, batch.b_stride).load(alpha.load());
            std::vector<T> sum = nth(c, batch.c_stride).load(beta.load());
            for_type<T>(cblas_sgemm, cblas_dgemm)(CblasColMajor, a.operation, b.operation, c.rows, c.columns, k,
                                                  alpha.load(), left.data(), a.stored.packed_step(), right.data(),
                                                  b.stored.packed_step(), beta.load(), sum.data(), c.rows);
            nth(c, batch.c_stride).store(sum);
        }
    });
}

template <class T>
cublasStatus_t gemv(const Routine& routine, cublasOperation_t operation, const T* product_factor, Matrix<T> a,
                    Vector<T> x, const T* y_factor, Vector<T> y) {
    if (!routine.accepts({{2, "m", a.rows, 0}, {3, "n", a.columns, 0}, step_bound(6, "lda", a)}))
        return CUBLAS_STATUS_INVALID_VALUE;
    if (operation != CUBLAS_OP_N) std::swap(x.length, y.length);
    const Scalar alpha(routine, "alpha", product_factor);
    const Scalar beta(routine, "beta", y_factor);
    return routine.run([=] {
        if (a.rows == 0 || a.columns == 0) return;
        std::vector<T> sum = y.load(beta.load());
        for_type<T>(cblas_sgemv, cblas_dgemv)(CblasColMajor, operation == CUBLAS_OP_N ? CblasNoTrans : CblasTrans,
                                              a.rows, a.columns, alpha.load(), a.load().data(), a.rows, x.load().data(),
                                              1, beta.load(), sum.data(), 1);
        y.store(std::move(sum));
    });
}

template <class T> cublasStatus_t ger(const Routine& routine, const T* factor, Vector<T> x, Vector<T> y, Matrix<T> a) {
    if (!routine.accepts({{1, "m", a.rows, 0}, {2, "n", a.columns, 0}, step_bound(9, "lda", a)}))
        return CUBLAS_STATUS_INVALID_VALUE;
    return routine.run([=, alpha = Scalar(routine, "alpha", factor)] {
        std::vector<T> sum = a.load();
        for_type<T>(cblas_sger, cblas_dger)(CblasColMajor, a.rows, a.columns, alpha.load(), x.load().data(), 1,
                                            y.load().data(), 1, sum.data(), a.packed_step());
        a.store(sum);
    });
}

/// BLAS has no such routine.
template <class T>
cublasStatus_t geam(const Routine& routine, const T* a_factor, Factor<T> a, const T* b_factor, Factor<T> b,
                    Matrix<T> c) {
    if (!routine.accepts({{3, "m", c.rows, 0},
                          {4, "n", c.columns, 0},
                          step_bound(7, "lda", a.stored),
                          step_bound(10, "ldb", b.stored),
                          step_bound(12, "ldc", c)}))
        return CUBLAS_STATUS_INVALID_VALUE;
    const std::array terms{std::pair(Scalar(routine, "alpha", a_factor), a),
                           std::pair(Scalar(routine, "beta", b_factor), b)};
    return routine.run([=] {
        std::vector<T> sum = c.load(0);
        for (const auto& [scalar, term] : terms) {
            const T factor = scalar.load();
            const std::vector<T> cells = term.stored.load(factor);
            for (u64 at = 0; at < sum.size(); ++at) sum[at] += factor * cells[term.index(at % c.rows, at / c.rows)];
        }
        c.store(sum);
    });
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define THREADMAP_LEVELS_2_AND_3(P, T)                                                                                 \
    cublasStatus_t cublas##P##gemv_v2(cublasHandle_t handle, cublasOperation_t op, int m, int n, const T* alpha,       \
                                      const T* a, int lda, const T* x, int incx, const T* beta, T* y, int incy) {      \
        return gemv<T>({handle, "cublas" #P "gemv"}, op, alpha, {"A", a, m, n, lda}, {"x", x, n, incx}, beta,          \
                       {"y", y, m, incy});                                                                             \
    }                                                                                                                  \
    cublasStatus_t cublas##P##ger_v2(cublasHandle_t handle, int m, int n, const T* alpha, const T* x, int incx,        \
                                     const T* y, int incy, T* a, int lda) {                                            \
        return ger<T>({handle, "cublas" #P "ger"}, alpha, {"x", x, m, incx}, {"y", y, n, incy}, {"A", a, m, n, lda});  \
    }                                                                                                                  \
    cublasStatus_t cublas##P##gemm_v2(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,    \
                                      int n, int k, const T* alpha, const T* a, int lda, const T* b, int ldb,          \
                                      const T* beta, T* c, int ldc) {                                                  \
        return gemm<T>({handle, "cublas" #P "gemm"}, k, alpha, {"A", op_a, a, m, k, lda}, {"B", op_b, b, k, n, ldb},   \
                       beta, {"C", c, m, n, ldc});                                                                     \
    }                                                                                                                  \
    cublasStatus_t cublas##P##gemmStridedBatched(                                                                      \
        cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, const T* alpha,    \
        const T* a, int lda, long long a_stride, const T* b, int ldb, long long b_stride, const T* beta, T* c,         \
        int ldc, long long c_stride, int count) {                                                                      \
        return gemm<T>({handle, __func__}, k, alpha, {"A", op_a, a, m, k, lda}, {"B", op_b, b, k, n, ldb}, beta,       \
                       {"C", c, m, n, ldc}, {count, a_stride, b_stride, c_stride});                                    \
    }                                                                                                                  \
    cublasStatus_t cublas##P##gemmBatched(                                                                             \
        cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, const T* alpha,    \
        const T* const* a, int lda, const T* const* b, int ldb, const T* beta, T* const* c, int ldc, int count) {      \
        return gemm<T>({handle, __func__}, k, alpha, {"A", op_a, reinterpret_cast<const T*>(a), m, k, lda},            \
                       {"B", op_b, reinterpret_cast<const T*>(b), k, n, ldb}, beta,                                    \
                       {"C", reinterpret_cast<const T*>(c), m, n, ldc}, {.count = count, .has_tables = true});         \
    }                                                                                                                  \
    cublasStatus_t cublas##P##geam(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,       \
                                   int n, const T* alpha, const T* a, int lda, const T* beta, const T* b, int ldb,     \
                                   T* c, int ldc) {                                                                    \
        return geam<T>({handle, __func__}, alpha, {"A", op_a, a, m, n, lda}, beta, {"B", op_b, b, m, n, ldb},          \
                       {"C", c, m, n, ldc});                                                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

THREADMAP_LEVELS_2_AND_3(S, float)
THREADMAP_LEVELS_2_AND_3(D, double)

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                            int /*computation*/, cublasGemmAlgo_t /*algorithm*/) {
    if (a_type != c_type || b_type != c_type || (c_type != CUDA_R_32F && c_type != CUDA_R_64F))
        threadmapUnsupported("cublasGemmEx on other matrices than float or double");
    const auto as = [&]<class T>(T* product) {
        return gemm<T>(
            {handle, "cublasGemmEx"}, k, static_cast<const T*>(alpha), {"A", op_a, static_cast<const T*>(a), m, k, lda},
            {"B", op_b, static_cast<const T*>(b), k, n, ldb}, static_cast<const T*>(beta), {"C", product, m, n, ldc});
    };
    return c_type == CUDA_R_32F ? as(static_cast<float*>(c)) : as(static_cast<double*>(c));
}

} // extern "C"

} // namespace threadmap::runtime
