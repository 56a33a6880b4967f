// Each limit that the manual states holds on both sides: at it a run works, and past it the limit is named.
#include "base/files.hpp"
#include "cli/commands_fixture.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

using Limits = Commands;

const std::string one = " --backend cpu --map-only --grid 1 --block 1 ";

TEST_F(Limits, Launches) {
    folder.write(
        "k.cu",
        "__global__ void k(int* y, int t) { y[t] = 1; }\n"
        "int main() { int n = 2, *y; cudaMalloc(&y, 4 * 65537); for (int t = 0; t < n; ++t) k<<<1, 1>>>(y, t); }");
    EXPECT_EQ(json("check k.cu --array y=65536 --arg t=0..65535" + one, 0).at("threads"), 65536);
    expect_refusal("check k.cu --array y=65536 --arg t=0..65536" + one, "65,536");
    const Json report = json("check k.cu --backend cpu --map-only --arg n=65537", 0);
    EXPECT_EQ(report.at("threads"), 65536);
    EXPECT_TRUE(report.at("unchecked").dump().contains("more than 65,536 launches"));
}

TEST_F(Limits, ArraysOfAProgram) {
    folder.write("k.cu",
                 "__global__ void k(int* y) { *y = 1; }\n"
                 "int main() { int n = 2, *y; for (int i = 0; i < n; ++i) { cudaMalloc(&y, 4); k<<<1, 1>>>(y); } }");
    EXPECT_EQ(json("check k.cu --strict --arg n=2000", 0).at("arrays").size(), 2000U);
    folder.write("many.cu", "int main() { int* y; for (int i = 0; i < N; ++i) { cudaMalloc(&y, 4); cudaFree(y); } }");
    EXPECT_EQ(json("check many.cu -D N=65536", 0).at("program").at("finished"), true);
    expect_refusal("check many.cu -D N=65537", "more than 65,536 allocations");
}

TEST_F(Limits, ArraysOfAKernel) {
    const auto check = [&](int count) {
        std::string variables, stores;
        for (int i = 0; i < count; ++i) {
            variables += fmt::format("__device__ int v{};\n", i);
            stores += fmt::format("v{} = 1; ", i);
        }
        folder.write("k.cu", variables + "__global__ void k() { " + stores + "}");
        return "check k.cu" + one;
    };
    EXPECT_EQ(json(check(250), 0).at("arrays").size(), 250U);
    expect_refusal(check(251), "250 arrays");
}

TEST_F(Limits, AxesCellsAndFields) {
    folder.write("k.cu", "struct S { char c[FIELDS]; };\n__global__ void k(S* y) { y->c[0] = 1; }");
    const std::string check = "check k.cu --allow gap" + one;
    json(check + "-D FIELDS=1 --array y=1,1,1,1,1,1", 0);
    expect_refusal(check + "-D FIELDS=1 --array y=1,1,1,1,1,1,1", "6 axes");
    EXPECT_EQ(json(check + "-D FIELDS=1 --array 'y=1<<36'", 0).at("arrays").at("y").at("cells"), u64{1} << 36U);
    expect_refusal(check + "-D FIELDS=1 --array 'y=(1<<36)+1'", "limit");
    json(check + "-D FIELDS=65536 --array y=1", 0);
    expect_refusal(check + "-D FIELDS=65537 --array y=1", "65,536 scalars");
}

TEST_F(Limits, FilesAndExpressions) {
    folder.write("k.cu", ramp + std::string(max_text_file_bytes - ramp.size(), '\n'));
    json("check k.cu --map-only" + launch, 0);
    folder.write("k.cu", ramp + std::string(max_text_file_bytes - ramp.size() + 1, '\n'));
    expect_refusal("check k.cu" + launch, "8.0 MiB");
    const std::string check = "check ramp.cu --map-only" + launch + "--shared ";
    json(check + "'0" + std::string(4093, ' ') + "+0'", 0);
    expect_refusal(check + "'0" + std::string(4094, ' ') + "+0'", "limit");
    json(check + "'" + std::string(100, '(') + "0" + std::string(100, ')') + "'", 0);
    expect_refusal(check + "'" + std::string(101, '(') + "0" + std::string(101, ')') + "'", "limit");
}

TEST_F(Limits, LoopsAndCalls) {
    folder.write(
        "k.cu",
        "__device__ int down(int n) { return n <= 1 ? 1 : down(n - 1) + 1; }\n"
        "__global__ void k(int* y, int loops, int calls) { for (int i = 0; i < loops; ++i) {} *y = down(calls); }");
    const std::string check = "check k.cu --array y=1" + one;
    json(check + "--arg calls=1 --arg 'loops=(1<<24)+1'", 0);
    json(check + "--arg calls=1 --arg loops=100000 --loop-budget 100000", 0);
    json(check + "--arg calls=1 --arg loops=100001 --loop-budget 100000", 1);
    json(check + "--arg loops=0 --arg calls=64", 0);
    json(check + "--arg loops=0 --arg calls=65", 1);
}

TEST_F(Limits, ALoopThatDoesNotVisiblyNearItsEnd) {
    folder.write("k.cu", "__global__ void k(int* y, int loops) { for (int i = 0; i / loops == 0; ++i) {} *y = 1; }");
    const std::string check = "check k.cu --array y=1" + one;
    json(check + "--arg 'loops=1<<24'", 0);
    json(check + "--arg 'loops=(1<<24)+1'", 1);
}

TEST_F(Limits, LocalVariablesAndSharedMemory) {
    folder.write(
        "k.cu",
        "__global__ void k(int* y) { volatile char local[BYTES]; local[BYTES - 1] = 1; *y = local[BYTES - 1]; }");
    const std::string check = "check k.cu --array y=1" + one;
    json(check + "-D BYTES=524288 --shared 49152", 0);
    EXPECT_NE(run(check + "-D BYTES=524304").status, 0);
    EXPECT_EQ(json(check + "-D BYTES=4 --shared 49153", 1).at("findings").at(0).at("kind"), "invalid_launch");
}

/// Each call counts one byte more than its text.
TEST_F(Limits, Printing) {
    folder.write("k.cu", R"(__global__ void k(int n) { for (int i = 0; i < n; ++i) printf("%511d", 0); })");
    EXPECT_EQ(json("check k.cu --arg n=2048" + one, 0).at("prints_left_out"), 0);
    EXPECT_EQ(json("check k.cu --arg n=2049" + one, 0).at("prints_left_out"), 1);
}

} // namespace
} // namespace threadmap
