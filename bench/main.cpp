#include "bench.hpp"
#include "code/compile/compiler.hpp"
#include "code/syntax/syntax.hpp"
#include "draw/render/headless_gl.hpp"
#include "support/plain_run.hpp"

#include <fmt/format.h>

#include <chrono>

namespace threadmap::bench {
namespace {

constexpr const char* volume_kernel = R"(__global__ void fill(float* out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < n && y < n && z < n) STATEMENT;
}
)";

constexpr const char* multiply_kernel = R"(__global__ void multiply(float* c, const float* a, const float* b, int n) {
  __shared__ float tile_a[32][32], tile_b[32][32];
  int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 32 + tx, y = blockIdx.y * 32 + ty;
  float sum = 0;
  for (int k0 = 0; k0 < n; k0 += 32) {
    tile_a[ty][tx] = a[y * n + k0 + tx];
    tile_b[ty][tx] = b[(k0 + ty) * n + x];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += tile_a[ty][k] * tile_b[k][tx];
    __syncthreads();
  }
  c[y * n + x] = sum;
}
)";

constexpr const char* tensor_kernel = R"(#include <mma.h>
using namespace nvcuda::wmma;
__global__ void product(const half* a, const half* b, float* c, int n) {
  int row = blockIdx.y * 32 + threadIdx.y / 2 * 16, column = blockIdx.x * 32 + threadIdx.y % 2 * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> fa;
  fragment<matrix_b, 16, 16, 16, half, row_major> fb;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(fa, a + row * n + k, n);
    load_matrix_sync(fb, b + k * n + column, n);
    mma_sync(sum, fa, fb, sum);
  }
  store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
}
)";

/// For compute-sanitizer to wrap: prints the milliseconds that the launch takes.
void time_plain_launch(const std::string& name, s64 n) {
    Runner runner;
    Progress progress;
    Job job = job_named(name, n);
    job.compiler.optimized = true;
    const Outcome outcome = runner.prepare(job, {}, progress);
    fmt::println("{}", median_of(name == "multiply" ? 1 : 5,
                                 [&] { return test::run_plain(*outcome.plan, false).milliseconds; }));
}

} // namespace

Job job_named(const std::string& name, s64 n) {
    const std::vector<Setting> args{{"n", std::to_string(n)}};
    if (name == "multiply")
        return {.source = {"multiply.cu", multiply_kernel},
                .launch = {.grid = "n/32,n/32",
                           .block = "32,32",
                           .args = args,
                           .arrays = {{"c", "n,n"}, {"a", "n,n"}, {"b", "n,n"}}}};
    if (name == "tensor")
        return {.source = {"tensor.cu", tensor_kernel},
                .launch = {.grid = "n/32,n/32",
                           .block = "32,4",
                           .args = args,
                           .arrays = {{"c", "n,n"}, {"a", "n,n"}, {"b", "n,n"}}}};
    const std::vector<Setting> statements{
        {"write", "out[(z * n + y) * n + x] = 1"},
        {"transposed", "out[(x * n + y) * n + z] = 1"},
        {"one-cell", "out[0] = 1"},
        {"sparse", "if (x % 61 + y % 61 + z % 61 == 0) out[(z * n + y) * n + x] = 1"}};
    return {.source = {"fill.cu", replace_all(volume_kernel, "STATEMENT", *find_setting(statements, name))},
            .launch = {.grid = "ceil_div(n,32),ceil_div(n,4),ceil_div(n,2)",
                       .block = "32,4,2",
                       .args = args,
                       .arrays = {{"out", "n,n,n"}}}};
}

std::vector<std::pair<std::string, Job>> endless_kernels() {
    const std::vector<Setting> bodies{
        {"a reduction whose stride stays 0",
         "for (int s = 128; s >= 0; s >>= 1) { if (t < s) tile[t] += tile[t + s]; __syncthreads(); }"},
        {"a lock that is never given back", "while (atomicCAS(y, 0, 1) != 0) {}"},
        {"a counter that steps over its bound", "for (int i = 0; i != 7; i += 2) tile[t] += i;"}};
    std::vector<std::pair<std::string, Job>> jobs;
    for (const auto& [name, body] : bodies) {
        const Job job{.source = {"k.cu", "__global__ void k(int* y) { __shared__ int tile[256]; int t = threadIdx.x; "
                                         "tile[t] = t; __syncthreads(); " +
                                             body + " y[t] = tile[t]; }"},
                      .launch = {.grid = "4096", .block = "256", .arrays = {{"y", "256"}}}};
        jobs.emplace_back(name, job);
    }
    return jobs;
}

double seconds_for(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median_of(int times, const std::function<double()>& measure) {
    std::vector<double> figures(times);
    std::ranges::generate(figures, measure);
    std::ranges::sort(figures);
    return figures[figures.size() / 2];
}

void report(const std::string& what, const std::string& figure) {
    fmt::println("{:<50}{}", what, figure);
    std::fflush(stdout);
}

} // namespace threadmap::bench

int main(int argc, char** argv) {
    using namespace threadmap;
    serve_compiler_if_asked(argc, argv);
    serve_parser_if_asked(argc, argv);
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 3 && words[0] == "plain") return bench::time_plain_launch(words[1], std::stoll(words[2])), 0;
    // It takes a quarter of an hour, so it runs only when it is asked for.
    if (!words.empty() && words[0] == "slips") return bench::measure_slips(words.size() > 1 ? words[1] : ""), 0;
    try {
        // The drivers are tried in copies of this process, and a copy cannot use a GPU that CUDA has opened here.
        render::headless_choice();
    } catch (const Refusal& refusal) {
        bench::report("OpenGL", "none: " + refusal.diagnostics().front().message);
    }
    for (const auto& [part, measure] : {std::pair{"cpu", bench::measure_cpu},
                                        {"programs", bench::measure_programs},
                                        {"teaching", bench::measure_teaching},
                                        {"gpu", bench::measure_gpu},
                                        {"drawing", bench::measure_drawing}}) {
        try {
            if (words.empty() || std::ranges::contains(words, part)) measure();
        } catch (const Refusal& refusal) {
            bench::report(part, "not measured: " + refusal.diagnostics().front().message);
        }
    }
}
