// What kernels take for granted from the C and C++ headers, which NVRTC does not have.
#pragma once

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t, intptr_t; // `long` would collide with CUDA's own headers
typedef unsigned char uint8_t, uchar, u_char;
typedef unsigned short uint16_t, ushort, u_short;
typedef unsigned int uint32_t, uint, u_int;
typedef unsigned long long uint64_t, uintptr_t;
typedef unsigned long ulong, u_long;
typedef long ssize_t;
typedef float float_t;
typedef double double_t;

#include <threadmap/constants.h>

// <cmath> takes integers and mixed types as doubles.
#define THREADMAP_PROMOTE(name)                                                                                        \
    template <class T, class = decltype(T() % 1)> inline __device__ double name(T x) { return name(double(x)); }
THREADMAP_PROMOTE(sqrt) THREADMAP_PROMOTE(ceil) THREADMAP_PROMOTE(floor) THREADMAP_PROMOTE(round)
THREADMAP_PROMOTE(log) THREADMAP_PROMOTE(log2) THREADMAP_PROMOTE(log10) THREADMAP_PROMOTE(exp)
THREADMAP_PROMOTE(exp2) THREADMAP_PROMOTE(sin) THREADMAP_PROMOTE(cos) THREADMAP_PROMOTE(tan)
THREADMAP_PROMOTE(atan) THREADMAP_PROMOTE(acos) THREADMAP_PROMOTE(fabs) THREADMAP_PROMOTE(tanh)
THREADMAP_PROMOTE(asin) THREADMAP_PROMOTE(sinh) THREADMAP_PROMOTE(cosh) THREADMAP_PROMOTE(cbrt)
THREADMAP_PROMOTE(trunc) THREADMAP_PROMOTE(log1p)
#define THREADMAP_PROMOTE_BOTH(name)                                                                                   \
    template <class A, class B, class = decltype(double(A()) * double(B()))> inline __device__ double name(A a, B b) { \
        return name(double(a), double(b));                                                                             \
    }
THREADMAP_PROMOTE_BOTH(pow) THREADMAP_PROMOTE_BOTH(fmod) THREADMAP_PROMOTE_BOTH(fmax) THREADMAP_PROMOTE_BOTH(fmin)
THREADMAP_PROMOTE_BOTH(atan2) THREADMAP_PROMOTE_BOTH(copysign) THREADMAP_PROMOTE_BOTH(hypot)

namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintptr_t;
using ::abs, ::fabs, ::sqrt, ::pow, ::exp, ::exp2, ::log, ::log2, ::log10, ::sin, ::cos, ::tan, ::tanh, ::acos, ::asin;
using ::atan, ::atan2, ::floor, ::ceil, ::round, ::fmod, ::fmax, ::fmin, ::isnan, ::isinf, ::isfinite, ::erf, ::fma;
using ::log1p, ::expm1, ::cbrt, ::hypot, ::trunc, ::copysign, ::sinh, ::cosh, ::asinh, ::acosh, ::atanh, ::erfc;
using ::signbit, ::rint, ::nearbyint, ::lround, ::llround, ::lrint, ::ldexp, ::frexp, ::modf, ::lgamma, ::tgamma;
using ::sqrtf, ::expf, ::fabsf, ::powf, ::logf, ::sinf, ::cosf, ::tanhf, ::floorf, ::ceilf, ::roundf, ::fmaxf, ::fminf;
using ::size_t, ::ptrdiff_t, ::intptr_t, ::printf, ::memcpy, ::memset;

// The last form is for mixed types, as int64_t is not `long` here. Its first parameter keeps min<int> from choosing it.
#define THREADMAP_CHOOSE(name, takes_b)                                                                                \
    template <class T> __device__ constexpr T name(T a, T b) { return takes_b ? b : a; }                               \
    template <class T> __device__ constexpr T name(initializer_list<T> values) {                                       \
        T a = *values.begin();                                                                                         \
        for (T b : values) a = takes_b ? b : a;                                                                        \
        return a;                                                                                                      \
    }                                                                                                                  \
    template <int = 0, class A, class B> __device__ constexpr auto name(A a, B b)->decltype(a + b) {                   \
        return takes_b ? b : a;                                                                                        \
    }
THREADMAP_CHOOSE(min, b < a) THREADMAP_CHOOSE(max, a < b)
template <class T> __device__ constexpr T clamp(T x, T least, T most) { return x < least ? least : most < x ? most : x; }
template <class T> inline __device__ void swap(T& a, T& b) {
    T held = a;
    a = b;
    b = held;
}
} // namespace std

#define register // which C++17 removed
typedef unsigned long long CUtexObject, CUsurfObject;

#ifdef THREADMAP_PROBE
__device__ int threadmap_probe[1];
#endif

#include <threadmap/images.h>
