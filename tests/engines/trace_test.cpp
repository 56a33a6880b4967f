// Traces against models that are plain loops over sets of offsets.
#include "judge/trace/block_course.hpp"
#include "judge/trace/trace.hpp"
#include "support/runs.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

using Cells = std::set<s64>;
using Named = std::map<std::string, Cells>;

Outcome run(const std::string& code, LaunchSpec launch) {
    return test::run({.source = {"k.cu", code}, .launch = std::move(launch)}, BackendChoice::Cpu, Depth::Map);
}

Named named(const Plan& plan, const CellSets& sets) {
    Named all;
    for (const auto& [array, cells] : sets) all[plan.arrays[array].name] = {cells.begin(), cells.end()};
    return all;
}

Trace trace(const Outcome& outcome, const std::string& cell) {
    Progress progress;
    return trace_of(*outcome.plan, *outcome.record, cell_named(*outcome.plan, cell, "--trace"), 0, progress);
}

Named sources(const Outcome& outcome, const std::string& array, s64 offset) {
    return named(*outcome.plan, trace(outcome, array + "[" + std::to_string(offset) + "]").sources);
}

Cells range(s64 first, s64 count, s64 step = 1) {
    Cells cells;
    for (s64 i = 0; i < count; ++i) cells.insert(first + i * step);
    return cells;
}

constexpr const char* tiled_multiply = R"(__global__ void k(const float* a, const float* b, float* c, int n) {
  __shared__ float ta[8][8], tb[8][8];
  int tx = threadIdx.x, ty = threadIdx.y, col = blockIdx.x * 8 + tx, row = blockIdx.y * 8 + ty;
  float sum = 0;
  for (int t = 0; t < n; t += 8) {
    ta[ty][tx] = a[row * n + t + tx];
    tb[ty][tx] = b[(t + ty) * n + col];
    __syncthreads();
    for (int i = 0; i < 8; ++i) sum += ta[ty][i] * tb[i][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
})";

Outcome multiply(int n) {
    return run(tiled_multiply, {.grid = "n/8,n/8",
                                .block = "8,8",
                                .args = {{"n", std::to_string(n)}},
                                .arrays = {{"a", "n,n"}, {"b", "n,n"}, {"c", "n,n"}}});
}

TEST(Trace, AProductComesFromARowAndAColumnWhoeverStagedThem) {
    const Outcome outcome = multiply(24);
    for (const auto& [row, column] : {std::pair(2, 3), {0, 0}, {23, 9}})
        EXPECT_EQ(sources(outcome, "c", row * 24 + column),
                  (Named{{"a", range(row * 24, 24)}, {"b", range(column, 24, 24)}}));
    EXPECT_EQ(named(*outcome.plan, trace(outcome, "a[9][4]").feeds.value()), (Named{{"c", range(9 * 24, 24)}}));
    EXPECT_EQ(named(*outcome.plan, trace(outcome, "b[9][4]").feeds.value()), (Named{{"c", range(4, 24, 24)}}));
}

TEST(Trace, InALargeRunItSaysWhenItCannotFollowAValueOn) {
    const Outcome outcome = multiply(256);
    EXPECT_EQ(sources(outcome, "c", 200 * 256 + 77), (Named{{"a", range(200 * 256, 256)}, {"b", range(77, 256, 256)}}));
    EXPECT_FALSE(trace(outcome, "b[0][0]").feeds);
}

