// A cuBLAS handle, and a call made with one: its arguments are checked now, and its work is done in the handle's
// stream.
#pragma once

#include "cudart/library.hpp"

#include <cublas_v2.h>

#include <initializer_list>

struct cublasContext {
    cudaStream_t stream = nullptr;
    cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
    cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
};

namespace threadmap::runtime {

/// An argument with the least that it may be. Its place is that in the Fortran routine, by which cuBLAS names it.
struct Bound {
    int place;
    const char* name;
    int value;
    int least;
};

struct Routine {
    cublasHandle_t handle = nullptr;
    const char* name = ""; ///< such as cublasSgemm

    /// If not, it has said which is at fault.
    bool accepts(std::initializer_list<Bound> bounds) const;
    cublasStatus_t run(const Work& work) const;
};

} // namespace threadmap::runtime
