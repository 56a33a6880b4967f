// What the GPU engine does for a large launch: slices, another order of blocks, hot cells, and counting costs.
#include "judge/analysis/cost.hpp"
#include "run/gpu/slices.hpp"
#include "support/runs.hpp"

#include <gtest/gtest.h>

#include <random>

namespace threadmap {
namespace {

TEST(Slices, CoverTheGridOnceAndInOrder) {
    for (u32 seed = 0; seed < 500; ++seed) {
        std::mt19937 random(seed);
        const Dim3 grid{1 + random() % 70, 1 + random() % 20, 1 + random() % 20};
        u64 next = 0;
        for (gpu::Slicer slicer(grid, 1 + random() % 100); !slicer.is_done();
             slicer.last_took(static_cast<double>(random() % 100) / 1000)) {
            const auto [origin, size] = slicer.next();
            ASSERT_GT(size.volume(), 0U);
            for (u64 i = 0; i < size.volume(); ++i) {
                const Dim3 at = size.unflatten(i);
                ASSERT_EQ((Dim3{origin.x + at.x, origin.y + at.y, origin.z + at.z}), grid.unflatten(next++));
            }
        }
        EXPECT_EQ(next, grid.volume());
    }
}

TEST(Slices, GrowWhileTheyAreQuickAndShrinkAgain) {
    gpu::Slicer slicer({1'000'000}, 100);
    const auto size_after = [&](double seconds) { return slicer.last_took(seconds), slicer.next().size.x; };
    EXPECT_EQ(slicer.next().size.x, 100U);
    const u64 grown = size_after(1e-4);
    EXPECT_GT(grown, 1000U);
    EXPECT_LT(size_after(0.1), grown / 2);
    EXPECT_EQ(size_after(100), 100U);
}

TEST(Slices, KeepAGridWholeIfTheGpuHoldsIt) {
    for (const Dim3 grid : {Dim3{60}, Dim3{6, 10}, Dim3{3, 4, 5}, Dim3{1, 1, 60}})
        EXPECT_EQ(gpu::Slicer(grid, 60).next().size, grid);
}

Job launch(const std::string& body, const std::string& grid, const std::string& launches = "0") {
    return {.source = {"k.cu", "__global__ void k(int* out, const int* in, int n, int launch) {\n"
                               "  __shared__ __align__(16) int tile[2048];\n"
                               "  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;\n"
                               "  const int t = threadIdx.x, i = block * blockDim.x + t;\n" +
                                   body + "\n}"},
            .launch = {.grid = grid,
                       .block = "64",
                       .args = {{"n", "3"}, {"launch", launches}},
                       .arrays = {{"out", "64*" + replace_all(grid, ",", "*")}, {"in", "4096"}}}};
}

TEST(LargeLaunches, OnTheGpuLeaveTheRecordThatTheCpuDoes) {
    SKIP_WITHOUT_GPU();
    for (const char* const grid : {"40000", "56,720", "5,96,88", "13,31,101"})
        for (const char* const body :
             {"out[i] = gridDim.x + 3 * gridDim.y + 5 * gridDim.z;", "for (int j = 0; j < n; ++j) out[i] += in[j];",
              "atomicAdd(&out[block % 3], 1);", "if (t % 32 > 20) out[7] = 1; else out[i / 8 * 8] = 1;"}) {
            const Job job = launch(body, grid, "0..1");
            EXPECT_EQ(test::difference_between(test::run(job, BackendChoice::Cpu, Depth::Map),
                                               test::run(job, BackendChoice::Cuda, Depth::Map)),
                      "")
                << body << " on " << grid;
        }
}

TEST(LargeLaunches, OnTheGpuCostWhatTheCpuCounts) {
    SKIP_WITHOUT_GPU();
    Progress progress;
    for (const char* const body :
         {"if (t > 40) return; tile[t] = t; __syncthreads(); out[i] = tile[t / 2];",
          "out[i] = __shfl_down_sync(~0U, in[t] > 0 ? in[t + n] : t % n == 0 ? in[9] : 0, 1);",
          "if (i % 5 < 3) out[i] = in[t * 33];", "for (int j = 0; j < t % n + n; ++j) out[i] += in[j * t % 4096];",
          "tile[t * 32] = t; __syncthreads(); out[i] = tile[t / 2 * 32] + tile[0];",
          "((int4*)tile)[t] = {t, n, 2, 3}; __syncthreads(); const int4 v = ((int4*)tile)[t / 2];\n"
          "out[i] = v.x + v.y + v.z + v.w + ((long long*)tile)[t * 2] / 3;",
          "tile[t] = in[t]; for (int s = 32; s > 0; s /= 2) { __syncthreads(); if (t < s) tile[t] += tile[t + s]; }\n"
          "if (t == 0) atomicAdd(out, tile[0]);"}) {
        Job job = launch(body, "56,720");
        job.compiler.optimized = true;
        const Plan plan = *test::runner().prepare(job, {}, progress).plan;
        EXPECT_EQ(test::text_of(test::runner().gpu().count_costs(plan, {}, progress)),
                  test::text_of(count_costs_on_the_cpu(plan, {}, progress)))
            << body;
    }
}

TEST(LargeLaunches, OnTheGpuAreStoppedBeforeAWatchdogWouldEndThem) {
    SKIP_WITHOUT_GPU();
    Progress progress;
    const Job job = launch("for (int j = 0; j < 20000 * n; ++j) out[i] += in[j % 9];", "1");
    const auto run = [&](BackendChoice backend, double seconds) {
        return test::runner().run(
            job, {.backend = backend, .depth = Depth::Map, .limits = {.seconds_on_a_gpu = seconds}}, progress);
    };
    EXPECT_THROW(run(BackendChoice::Cuda, 0), Refusal);
    const Outcome moved = run(BackendChoice::Auto, 0);
    EXPECT_TRUE(moved.engine.contains("watchdog")) << moved.engine;
    EXPECT_EQ(test::difference_between(moved, run(BackendChoice::Cuda, 1000)), "");
}

TEST(LargeLaunches, OnTheGpuLetALoopCountPastTheBudget) {
    SKIP_WITHOUT_GPU();
    const Outcome outcome =
        test::run(launch("int sum = 0; for (int j = 0; j < 6000000 * n; ++j) ++sum; out[i] = sum;", "1"),
                  BackendChoice::Cuda, Depth::Map);
    EXPECT_FALSE(outcome.analysis.has_errors()) << outcome.analysis.verdict;
}

} // namespace
} // namespace threadmap
