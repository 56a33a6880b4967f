// With a GPU that cannot be used, a run says why and goes on on the CPU.
#include "support/command.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

void expect_fallback(const Setting& age, const std::string& reason) {
    const std::vector<Setting> environment{{"LD_LIBRARY_PATH", test::built_program("old_driver")}, age};
    const test::Finished either = test::threadmap("check first-steps --json", {}, environment);
    ASSERT_EQ(either.status, 0) << either.err;
    EXPECT_EQ(test::json_of(either)["backend"], "cpu");
    EXPECT_EQ(test::json_of(either)["engine"], "CPU (" + reason + ")");
    const test::Finished only_gpu = test::threadmap("check first-steps --backend cuda", {}, environment);
    EXPECT_EQ(only_gpu.status, 2);
    EXPECT_TRUE(only_gpu.err.contains(reason)) << only_gpu.err;
}

TEST(OldDriver, FromBeforeTheOldestThatServes) {
    expect_fallback({"OLD_DRIVER_VERSION", "11040"},
                    "the NVIDIA driver is too old: it has CUDA 11.4, and 11.8 is needed");
}

TEST(OldDriver, ThatRefusesThePtx) {
    expect_fallback({"OLD_DRIVER_VERSION", "12000"}, "the NVIDIA driver is too old for this PTX");
}

TEST(OldDriver, OfAnOldGpu) {
    expect_fallback({"OLD_DRIVER_MAJOR", "6"}, "the Old GPU is older than compute capability 7.5");
}

} // namespace
} // namespace threadmap