TEST(Trace, AStencilWithAHalo) {
    const Outcome outcome =
        run(R"(__global__ void k(const float* in, float* out, int n) {
  __shared__ float tile[6][6];
  int left = blockIdx.x * 4 - 1, top = blockIdx.y * 4 - 1;
  for (int i = threadIdx.y * 4 + threadIdx.x; i < 36; i += 16) {
    int x = left + i % 6, y = top + i / 6;
    tile[i / 6][i % 6] = x >= 0 && x < n && y >= 0 && y < n ? in[y * n + x] : 0;
  }
  __syncthreads();
  int x = threadIdx.x + 1, y = threadIdx.y + 1;
  out[(top + y) * n + left + x] = tile[y][x - 1] + tile[y][x + 1] + tile[y - 1][x] + tile[y + 1][x];
})",
            {.grid = "2,2", .block = "4,4", .args = {{"n", "8"}}, .arrays = {{"in", "n,n"}, {"out", "n,n"}}});
    for (s64 y = 0; y < 8; ++y)
        for (s64 x = 0; x < 8; ++x) {
            Cells model;
            for (const auto& [dx, dy] : {std::pair(-1, 0), {1, 0}, {0, -1}, {0, 1}})
                if (x + dx >= 0 && x + dx < 8 && y + dy >= 0 && y + dy < 8) model.insert((y + dy) * 8 + x + dx);
            EXPECT_EQ(sources(outcome, "out", y * 8 + x), (Named{{"in", model}})) << x << "," << y;
        }
}

TEST(Trace, ATransposeThroughATile) {
    const Outcome outcome = run(R"(__global__ void k(const double* in, double* out) {
  __shared__ double tile[4][5];
  tile[threadIdx.y][threadIdx.x] = in[(blockIdx.y * 4 + threadIdx.y) * 12 + blockIdx.x * 4 + threadIdx.x];
  __syncthreads();
  out[(blockIdx.x * 4 + threadIdx.y) * 8 + blockIdx.y * 4 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
})",
                                {.grid = "3,2", .block = "4,4", .arrays = {{"in", "8,12"}, {"out", "12,8"}}});
    for (s64 cell = 0; cell < 96; ++cell)
        EXPECT_EQ(sources(outcome, "out", cell), (Named{{"in", {cell % 8 * 12 + cell / 8}}}));
}

TEST(Trace, AScanThroughShufflesAndSharedMemory) {
    const Outcome outcome = run(R"(__global__ void k(int* data) {
  __shared__ int totals[2];
  int t = threadIdx.x, v = data[t];
  for (int d = 1; d < 32; d *= 2) {
    int left = __shfl_up_sync(~0u, v, d);
    if (t % 32 >= d) v += left;
  }
  if (t % 32 == 31) totals[t / 32] = v;
  __syncthreads();
  data[t] = t < 32 ? v : v + totals[0];
})",
                                {.grid = "1", .block = "64", .arrays = {{"data", "64"}}});
    for (s64 cell = 0; cell < 64; ++cell)
        EXPECT_EQ(sources(outcome, "data", cell), (Named{{"data", range(0, cell + 1)}}));
}

TEST(Trace, AReductionInTwoLaunches) {
    const Outcome outcome = run(R"(__global__ void sum(const int* in, int* out) {
  __shared__ int part[8];
  int t = threadIdx.x;
  part[t] = in[blockIdx.x * 8 + t];
  for (int half = 4; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) part[t] += part[t + half];
  }
  if (t == 0) out[blockIdx.x] = part[0];
}
int main() {
  int *in, *partial, *total;
  cudaMalloc(&in, 128 * 4); cudaMalloc(&partial, 16 * 4); cudaMalloc(&total, 2 * 4);
  cudaMemset(in, 1, 128 * 4);
  sum<<<16, 8>>>(in, partial);
  sum<<<2, 8>>>(partial, total);
})",
                                {});
    const Plan& plan = *outcome.plan;
    const auto name_of = [&](u32 launch, int parameter) {
        return plan.arrays[plan.array_at(load_bits(Scalar::U64, plan.launches[launch].arguments[parameter].data()))]
            .name;
    };
    const std::string in = name_of(0, 0), partial = name_of(0, 1), total = name_of(1, 1);
    for (s64 cell = 0; cell < 2; ++cell) EXPECT_EQ(sources(outcome, total, cell), (Named{{in, range(64 * cell, 64)}}));
    EXPECT_EQ(named(plan, trace(outcome, in + "[70]").feeds.value()), (Named{{partial, {8}}, {total, {1}}}));
}

