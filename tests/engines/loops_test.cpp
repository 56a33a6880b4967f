// An endless loop is told from a long one by what decides its end.
#include "support/runs.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace threadmap {
namespace {

/// The message of the finding `no_progress`, or nothing. `n` is far past the point where loops begin to be watched.
std::string stop_of(const std::string& body, const std::string& grid = "1", const std::string& block = "64",
                    const RunLimits& limits = {}) {
    const Job job{.source = {"k.cu", fmt::format(R"(
__device__ int lock, arrived;
__device__ int next(int i, int n) {{ if (i < n) return i + 1; return i; }}
__device__ void leave_at(int i, int n) {{ if (i == n) asm("exit;"); }}
__device__ void idle(int* y) {{ for (int i = 0; i < 3; ++i) *y = i; }}
__global__ void k(int* y, int n) {{
  __shared__ int tile[256];
  const int t = threadIdx.x;
  int i = 0;
  tile[t] = 0;
  {}
}})",
                                                 body)},
                  .launch = {.grid = grid, .block = block, .args = {{"n", "40000"}}, .arrays = {{"y", "256"}}}};
    Progress progress;
    const Outcome outcome =
        test::runner().run(job, {.backend = BackendChoice::Cpu, .depth = Depth::Map, .limits = limits}, progress);
    const auto found = std::ranges::find(outcome.analysis.findings, FindingKind::NoProgress, &Finding::kind);
    EXPECT_EQ(outcome.record->ended_early, found != outcome.analysis.findings.end());
    return found == outcome.analysis.findings.end() ? "" : found->message;
}

TEST(Loops, WhoseConditionsRepeatAreEndless) {
    for (const char* body : {
             "while (i < n) y[t] += 1;",
             "for (unsigned j = 10; j >= 0; --j) y[t] = j;",
             "for (int s = 32; s >= 0; s >>= 1) { if (t < s) tile[t] += tile[t + s]; __syncthreads(); }",
             "for (; i < n; i += blockIdx.x) if (y[t] > 0) y[t] = 0; else y[t] = 1;",
             "for (unsigned char c = 0; c < n; ++c) y[t] = c;",
             "for (size_t j = 10; 0 <= j; --j) y[t] = j;",
             "for (short j = 0; j < n; ++j) y[t] = j;",
             "while (i < 4) for (int j = 0; j < 100; ++j) y[t] += j;",
             "for (; i < 4; ++i) for (int j = 0; j < 8; ++i) y[t] += j;",
             "for (; i < n; i = next(i, 100)) y[t] += 1;",
             "while (i < n) idle(&y[t]);",
             "for (float x = 16777000; x < 1e9f; ++x) y[t] = 1;",
             "for (; i < n; i += t != 45) y[t] = i;",
         })
        EXPECT_TRUE(stop_of(body).contains("can never leave this loop")) << body;
    EXPECT_TRUE(stop_of("for (; i < n; i += t != 45) y[t] = i;").contains("Thread 45 "));
}

TEST(Loops, WhoseEndIsHiddenAreNotTakenForEndless) {
    for (const char* body : {
             "bool done = false; while (!done) if (++i == n) done = true;",
             "for (bool done = false; !done;) { if (++i < n) continue; done = true; }",
             "for (int a = 0; a == 0;) switch (++i / n) { case 0: y[t] = 1; break; default: a = 1; }",
             "for (int a = 0; a == 0; ++i) for (int j = n; j < i; ++j) a = 1;",
             "for (int a = 0; a == 0; ++i) { int j = 0; do { a = j; } while (j++ < i / n); }",
             "for (int j = n; j >= 0; --j) y[t] = j;",
             "for (unsigned j = n; j > 0; --j) y[t] = j;",
             "for (short j = 0; i < 4; ++j) i += j == -1;",
             "while (y[t] < n) ++y[t];",
             "while (tile[t] < n) ++tile[t];",
             "int own[2] = {}; while (own[t % 2] < n) ++own[t % 2];",
             "while (i < n) i = next(i, n);",
             "for (;;) leave_at(++i, n);",
             "for (;;) for (int j = 0; j < 2; ++j) if (++i == n) return;",
             "while (__shfl_sync(~0u, i, 31) < n) i += t % 32 == 31;",
             "while (__syncthreads_and(i < n)) i += t == 63;",
             "while (atomicAdd(&y[t], 1) < n) {}",
             "for (long long start = clock64(); clock64() - start < 400000000;) {}",
             "for (; i < n; ++i) for (int j = 0; j < 2; ++j) y[t] = j;",
             "for (; i < n; ++i) { idle(&y[t]); idle(&y[t]); }",
             "for (; i < n; ++i) for (int j = 0; j < (t + i) % 3; ++j) y[t] = j;",
             "for (long long big = 0; big >> 32 < 1; big += 100000) y[t] = 1;",
         })
        EXPECT_EQ(stop_of(body), "") << body;
}

