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

} // namespace
} // namespace threadmap