TEST(Trace, ManyLaunchesWidenItACellAtATime) {
    const Outcome outcome = run(R"(__global__ void k(float* v, int t) {
  int i = blockIdx.x * 2 + threadIdx.x;
  v[(t + 1) * 32 + i] = v[t * 32 + max(i - 1, 0)] + v[t * 32 + min(i + 1, 31)];
})",
                                {.grid = "16", .block = "2", .args = {{"t", "0..8"}}, .arrays = {{"v", "10,32"}}});
    EXPECT_EQ(sources(outcome, "v", 9 * 32 + 16), (Named{{"v", range(7, 10, 2)}}));
}

TEST(Trace, AnIndexThatAnEarlierLaunchMadeIsUsedAndIsNoSource) {
    const Outcome outcome = run(R"(__global__ void k(int* order, const int* in, int* out, int pass) {
  int i = blockIdx.x * 4 + threadIdx.x;
  if (pass == 0) order[15 - i] = (i * 5) % 16;
  else if (order[i] >= 0) out[i] = in[order[i]];
})",
                                {.grid = "4",
                                 .block = "4",
                                 .args = {{"pass", "0..1"}},
                                 .arrays = {{"order", "16"}, {"in", "16"}, {"out", "16"}}});
    for (s64 cell = 0; cell < 16; ++cell)
        EXPECT_EQ(sources(outcome, "out", cell), (Named{{"in", {(15 - cell) * 5 % 16}}}));
}

struct Way {
    const char* name;
    const char* body; ///< of a kernel of 32 threads, with `t` for threadIdx.x
    Cells of_cell_1;
};

class Ways : public testing::TestWithParam<Way> {};

