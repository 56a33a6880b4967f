// Whole programs that need more than one file, or a Runner that stays warm. tests/kernels/host.txt has the others.
#include "support/command.hpp"
#include "support/runs.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

using Json = nlohmann::json;

class Programs : public testing::Test {
protected:
    Json json(const std::string& arguments, int status) const {
        const test::Finished done = test::threadmap(arguments + " --json", folder.path());
        EXPECT_EQ(done.status, status) << done.out;
        return test::json_of(done);
    }

    test::ScratchFolder folder;
};

const std::string summing = R"(#include <cstdio>
__global__ void ramp(int* y) {
  y[threadIdx.x] = threadIdx.x;
}
int main() {
  int h[8], *y, sum = 0;
  cudaMalloc(&y, sizeof h);
  cudaMemset(y, 1, sizeof h);
  ramp<<<1, 8>>>(y);
  cudaMemcpy(h, y, sizeof h, cudaMemcpyDeviceToHost);
  for (int value : h) sum += value;
  printf("%d ", sum);
}
)";

TEST_F(Programs, AFaultInAnotherSourceIsAtItsOwnLine) {
    folder.write("main.cpp", "void fill(int n);\nint main() { fill(9); }\n");
    folder.write("first.cu",
                 "static __device__ int at(int i) { return 0; }\n__global__ void other(int* y) { y[at(1)] = 1; }\n");
    folder.write(
        "fill.cu",
        "static __device__ int at(int i) { return i; }\n\n__global__ void ramp(int* y) { y[at(threadIdx.x)] = 1; }\n"
        "void fill(int n) { int* y; cudaMalloc(&y, 32); ramp<<<1, n>>>(y); }\n");
    const Json report = json("check first.cu --with fill.cu --with main.cpp", 1);
    const Json& finding = report.at("findings").at(0);
    EXPECT_EQ(finding.at("kind"), "out_of_bounds");
    EXPECT_EQ(finding.at("file"), "fill.cu");
    EXPECT_EQ(finding.at("line"), 3);
    EXPECT_EQ(report.at("arrays").at("y").at("writes"), 8);
}

TEST_F(Programs, ALoopThatRunsFarOffItsArrayIsAnIllegalAccessOnTheCpu) {
    folder.write("away.cu", R"(#include <cstdio>
__global__ void fill(int* y, size_t n) { for (size_t i = 0; i < n; ++i) y[i] = 1; }
int main() {
  int* y;
  cudaMalloc(&y, 64);
  fill<<<1, 1>>>(y, -1);
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
})");
    const Json report = json("check away.cu --backend cpu --map-only", 1);
    EXPECT_EQ(report.at("program").at("stdout"), "cudaErrorIllegalAddress\n");
    ASSERT_EQ(report.at("findings").size(), 1U);
    EXPECT_EQ(report.at("findings").at(0).at("kind"), "out_of_bounds");
    EXPECT_EQ(report.at("findings").at(0).at("line"), 2);
}

TEST_F(Programs, AKernelOfAHeaderNeedNotBeLaunched) {
    folder.write("book.h", "__global__ void k(int* y) { *y = 1; }\n");
    folder.write("query.cu", "#include \"book.h\"\nint main() { int count; return cudaGetDeviceCount(&count); }\n");
    EXPECT_EQ(json("check query.cu", 0).at("status"), "incomplete");
}

TEST_F(Programs, ReadsItsArgumentsItsInputAndItsFolder) {
    folder.write("data.txt", "100");
    folder.write("typed.txt", "20");
    folder.write("p.cu", R"(#include <fstream>
#include <iostream>
#include <thread>
__global__ void add(int* y, int a) { atomicAdd(y, a); }
int main(int, char** words) {
  int read = 0, typed = 0, *y;
  std::ifstream("data.txt") >> read;
  std::cin >> typed;
  cudaMallocManaged(&y, 4);
  std::thread other([&] { add<<<1, 1>>>(y, read + typed); });
  add<<<1, 1>>>(y, std::stoi(words[1]));
  other.join();
  cudaDeviceSynchronize();
  std::cout << *y;
  std::cerr << "done";
})");
    const Json program = json("check p.cu --argv=-3 --stdin typed.txt", 0).at("program");
    EXPECT_EQ(program.at("stdout"), "117");
    EXPECT_EQ(program.at("stderr"), "done");
}

TEST_F(Programs, ThrustRunsAndOnlyTheUsersKernelIsRecorded) {
    folder.write("p.cu", R"(#include <thrust/device_vector.h>
#include <thrust/reduce.h>
__global__ void twice(int* y) { y[threadIdx.x] *= 2; }
int main() {
  thrust::device_vector<int> y(100, 3);
  twice<<<1, 100>>>(y.data().get());
  printf("%d", thrust::reduce(y.begin(), y.end()));
})");
    const Json report = json("check p.cu", 0);
    EXPECT_EQ(report.at("program").at("stdout"), "600");
    EXPECT_EQ(report.at("launches").size(), 1U);
    EXPECT_EQ(report.at("status"), "passed");
}

TEST(WarmPrograms, AnEditInAKernelGivesWhatANewBuildWould) {
    const auto output_of = [](const Outcome& outcome) { return outcome.plan->program->output; };
    EXPECT_TRUE(output_of(test::run({{"warm.cu", summing}})).starts_with("28 "));

    const Outcome edited = test::run({{"warm.cu", replace_all(summing, "= threadIdx.x;", "=\n\n 2;")}});
    EXPECT_TRUE(output_of(edited).starts_with("16 "));
    EXPECT_EQ(edited.plan->launches.front().line, 11);

    const Outcome rebuilt = test::run({{"warm.cu", replace_all(summing, "sum = 0", "sum = 100")}});
    EXPECT_TRUE(output_of(rebuilt).starts_with("128 "));
}

TEST(WarmPrograms, ASizeIsGivenToOneBuildUnlessItMustBeAConstant) {
    const std::string program = R"(#include <cstdio>
#define N 8
__global__ void fill(int* y, int n) { if (threadIdx.x < n) y[threadIdx.x] = 1; }
int main() {
  int* y;
  cudaMalloc(&y, N * sizeof(int));
  fill<<<1, 64>>>(y, N);
  printf("%d %s", N, __builtin_constant_p(N) ? "built in" : "given");
})";
    for (const std::string more : {"", "static_assert(N > 0);"}) {
        for (const u64 size : {20, 30}) {
            Progress progress;
            const Outcome outcome = test::runner().run(
                {.source = {"sized.cu", program + more}, .launch = {.args = {{"N", std::to_string(size)}}}},
                {.backend = BackendChoice::Cpu, .depth = Depth::Map, .expects_other_sizes = true}, progress);
            EXPECT_EQ(outcome.plan->program->output, std::to_string(size) + (more.empty() ? " given" : " built in"));
            EXPECT_EQ(outcome.record->arrays[*outcome.plan->find_array("y")].writes->totals.touched, size);
        }
    }
}

TEST(WarmPrograms, AStepShowsTheArraysAsTheyThenWere) {
    const Outcome outcome = test::run({{"warm.cu", summing}});
    std::vector<int> last_bytes;
    Progress progress;
    for (const ProgramStep& step : outcome.plan->program->steps)
        last_bytes.push_back(test::contents_of(
            test::runner().at_step(outcome, step, {.backend = BackendChoice::Cpu}, progress), "y")[28]);
    EXPECT_EQ(last_bytes, (std::vector{0, 1, 7, 7}));
}

} // namespace
} // namespace threadmap
