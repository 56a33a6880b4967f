// Stands in for the header of NVIDIA's samples, without its image files.
#pragma once

#include <assert.h>
#include <helper_string.h>
#include <helper_timer.h>
#include <math.h>

// `threshold` is the share of the elements that may differ by more than `epsilon`.
template <class T, class Bound> bool compareData(const T* expected, const T* found, unsigned count, Bound epsilon, float threshold) {
    unsigned wrong = 0;
    for (unsigned i = 0; i < count; ++i) wrong += !(fabs(double(expected[i]) - double(found[i])) <= epsilon);
    return wrong == 0 || wrong < count * threshold;
}

inline bool sdkCompareL2fe(const float* expected, const float* found, unsigned count, float epsilon) {
    double error = 0, size = 0;
    for (unsigned i = 0; i < count; ++i) {
        error += pow(double(expected[i]) - found[i], 2);
        size += pow(double(expected[i]), 2);
    }
    return sqrt(error) < epsilon * sqrt(size);
}