TEST_P(Ways, AValueIsFollowed) {
    const std::string code = std::string(R"(#include <cstring>
__device__ int down(const int* in, int i) { return i < 0 ? 0 : in[2 * i] + down(in, i - 1); }
struct Pair { int first, second; };
__device__ Pair swapped(Pair p) { return {p.second, p.first}; }
__global__ void k(const int* in, int* out) { int t = threadIdx.x; )") +
                             GetParam().body + " }";
    for (const bool optimized : {false, true}) {
        const Outcome outcome = test::run({.source = {"k.cu", code},
                                           .compiler = {.optimized = optimized},
                                           .launch = {.grid = "1",
                                                      .block = "32",
                                                      .arrays = {{"in", "128"}, {"out", "128"}},
                                                      .fills = {{"in", "iota"}}}},
                                          BackendChoice::Cpu, Depth::Map);
        EXPECT_EQ(sources(outcome, "out", 1)["in"], GetParam().of_cell_1) << (optimized ? "optimised" : "as written");
    }
}

INSTANTIATE_TEST_SUITE_P(
    Trace, Ways,
    testing::Values(
        Way{"PastAGuard", "if (in[t + 32] > 0) out[t] = in[t];", {1}},
        Way{"PastAnOverwrittenValue", "int v = in[t + 32]; out[t + 32] = v; v = in[t]; out[t] = v;", {1}},
        Way{"ThroughAChoice", "int a = in[t], b = in[t + 32], c = in[t + 64]; out[t] = c > 0 ? a : b;", {1}},
        Way{"ThroughAComparison", "out[t] = in[t] > in[t + 32];", {1, 33}},
        Way{"ThroughALocalArray",
            "int own[4]; for (int i = 0; i < 4; ++i) own[i] = in[4 * t + i]; out[t] = own[in[2]];",
            {6}},
        Way{"ThroughRecursion", "out[t] = down(in, t + 1);", {0, 2, 4}},
        Way{"ThroughAStruct", "out[t] = swapped({in[t], in[t + 32]}).first;", {33}},
        Way{"ThroughAVector", "((int4*)out)[t] = ((const int4*)in)[31 - t];", {125}},
        Way{"ThroughAWideCopy", "((long long*)out)[t] = ((const long long*)in)[t + 1];", {3}},
        Way{"ThroughBytes", "for (int i = 0; i < 4; ++i) ((char*)(out + t))[i] = ((const char*)(in + t + 8))[i];", {9}},
        Way{"ThroughAButterfly", "int v = in[t]; v += __shfl_xor_sync(~0u, v, 4); out[t] = v;", {1, 5}},
        Way{"ThroughABallot", "out[t] = __ballot_sync(~0u, in[t] > 3);", range(0, 32)},
        Way{"ThroughABarriersCount", "out[t] = __syncthreads_count(in[t] > 3);", range(0, 32)},
        Way{"ThroughAtomics", "atomicAdd(&out[t % 16], in[t]);", {1, 17}},
        Way{"ThroughAnExchange", "out[t + 32] = in[t]; out[t] = atomicExch(&out[t + 32], in[t + 64]);", {1}}),
    [](const auto& way) { return way.param.name; });

TEST(Trace, BytesThatAreCopiedAsAWordStayApart) {
    const Outcome outcome = run("__global__ void k(const unsigned char* in, unsigned char* out) { "
                                "((int*)out)[threadIdx.x] = ((const int*)in)[1 - threadIdx.x]; }",
                                {.grid = "1", .block = "2", .arrays = {{"in", "8"}, {"out", "8"}}});
    for (s64 cell = 0; cell < 8; ++cell) EXPECT_EQ(sources(outcome, "out", cell), (Named{{"in", {(cell + 4) % 8}}}));
}

TEST(Trace, ASharedCellThatNothingHasWrittenIsNamed) {
    const Outcome outcome = run("__global__ void k(int* y) { __shared__ int s[2]; s[0] = y[1]; y[0] = s[0] + s[1]; }",
                                {.grid = "1", .block = "1", .arrays = {{"y", "2"}}});
    EXPECT_EQ(trace_text(*outcome.plan, trace(outcome, "y[0]")),
              "y[0] was computed from y[1]. It used s[1] before anything was written there.");
}

TEST(Course, WarpsGoAbreastAndEachPathHasItsOwnLanes) {
    const Outcome outcome = run(R"(__global__ void k(int* y) {
  int t = threadIdx.x;
  int twice = 2 * t;
  if (t < 40)
    y[t] = twice;
  else
    y[t] = 0;
  __syncthreads();
  y[t + 64] = 1;
})",
                                {.grid = "1", .block = "64", .arrays = {{"y", "128"}}});
    Progress progress;
    const BlockCourse course = course_of(*outcome.plan, *outcome.record, 45, progress);
    std::map<int, std::size_t> touches;
    std::map<int, cpu::LaneMask> lanes;
    for (const LineStep& step : course.steps)
        EXPECT_TRUE(touches.emplace(step.line, step.touches.size()).second) << step.line;
    for (const LineVisit& visit : course.warps[1]) lanes[visit.line] = visit.lanes;
    EXPECT_EQ(touches, (std::map<int, std::size_t>{{2, 0}, {3, 0}, {4, 0}, {5, 40}, {7, 24}, {8, 0}, {9, 64}}));
    EXPECT_EQ(std::pair(lanes[5], lanes[7]), std::pair(0xFFU, ~0xFFU));
    EXPECT_EQ(course.divergent_warp(), 1U);
    EXPECT_EQ(course.barrier_lines, std::vector{8});
    EXPECT_EQ(*find_setting(course.steps[1].variables.value(), "twice"), "90");
    EXPECT_FALSE(std::ranges::find(course.steps, 5, &LineStep::line)->variables);
}

} // namespace
} // namespace threadmap
