// The complex types that cuBLAS's and cuFFT's headers bring along.
#pragma once

#include <cuComplex.h>

typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;
typedef float cufftReal;
