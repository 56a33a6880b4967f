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

#define CHAR_BIT 8
#define CHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define LONG_MAX 9223372036854775807L
#define LLONG_MAX 9223372036854775807LL
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ULL
#define SIZE_MAX 18446744073709551615UL
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define INT64_MAX LLONG_MAX
#define UINT32_MAX UINT_MAX
#define UINT64_MAX ULLONG_MAX
#define RAND_MAX 2147483647
#define FLT_MAX 3.402823466e+38F
#define FLT_MIN 1.175494351e-38F
#define FLT_EPSILON 1.192092896e-07F
#define DBL_MAX 1.7976931348623158e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-016
#define INFINITY __builtin_huge_valf()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VAL __builtin_huge_val()
#define NAN __builtin_nanf("")
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_SQRTPI 1.12837916709551257390
#define M_E 2.7182818284590452354
#define M_LN2 0.69314718055994530942
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

// <cmath> takes integers and mixed types as doubles.
#define THREADMAP_PROMOTE(name)                                                                                        \
    template <class T, class = decltype(T() % 1)> inline __device__ double name(T x) { return name(double(x)); }
THREADMAP_PROMOTE(sqrt) THREADMAP_PROMOTE(ceil) THREADMAP_PROMOTE(floor) THREADMAP_PROMOTE(round)
THREADMAP_PROMOTE(log) THREADMAP_PROMOTE(log2) THREADMAP_PROMOTE(log10) THREADMAP_PROMOTE(exp)
THREADMAP_PROMOTE(exp2) THREADMAP_PROMOTE(sin) THREADMAP_PROMOTE(cos) THREADMAP_PROMOTE(tan)
THREADMAP_PROMOTE(atan) THREADMAP_PROMOTE(acos) THREADMAP_PROMOTE(fabs) THREADMAP_PROMOTE(tanh)
#define THREADMAP_PROMOTE_BOTH(name)                                                                                   \
    template <class A, class B, class = decltype(double(A()) * double(B()))> inline __device__ double name(A a, B b) { \
        return name(double(a), double(b));                                                                             \
    }
THREADMAP_PROMOTE_BOTH(pow) THREADMAP_PROMOTE_BOTH(fmod) THREADMAP_PROMOTE_BOTH(fmax) THREADMAP_PROMOTE_BOTH(fmin)
THREADMAP_PROMOTE_BOTH(atan2) THREADMAP_PROMOTE_BOTH(copysign)

namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintptr_t;
using ::abs, ::fabs, ::sqrt, ::pow, ::exp, ::exp2, ::log, ::log2, ::log10, ::sin, ::cos, ::tan, ::tanh, ::acos, ::asin;
using ::atan, ::atan2, ::floor, ::ceil, ::round, ::fmod, ::fmax, ::fmin, ::isnan, ::isinf, ::isfinite, ::erf, ::fma;
using ::size_t, ::ptrdiff_t, ::printf, ::memcpy, ::memset, ::min, ::max, ::sqrtf, ::expf, ::fabsf;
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
