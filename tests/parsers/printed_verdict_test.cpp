#include "run/program/printed_verdict.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

TEST(PrintedVerdicts, AFailureIsFoundAmongOtherLines) {
    for (const std::string line : {"FAILED", "Test failed at 3", "Mismatch found at index 7: 1 vs 2",
                                   "mismatch 2 at 0, was: 1", "Tiled GPU and CPU results do not match!",
                                   "Results differ!", "Error in element 1,2", "Error in Computation. Expected 1024",
                                   "FAIL: y[3] is 0", "Failure! 12 mismatches found.", "atomic sum incorrect!"})
        EXPECT_EQ(printed_failure("Time: 3 ms\n  " + line + "\r\nDone\n"), line);
}

TEST(PrintedVerdicts, CountsAndMeasuresAreNoFailure) {
    for (const char* const line : {"Tests failed: 0", "Fail: 0", "Failure: none", "No mismatch found",
                                   "Max error: 0.001", "Error in element-wise sum: 0", "Results differ by at most 1e-6",
                                   "0 results incorrect!", "no sum incorrect!", "Results match!"})
        EXPECT_EQ(printed_failure(line), "") << line;
}

} // namespace
} // namespace threadmap
