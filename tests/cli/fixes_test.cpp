// Of several changes that would mend a run, the one that is offered.
#include "support/command.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

std::string findings_of(const std::string& source, const std::string& launch) {
    const test::ScratchFolder folder;
    folder.write("k.cu", source);
    return test::json_of(test::threadmap("check k.cu --json " + launch, folder.path()))["findings"].dump();
}

TEST(Fixes, TheLineThatMixesAxesIsBlamed) {
    const std::string findings = findings_of(R"(__global__ void k(int* out) {
  int row = blockIdx.y * 4 + threadIdx.y;
  int col = blockIdx.y * 4 + threadIdx.x;
  out[row * 8 + col] = 1;
})",
                                             "--grid 2,2 --block 4,4 --array out=8,8");
    EXPECT_TRUE(findings.contains("+  int col = blockIdx.x * 4 + threadIdx.x;")) << findings;
}

TEST(Fixes, NoBarrierGoesIntoABranchOnData) {
    const std::string findings = findings_of(R"(__global__ void k(int* level) {
  int v = threadIdx.x, next_to = (v + 1) % 4;
  if (level[v] == 0) {
    if (level[next_to] == 1) {
      level[next_to] = 7;
      level[4] = 7;
    }
  }
})",
                                             "--grid 1 --block 4 --array level=5 --fill level=iota --allow gap");
    EXPECT_TRUE(findings.contains("\"race\"")) << findings;
    EXPECT_FALSE(findings.contains("__syncthreads")) << findings;
}

TEST(Fixes, AReductionIsNotMendedByDroppingItsLoop) {
    const std::string findings = findings_of(R"(__global__ void sum(const int* in, int* out) {
  __shared__ int part[64];
  int t = threadIdx.x;
  part[t] = in[t];
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (t < half) part[t] += part[t - half];
    __syncthreads();
  }
  if (t == 0) *out = part[0];
})",
                                             "--grid 1 --block 64 --array in=64 --array out=1");
    EXPECT_TRUE(findings.contains("+    if (t < half) part[t] += part[t + half];")) << findings;
}

TEST(Fixes, ASoundInclusiveLoopIsLeftAloneAndTheFixSaysWhatWasVerified) {
    const std::string findings = findings_of(R"(__global__ void blur(const int* in, int* out, int n) {
  int i = threadIdx.x, sum = 0;
  for (int d = -1; d <= 1; ++d)
    if (i + d >= 0 && i + d <= n) sum += in[i + d];
  out[i] = sum;
})",
                                             "--grid 1 --block 8 --arg n=8 --array in=n --array out=n");
    EXPECT_TRUE(findings.contains("i + d < n")) << findings;
    EXPECT_FALSE(findings.contains("d < 1")) << findings;
    EXPECT_TRUE(findings.contains("every cell is written, and every input is read")) << findings;
}

TEST(Fixes, AStencilKeepsItsBorders) {
    const std::string findings =
        findings_of(R"(__global__ void relax(const int* in, int* out, int nx, int ny) {
  int x = threadIdx.x, y = threadIdx.y, at = y * nx + x;
  if (x > 0 && x <= nx - 1 && y > 0 && y < ny - 1) out[at] = in[at - 1] + in[at + 1];
})",
                    "--grid 1 --block 8,6 --arg nx=8 --arg ny=6 --array in=ny,nx --array out=ny,nx");
    EXPECT_TRUE(findings.contains("+  if (x > 0 && x < nx - 1 && y > 0")) << findings;
}

TEST(Fixes, AGuardedAccessThatStraysGetsNoSecondGuard) {
    const std::string findings = findings_of(R"(__global__ void before(const int* in, int* out, int by) {
  int t = threadIdx.x;
  out[t] = t >= by ? in[t + by] : 0;
})",
                                             "--grid 1 --block 32 --arg by=3 --array in=32 --array out=32");
    EXPECT_TRUE(findings.contains("in[t - by]")) << findings;
}

TEST(Fixes, WithNoCauseTheArithmeticOfTheThreadAndOfItsNeighbourIsShown) {
    const std::string findings = findings_of(R"(__global__ void k(const int* in, int* out) {
  int place = __brev(threadIdx.x) >> 28;
  out[threadIdx.x] = in[place];
})",
                                             "--grid 1 --block 4 --array in=8 --array out=4");
    EXPECT_TRUE(findings.contains("Thread 1 of block 0 reads in[8]")) << findings;
    EXPECT_TRUE(findings.contains("Thread 0 of block 0 reads in[0]")) << findings;
}

TEST(Fixes, ACrashOfTheParserIsTold) {
    const test::ScratchFolder folder;
    folder.write("k.cu", "#pragma clang __debug crash\n__global__ void k(int* out) { out[threadIdx.x / 2] = 1; }");
    const test::Finished done = test::threadmap("check k.cu --grid 1 --block 4 --array out=4", folder.path());
    EXPECT_EQ(done.status, 1);
    EXPECT_TRUE(done.out.contains("threadmap's parser failed")) << done.out;
}

} // namespace
} // namespace threadmap