TEST(Loops, ThatCountToAnEndOutlastTheDefaultBudgetOnly) {
    // A barrier counts as 16 iterations, which keeps these short.
    const std::string counted = "for (; i < 30 * n; ++i) __syncthreads();";
    EXPECT_EQ(stop_of(counted, "1", "1"), "");
    EXPECT_EQ(stop_of("for (; i < n; ++i) for (int j = 30; j > 0; --j) __syncthreads();", "1", "1"), "");
    EXPECT_TRUE(stop_of(counted, "1", "1", {.loop_budget = 1 << 20}).contains("raise --loop-budget"));
    EXPECT_TRUE(stop_of("for (; i < n; --i) __syncthreads();", "1", "1").contains("after the budget of iterations"));
    EXPECT_TRUE(stop_of("for (; i < 2000000000; ++i) __syncthreads();", "1", "1").contains("needs about"));
}

TEST(Loops, ThatAllWaitAreFoundOnAnyNumberOfCores) {
    for (const char* body : {
             "while (*(volatile int*)y == 0) {}",
             "while (atomicCAS(&lock, 0, 1) != 0) {}",
             "if (t == 0) { atomicAdd(&arrived, 1); while (atomicAdd(&arrived, 0) <= gridDim.x) {} } __syncthreads();",
         })
        for (const u64 on_one_core : {0, 1 << 20})
            EXPECT_TRUE(stop_of(body, "40", "64", {.threads_on_one_core = on_one_core})
                            .contains("no running thread will ever write"))
                << body;
}

TEST(Loops, ALockThatIsNeverGivenBackIsFoundOnTheGpu) {
    SKIP_WITHOUT_GPU();
    const auto errors_with = [](const std::string& release, const std::string& grid) {
        return test::errors_of(test::run(
            {.source = {"k.cu", "__device__ int lock; __global__ void k(int* y) { if (threadIdx.x % 32 != 0) return; "
                                "while (atomicCAS(&lock, 0, 1) != 0) {} __threadfence(); *y += 1; " +
                                    release + " }"},
             .launch = {.grid = grid, .block = "256", .arrays = {{"y", "1"}}}},
            BackendChoice::Cuda, Depth::Map));
    };
    for (const char* const grid : {"2", "400", "4096"})
        EXPECT_TRUE(errors_with("", grid).contains("no_progress")) << grid;
    EXPECT_FALSE(errors_with("__threadfence(); atomicExch(&lock, 0);", "64").contains("no_progress"));
}

TEST(Loops, ThatWaitForASlowWriterEnd) {
    for (const char* body : {
             "if (blockIdx.x == 39 && t == 0) { while (++i < 9 * n) y[1] = i; atomicExch(&lock, 1); }"
             "if (t == 1) while (*(volatile int*)&lock == 0) {}",
             "if (blockIdx.x == 39 && t == 0) { while (*(volatile int*)&lock == 0 && ++i < n) {} atomicExch(&lock, 1); "
             "}"
             "if (t == 1) while (*(volatile int*)&lock == 0) {}",
             "if (t == 0) { while (*(volatile int*)&arrived != 39 - blockIdx.x) {} atomicAdd(&arrived, 1); }",
         })
        for (const u64 on_one_core : {0, 1 << 20})
            EXPECT_EQ(stop_of(body, "40", "64", {.threads_on_one_core = on_one_core}), "") << body;
}

} // namespace
} // namespace threadmap
