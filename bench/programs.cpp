#include "base/resources.hpp"
#include "bench.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

#include <fmt/format.h>

namespace threadmap::bench {
namespace {

constexpr const char* program = R"(#include <cstdio>
#include <cstdlib>
__global__ void scale(float* y, const float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = FACTOR * x[i];
}
int main() {
  const int n = CELLS;
  float *h = (float*)malloc(n * sizeof(float)), *x, *y;
  for (int i = 0; i < n; ++i) h[i] = i;
  cudaMalloc(&x, n * sizeof(float));
  cudaMalloc(&y, n * sizeof(float));
  cudaMemcpy(x, h, n * sizeof(float), cudaMemcpyHostToDevice);
  for (int round = 0; round < ROUNDS; ++round) scale<<<(n + 255) / 256, 256>>>(y, x, n);
  cudaMemcpy(h, y, n * sizeof(float), cudaMemcpyDeviceToHost);
  printf("%g\n", h[n - 1]);
}
)";

constexpr const char* host_loop = R"(#include <cstdio>
#include <ctime>
int main() {
  unsigned state = 1;
  for (int i = 0; i < 300000000; ++i) state = state * 1664525 + 1013904223;
  printf("%f %u", double(clock()) / CLOCKS_PER_SEC, state);
}
)";

std::string program_with(int factor, int cells, int rounds) {
    std::string text = replace_all(program, "FACTOR", std::to_string(factor));
    return replace_all(replace_all(text, "CELLS", std::to_string(cells)), "ROUNDS", std::to_string(rounds));
}

test::Finished succeeding(const std::vector<std::string>& command) {
    test::Finished done = test::run_process(command);
    if (done.status != 0) throw Refusal(done.out + done.err);
    return done;
}

std::string seconds_to_check(const std::string& text) {
    const test::ScratchFolder folder;
    const std::vector<std::string> command{test::built_program("threadmap"), "check", folder.write("p.cu", text)};
    return fmt::format("{:.2f} s", median_of(5, [&] { return seconds_for([&] { succeeding(command); }); }));
}

void measure_a_host_loop(Runner& runner) {
    const test::ScratchFolder folder;
    succeeding({dependency_path("bin/x86_64-conda-linux-gnu-g++"), folder.write("loop.cpp", host_loop), "-o",
                folder.path("loop")});
    Progress progress;
    const double here = median_of(
        3, [&] { return std::stod(runner.prepare({{"loop.cu", host_loop}}, {}, progress).plan->program->output); });
    const double alone = median_of(3, [&] { return std::stod(succeeding({folder.path("loop")}).out); });
    report("A host loop", fmt::format("{:.2f} s, and {:.2f} s by itself", here, alone));
}

} // namespace

void measure_programs() {
    report("A small program, from cold to its verdict", seconds_to_check(program_with(2, 1000, 1)));
    report("The same, and a build at an awkward size", seconds_to_check(program_with(2, 1024, 1)));
    report("4 million threads, launched once", seconds_to_check(program_with(2, 4'000'001, 1)));
    report("The same, launched 1,000 times", seconds_to_check(program_with(2, 4'000'001, 1000)));

    Runner runner;
    int factor = 2;
    const auto edit = [&] {
        Progress progress;
        return seconds_for([&] {
            runner.run({{"p.cu", program_with(++factor, 1000, 1)}}, {.depth = Depth::Map, .guess = true}, progress);
        });
    };
    edit();
    report("From an edit in its kernel to the new map", fmt::format("{:.0f} ms", 1e3 * median_of(9, edit)));
    int cells = 1000;
    const auto resize = [&] {
        const Job job{.source = {"p.cu", program_with(2, 1000, 1)},
                      .launch = {.args = {{"n", std::to_string(++cells)}}}};
        Progress progress;
        return seconds_for(
            [&] { runner.run(job, {.depth = Depth::Map, .guess = true, .expects_other_sizes = true}, progress); });
    };
    resize();
    report("From a change of its size to the new map", fmt::format("{:.0f} ms", 1e3 * median_of(9, resize)));
    measure_a_host_loop(runner);
}

} // namespace threadmap::bench
