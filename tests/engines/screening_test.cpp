// A screening must never clear what the replay of every block finds fault with, and should clear the usual kernels.
#include "judge/analysis/screening.hpp"
#include "support/runs.hpp"

#include <gtest/gtest.h>

#include <random>

namespace threadmap {
namespace {

/// A kernel that is told what to do by its arguments, so that one compile serves every seed. A step is four digits.
const std::string obedient = R"(
__device__ void step(int code, int* tile, int* data) {
  const int t = threadIdx.x, i = blockIdx.x * 64 + t, what = code % 10, where = code / 10 % 10, who = code / 100 % 10;
  const bool takes_part = who == 0 ? t == 5 : who == 1 ? t < 32 : who == 2 ? t % 2 == 0 : who == 3 ? i == 70 : true;
  const int place = where == 0 ? t ^ 1 : where == 1 ? 63 - t : where == 2 ? 5 : where == 3 ? t + 4 : t;
  int* const cell = what < 3 ? &tile[place] : &data[where == 2 ? 5 : blockIdx.x * 64 + place];
  if (takes_part && what % 3 == 0) *cell = t;
  if (takes_part && what % 3 == 1) tile[68 + t] = *cell;
  if (takes_part && what % 3 == 2) atomicAdd(cell, 1);
  if (code / 1000 == 1) __syncthreads();
  if (code / 1000 == 2) __syncwarp();
  if (code / 1000 == 3) __syncwarp(t % 32 < 16 ? 0xffff : 0xffff0000);
  if (code / 1000 == 4 && t < 32) __syncthreads();
}
__global__ void obey(int* data, int a, int b, int c, int launch) {
  __shared__ int tile[132];
  tile[threadIdx.x] = 0;
  __syncthreads();
  step(launch == 0 ? a : c, tile, data);
  step(b, tile, data);
  step(launch == 0 ? c : a, tile, data);
})";

Screening on_the_cpu(const Outcome& outcome) {
    Progress progress;
    return screen_on_the_cpu(*outcome.plan, *outcome.record, {.threads_on_one_core = 0}, progress);
}

Screening on_the_gpu(const Outcome& outcome) {
    Progress progress;
    return test::runner().gpu().screen(*outcome.plan, std::vector(outcome.plan->arrays.size(), true), {}, progress);
}

void expect_to_clear_nothing_that_a_whole_replay_faults(Screening (*screening_of)(const Outcome&)) {
    int cleared = 0;
    int faulted = 0;
    for (u32 seed = 0; seed < 4000; ++seed) {
        std::mt19937 random(seed);
        const u32 space = random() % 2 * 3;
        Job job{.source = {"obey.cu", obedient},
                .launch = {.grid = "3",
                           .block = "64",
                           .args = {{"launch", seed % 3 == 0 ? "0..1" : "0"}},
                           .arrays = {{"data", "196"}}},
                .allow = {"gap", "no_effect"}};
        for (const char* const name : {"a", "b", "c"}) {
            const u32 what = space + random() % 3, where = random() % 7, who = random() % 6, then = random() % 6;
            job.launch.args.push_back({name, std::to_string(what + 10 * where + 100 * who + 1000 * then)});
        }
        const Outcome whole = test::run(job, BackendChoice::Cpu, Depth::Errors);
        ASSERT_FALSE(whole.analysis.is_sampled());
        const bool is_clear = screening_of(whole).is_clear;
        EXPECT_FALSE(is_clear && whole.analysis.has_errors()) << "seed " << seed << ": " << whole.analysis.verdict;
        cleared += is_clear ? 1 : 0;
        faulted += whole.analysis.has_errors() ? 1 : 0;
    }
    EXPECT_GT(cleared, 300);
    EXPECT_GT(faulted, 300);
}

TEST(Screening, ClearsNothingThatAWholeReplayFaults) {
    expect_to_clear_nothing_that_a_whole_replay_faults(on_the_cpu);
}

TEST(Screening, OnTheGpuClearsNothingThatAWholeReplayFaults) {
    SKIP_WITHOUT_GPU();
    expect_to_clear_nothing_that_a_whole_replay_faults(on_the_gpu);
}

Job large(const std::string& body, const std::string& blocks = "8192") {
    return {.source = {"large.cu", "__global__ void k(const float* in, float* out) {\n"
                                   "  const int t = threadIdx.x, i = blockIdx.x * 256 + t;\n"
                                   "  __shared__ float tile[256];\n" +
                                       body + "\n}"},
            .launch = {.grid = blocks, .block = "256", .arrays = {{"in", blocks + "*256"}, {"out", blocks + "*256"}}}};
}

constexpr std::array right_bodies{"out[i] += in[i];", "tile[t] = in[i]; __syncthreads(); out[i] = tile[255 - t];",
                                  "tile[t] = in[i]; __syncwarp(); out[i] = tile[t ^ 1];",
                                  "out[i] = __shfl_xor_sync(~0U, in[i], 3);"};
const std::vector<std::pair<std::string, std::string>> faults_of_one_block{
    {"tile[t] = in[i]; if (blockIdx.x != 4099) __syncthreads(); out[i] = tile[255 - t];", "race"},
    {"out[i] += in[i] + (i == 4099 * 256 ? out[i + 40] : 0);", "race"},
    {"out[i] += in[i] + (i == 4099 * 256 ? out[i + 999] : 0);", "race"},
    {"if (i != 4099 * 256) tile[t] = in[i]; __syncthreads(); out[i] = tile[t];", "uninitialized_read"},
    {"tile[t] = in[i]; __syncwarp(blockIdx.x == 4099 ? 1 : ~0); out[i] = tile[t];", "warp_sync"}};
/// More threads than the CPU looks at.
const std::string very_many = "600000";

TEST(Screening, GivesALargeLaunchACompleteVerdict) {
    for (const char* const body : right_bodies) {
        const Analysis analysis = test::run(large(body)).analysis;
        EXPECT_EQ(analysis.status(), CheckStatus::Passed) << body;
        EXPECT_EQ(analysis.cost.value_or(Cost{}).total.global_store.units, 8192U * 256 / 8) << body;
    }
}

TEST(Screening, FindsAFaultInOneBlockThatASampleLeavesOut) {
    for (const auto& [body, kind] : faults_of_one_block)
        EXPECT_EQ(test::errors_of(test::run(large(body), BackendChoice::Cpu, Depth::Errors)), std::set{kind}) << body;
}

TEST(Screening, OnTheGpuGivesAVeryLargeLaunchACompleteVerdict) {
    SKIP_WITHOUT_GPU();
    for (const char* const body : right_bodies) {
        const Analysis analysis = test::run(large(body, very_many), BackendChoice::Cuda).analysis;
        EXPECT_EQ(analysis.status(), CheckStatus::Passed) << body;
        EXPECT_EQ(analysis.cost.value_or(Cost{}).total.global_store.units, 600000U * 256 / 8) << body;
    }
    const Job ordered_in_global_memory = large("out[i] = in[i]; __syncthreads(); tile[t] = out[i ^ 64];");
    EXPECT_EQ(test::run(ordered_in_global_memory, BackendChoice::Cuda).analysis.status(), CheckStatus::Passed);
}

TEST(Screening, OnTheGpuFindsAFaultInOneBlockOfAVeryLargeLaunch) {
    SKIP_WITHOUT_GPU();
    for (const auto& [body, kind] : faults_of_one_block) {
        if (kind == "warp_sync") continue; // it would end the GPU's context, so the CPU records it
        EXPECT_EQ(test::errors_of(test::run(large(body, very_many), BackendChoice::Cuda, Depth::Errors)),
                  std::set{kind})
            << body;
    }
    for (const char* const body :
         {"out[i] = in[i]; if (blockIdx.x == 4099 && t < 64) __syncthreads(); else __syncthreads();",
          "tile[t] = out[i] = in[i]; if (blockIdx.x != 4099 || t < 64) __syncthreads();",
          "out[i] = in[i]; if (blockIdx.x != 4099 || t % 32 < 16) out[i] = __shfl_down_sync(__activemask(), t, 1);"}) {
        const Screening screening = on_the_gpu(test::run(large(body), BackendChoice::Cpu, Depth::Map));
        EXPECT_FALSE(screening.is_clear) << body;
        EXPECT_TRUE(screening.suspects.contains(4099 * 256)) << body;
    }
}

TEST(Screening, LeavesARunIncompleteIfItCannotTell) {
    const Outcome outcome = test::run(large("out[i] = in[i]; __syncthreads(); tile[t] = out[i ^ 64];"));
    EXPECT_EQ(outcome.analysis.status(), CheckStatus::Incomplete);
}

} // namespace
} // namespace threadmap
