// Level 1.
#include "operands.hpp"

#include <cblas.h>

#include <cmath>

namespace threadmap::runtime {
namespace {

/// cuBLAS looks at where the result is, whatever the pointer mode. One on the host is waited for.
template <class R, class Compute> cublasStatus_t reduce(const Routine& routine, R* result, const Compute& compute) {
    cudaPointerAttributes place{};
    cudaPointerGetAttributes(&place, result);
    const bool is_pageable = place.type == cudaMemoryTypeUnregistered;
    const cublasStatus_t status = routine.run([=] {
        const R value = compute();
        if (is_pageable)
            *result = value;
        else
            threadmapLibraryWrite({"result", result, sizeof value}, &value);
    });
    if (status != CUBLAS_STATUS_SUCCESS || !is_pageable) return status;
    return cudaStreamSynchronize(routine.handle->stream) == cudaSuccess ? status : CUBLAS_STATUS_EXECUTION_FAILED;
}

/// The routines of one vector take it as empty unless its step is positive.
template <class T> Vector<T> lone(const T* x, int n, int step) {
    return {"x", x, step > 0 ? n : 0, step};
}

template <class T> cublasStatus_t extreme(const Routine& routine, Vector<T> x, bool is_largest, int* result) {
    return reduce(routine, result, [=] {
        const std::vector<T> cells = x.load();
        const auto rank = [=](T cell) { return is_largest ? -std::abs(cell) : std::abs(cell); };
        return cells.empty() ? 0 : static_cast<int>(std::ranges::min_element(cells, {}, rank) - cells.begin()) + 1;
    });
}

template <class T> cublasStatus_t asum(const Routine& routine, Vector<T> x, T* result) {
    return reduce(routine, result, [=] { return for_type<T>(cblas_sasum, cblas_dasum)(x.size(), x.load().data(), 1); });
}

template <class T> cublasStatus_t nrm2(const Routine& routine, Vector<T> x, T* result) {
    return reduce(routine, result, [=] { return for_type<T>(cblas_snrm2, cblas_dnrm2)(x.size(), x.load().data(), 1); });
}

template <class T> cublasStatus_t dot(const Routine& routine, Vector<T> x, Vector<T> y, T* result) {
    return reduce(routine, result, [=] {
        return for_type<T>(cblas_sdot, cblas_ddot)(x.size(), x.load().data(), 1, y.load().data(), 1);
    });
}

template <class T> cublasStatus_t axpy(const Routine& routine, const T* factor, Vector<T> x, Vector<T> y) {
    return routine.run([=, alpha = Scalar(routine, "alpha", factor)] {
        std::vector<T> sum = y.load();
        for_type<T>(cblas_saxpy, cblas_daxpy)(x.size(), alpha.load(), x.load().data(), 1, sum.data(), 1);
        y.store(std::move(sum));
    });
}

template <class T> cublasStatus_t scal(const Routine& routine, const T* factor, Vector<T> x) {
    return routine.run([=, alpha = Scalar(routine, "alpha", factor)] {
        std::vector<T> cells = x.load(alpha.load());
        for_type<T>(cblas_sscal, cblas_dscal)(x.size(), alpha.load(), cells.data(), 1);
        x.store(std::move(cells));
    });
}

template <class T> cublasStatus_t copy(const Routine& routine, Vector<T> x, Vector<T> y) {
    return routine.run([=] { y.store(x.load()); });
}

/// `change` gets both vectors, packed.
template <class T, class Change>
cublasStatus_t change_both(const Routine& routine, Vector<T> x, Vector<T> y, const Change& change) {
    return routine.run([=] {
        std::vector<T> first = x.load();
        std::vector<T> second = y.load();
        change(first, second);
        x.store(std::move(first));
        y.store(std::move(second));
    });
}

template <class T> cublasStatus_t exchange_all(const Routine& routine, Vector<T> x, Vector<T> y) {
    return change_both(routine, x, y, std::ranges::swap);
}

template <class T> cublasStatus_t rot(const Routine& routine, Vector<T> x, Vector<T> y, const T* c, const T* s) {
    const Scalar cosine(routine, "c", c);
    const Scalar sine(routine, "s", s);
    return change_both(routine, x, y, [=](std::vector<T>& first, std::vector<T>& second) {
        for_type<T>(cblas_srot, cblas_drot)(x.size(), first.data(), 1, second.data(), 1, cosine.load(), sine.load());
    });
}

/// The routines that make or take a rotation's numbers do so on the host, and only there.
bool has_host_scalars(const Routine& routine) {
    if (routine.handle != nullptr && routine.handle->pointer_mode != CUBLAS_POINTER_MODE_HOST)
        threadmapUnsupported((std::string(routine.name) + " with CUBLAS_POINTER_MODE_DEVICE").c_str());
    return routine.handle != nullptr;
}

template <class T> cublasStatus_t rotm(const Routine& routine, Vector<T> x, Vector<T> y, const T* numbers) {
    if (!has_host_scalars(routine)) return CUBLAS_STATUS_NOT_INITIALIZED;
    const std::vector<T> matrix(numbers, numbers + 5);
    return change_both(routine, x, y, [=](std::vector<T>& first, std::vector<T>& second) {
        for_type<T>(cblas_srotm, cblas_drotm)(x.size(), first.data(), 1, second.data(), 1, matrix.data());
    });
}

template <class Make> cublasStatus_t make_rotation(const Routine& routine, const Make& make) {
    if (!has_host_scalars(routine)) return CUBLAS_STATUS_NOT_INITIALIZED;
    make();
    return CUBLAS_STATUS_SUCCESS;
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define THREADMAP_LEVEL_1(P, p, T)                                                                                     \
    cublasStatus_t cublasI##p##amax_v2(cublasHandle_t handle, int n, const T* x, int incx, int* result) {              \
        return extreme({handle, "cublasI" #p "amax"}, lone(x, n, incx), true, result);                                 \
    }                                                                                                                  \
    cublasStatus_t cublasI##p##amin_v2(cublasHandle_t handle, int n, const T* x, int incx, int* result) {              \
        return extreme({handle, "cublasI" #p "amin"}, lone(x, n, incx), false, result);                                \
    }                                                                                                                  \
    cublasStatus_t cublas##P##asum_v2(cublasHandle_t handle, int n, const T* x, int incx, T* result) {                 \
        return asum({handle, "cublas" #P "asum"}, lone(x, n, incx), result);                                           \
    }                                                                                                                  \
    cublasStatus_t cublas##P##nrm2_v2(cublasHandle_t handle, int n, const T* x, int incx, T* result) {                 \
        return nrm2({handle, "cublas" #P "nrm2"}, lone(x, n, incx), result);                                           \
    }                                                                                                                  \
    cublasStatus_t cublas##P##dot_v2(cublasHandle_t handle, int n, const T* x, int incx, const T* y, int incy,         \
                                     T* result) {                                                                      \
        return dot<T>({handle, "cublas" #P "dot"}, {"x", x, n, incx}, {"y", y, n, incy}, result);                      \
    }                                                                                                                  \
    cublasStatus_t cublas##P##axpy_v2(cublasHandle_t handle, int n, const T* alpha, const T* x, int incx, T* y,        \
                                      int incy) {                                                                      \
        return axpy<T>({handle, "cublas" #P "axpy"}, alpha, {"x", x, n, incx}, {"y", y, n, incy});                     \
    }                                                                                                                  \
    cublasStatus_t cublas##P##scal_v2(cublasHandle_t handle, int n, const T* alpha, T* x, int incx) {                  \
        return scal({handle, "cublas" #P "scal"}, alpha, lone(x, n, incx));                                            \
    }                                                                                                                  \
    cublasStatus_t cublas##P##copy_v2(cublasHandle_t handle, int n, const T* x, int incx, T* y, int incy) {            \
        return copy<T>({handle, "cublas" #P "copy"}, {"x", x, n, incx}, {"y", y, n, incy});                            \
    }                                                                                                                  \
    cublasStatus_t cublas##P##swap_v2(cublasHandle_t handle, int n, T* x, int incx, T* y, int incy) {                  \
        return exchange_all<T>({handle, "cublas" #P "swap"}, {"x", x, n, incx}, {"y", y, n, incy});                    \
    }                                                                                                                  \
    cublasStatus_t cublas##P##rot_v2(cublasHandle_t handle, int n, T* x, int incx, T* y, int incy, const T* c,         \
                                     const T* s) {                                                                     \
        return rot<T>({handle, "cublas" #P "rot"}, {"x", x, n, incx}, {"y", y, n, incy}, c, s);                        \
    }                                                                                                                  \
    cublasStatus_t cublas##P##rotm_v2(cublasHandle_t handle, int n, T* x, int incx, T* y, int incy, const T* h) {      \
        return rotm<T>({handle, "cublas" #P "rotm"}, {"x", x, n, incx}, {"y", y, n, incy}, h);                         \
    }                                                                                                                  \
    cublasStatus_t cublas##P##rotg_v2(cublasHandle_t handle, T* a, T* b, T* c, T* s) {                                 \
        return make_rotation({handle, "cublas" #P "rotg"}, [=] { cblas_##p##rotg(a, b, c, s); });                      \
    }                                                                                                                  \
    cublasStatus_t cublas##P##rotmg_v2(cublasHandle_t handle, T* d1, T* d2, T* x1, const T* y1, T* h) {                \
        return make_rotation({handle, "cublas" #P "rotmg"}, [=] { cblas_##p##rotmg(d1, d2, x1, *y1, h); });            \
    }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
THREADMAP_LEVEL_1(S, s, float)
THREADMAP_LEVEL_1(D, d, double)
}

} // namespace threadmap::runtime
