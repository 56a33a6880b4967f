// What the parts of the benchmark share. docs/performance.md has the method and the figures.
#pragma once

#include "judge/pipeline/runner.hpp"

#include <functional>

namespace threadmap::bench {

/// "write", "transposed", "one-cell" and "sparse" fill an n x n x n array; "multiply" takes n x n matrices.
Job job_named(const std::string& name, s64 n);
/// Each with what it is.
std::vector<std::pair<std::string, Job>> endless_kernels();

double seconds_for(const std::function<void()>& work);
double median_of(int times, const std::function<double()>& measure);
void report(const std::string& what, const std::string& figure);

void measure_cpu();
void measure_programs();
void measure_teaching();
/// Of the programs whose names hold `only`.
void measure_slips(const std::string& only);
void measure_gpu();
void measure_drawing();

} // namespace threadmap::bench
