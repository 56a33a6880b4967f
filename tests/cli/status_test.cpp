// A tick is only for what was checked in full.
#include "base/files.hpp"
#include "cli/commands_fixture.hpp"

#include <pugixml.hpp>

namespace threadmap {
namespace {

class Status : public Commands {
protected:
    /// In the report, the terminal, JUnit and the exit status alike.
    void expect_incomplete(const std::string& arguments, const std::string& what, const std::string& how) const {
        SCOPED_TRACE(arguments);
        const Json report = json(arguments, 0);
        EXPECT_EQ(report.at("status"), "incomplete");
        EXPECT_TRUE(report.at("unchecked").at(0).at("what").get<std::string>().contains(what)) << report["unchecked"];
        EXPECT_TRUE(report.at("unchecked").at(0).at("how").get<std::string>().contains(how)) << report["unchecked"];

        const std::string text = run(arguments).out;
        EXPECT_FALSE(text.contains("✓")) << text;
        EXPECT_TRUE(text.contains("not checked: ") && text.contains(what) && text.contains(how)) << text;
        EXPECT_EQ(run(arguments + " --strict").status, 2);

        const test::Finished graded = run(arguments + " --junit out.xml");
        EXPECT_EQ(graded.status, 0);
        EXPECT_TRUE(graded.out.contains("0 passed, 0 failed, 1 checked only in part")) << graded.out;
        pugi::xml_document junit;
        ASSERT_TRUE(junit.load_file(folder.path("out.xml").c_str()));
        const std::string message = junit.select_node("//testcase/skipped").node().attribute("message").value();
        EXPECT_TRUE(message.contains(how)) << message;
    }
};

TEST_F(Status, AWholeCheckPassesOrFails) {
    const Json passed = json("check ramp.cu --strict" + launch, 0);
    EXPECT_EQ(passed.at("status"), "passed");
    EXPECT_EQ(passed.at("unchecked"), Json::array());
    EXPECT_EQ(passed.at("warnings"), Json::array());
    EXPECT_TRUE(run("check ramp.cu" + launch).out.contains("✓"));
    EXPECT_EQ(json("check ramp.cu --strict" + launch + "--grid 1", 1).at("status"), "failed");
}

TEST_F(Status, ASampleIsIncomplete) {
    EXPECT_EQ(json("check matrix-multiply --arg n=160 --strict", 0).at("status"), "passed");
    folder.write("fenced.cu", "__global__ void k(int* a) { ++a[blockIdx.x * 256 + threadIdx.x]; __threadfence(); }");
    expect_incomplete("check fenced.cu --grid 8192 --block 256 --array a=8192*256", "races in ", "smaller launch");
}

TEST_F(Status, OnlyTheMapIsIncompleteWhereRacesAreLeft) {
    expect_incomplete("check transpose-tiled --map-only", "races in ", "--map-only");
}

TEST_F(Status, PrintingIsIncomplete) {
    folder.write("hello.cu", R"(__global__ void k() { printf("hello\n"); })");
    expect_incomplete("check hello.cu --grid 1 --block 2", "only prints", "--probe");
    folder.write("id.cu", R"(__global__ void k() { printf("%d\n", threadIdx.x); })");
    expect_incomplete("check id.cu --grid 1 --block 2", "only printed", "--probe");
}

TEST_F(Status, AProvenSlipStillSaysWhatWasSampled) {
    folder.write("id.cu", R"(__global__ void k(const volatile int* a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  for (int j = 0; j < 1024; ++j) sum += a[j];
  if (i < n) printf("%d %d", i, sum);
})");
    const Json report =
        json("check id.cu --backend cpu --arg n=16385 --array a=1024 --block 256 --grid n/256 --strict", 2);
    EXPECT_EQ(report.at("findings").at(0).at("cause"), "grid_too_small");
    EXPECT_TRUE(report.at("error").at("message").get<std::string>().contains("memory cost")) << report.at("error");
}

TEST_F(Status, AProgramThatWasNotFollowedToItsEndIsIncomplete) {
    const std::string start = ramp + "int main() { int* y; cudaMalloc(&y, 32); ";
    folder.write("late.cu", start + "ramp<<<1, 8>>>(y, 8); cudaIpcCloseMemHandle(y); ramp<<<1, 9>>>(y, 9); }");
    expect_incomplete("check late.cu", "after 1 launch", "--grid");
    folder.write("early.cu", start + "cudaIpcCloseMemHandle(y); ramp<<<1, 8>>>(y, 8); }");
    expect_incomplete("check early.cu --guess", "own launches", "--grid");
    EXPECT_EQ(json("diff late.cu late.cu", 0).at("status"), "incomplete");
    EXPECT_FALSE(run("diff late.cu late.cu").out.contains("✓"));
}

TEST_F(Status, AllowingAnErrorDoesNotCheckWhatItStopped) {
    folder.write("spin.cu", "__global__ void k(volatile int* y) { y[1] = 1; while (y[0] == 0) {} }");
    expect_incomplete("check spin.cu --grid 1 --block 1 --array y=2 --loop-budget 99 --allow no_progress", "stopped",
                      "--loop-budget");
    expect_incomplete("check ramp.cu" + launch + "--block 2000 --allow invalid_launch", "CUDA refuses", "limits");
}

TEST_F(Status, ASweepSaysWhatItDidNotTry) {
    EXPECT_EQ(json("sweep ramp.cu --vary n=1..4" + launch, 0).at("status"), "passed");
    EXPECT_EQ(json("sweep ramp.cu --vary n=0..4" + launch, 0).at("status"), "incomplete");
    const test::Finished many = run("sweep ramp.cu --map-only --vary n=1..1500" + launch);
    EXPECT_EQ(many.status, 0);
    EXPECT_TRUE(many.out.contains("of the 1,500 combinations") && !many.out.contains("✓")) << many.out;
}

TEST_F(Status, AFloodOfPrintingLeavesTheVerdictInSight) {
    folder.write("flood.cu", R"(__global__ void k() { printf("a\nb\nc %d\n", blockIdx.x * 256 + threadIdx.x); })");
    const std::string text = run("check flood.cu --grid 16 --block 256").out;
    EXPECT_LT(std::ranges::count(text, '\n'), 60);
    EXPECT_TRUE(text.contains("of 4,096 in all") && text.contains("drawn as if it wrote probe[")) << text;
}

TEST_F(Status, EachKeyOfTheReportHoldsTheTruth) {
    folder.write("k.cu", "__global__ void k(short2* out, const int* in) {\n"
                         "  __shared__ int s[4];\n"
                         "  s[threadIdx.x] = in[2 * threadIdx.x];\n"
                         "  if (threadIdx.x == 3) printf(\"b%d\", blockIdx.y);\n"
                         "  out[threadIdx.x].x = s[threadIdx.x];\n"
                         "}\n");
    const Json report = json("check k.cu --backend cpu --grid 1,2 --block 4 --shared 16 --array out=3 --array in=5", 1);
    EXPECT_EQ(report.at("version"), 1);
    EXPECT_EQ(report.at("backend"), "cpu");
    EXPECT_EQ(report.at("engine"), "CPU");
    EXPECT_EQ(report.at("threads"), 8);
    EXPECT_EQ(report.at("launches"), R"([{"kernel": "k", "grid": [1, 2, 1], "block": [4, 1, 1], "shared": 16,
        "device": 0, "file": null, "line": null}])"_json);
    Json out = report.at("arrays").at("out");
    EXPECT_EQ(out.erase("digest"), 1U);
    EXPECT_EQ(out, R"({"space": "global", "type": "short2", "shape": [3, 2], "cells": 6, "writes": 6, "unwritten": 3,
        "multi_writer": 3, "max_writes": 2, "oob_writes": 2, "reads": 0, "unread": 6, "oob_reads": 0})"_json);
    const Json& in = report.at("arrays").at("in");
    EXPECT_EQ(Json({in.at("reads"), in.at("unread"), in.at("oob_reads")}), Json({6, 2, 2}));
    EXPECT_EQ(report.at("arrays").at("s").at("space"), "shared");
    EXPECT_EQ(report.at("coverage"), R"({"races": {"blocks": 2, "of": 2}, "memory": {"blocks": 2, "of": 2}})"_json);
    EXPECT_EQ(report.at("memory").at("global_store").at("requests"), 2);
    EXPECT_EQ(report.at("warps").at("count"), 2);
    EXPECT_EQ(report.at("printed").at(1),
              R"({"launch": 0, "block": [0, 1, 0], "thread": [3, 0, 0], "text": "b1"})"_json);
    EXPECT_EQ(report.at("prints_left_out"), 0);
    EXPECT_EQ(report.at("notes"), Json::array());
    const Json& stray = report.at("findings").at(0);
    EXPECT_EQ(Json({stray.at("kind"), stray.at("severity"), stray.at("array"), stray.at("line"), stray.at("count"),
                    stray.at("cell")}),
              R"(["out_of_bounds", "error", "out", 5, 2, [3, 0]])"_json);
    EXPECT_EQ(stray.at("threads").at(0).at("thread"), Json({3, 0, 0}));
}

} // namespace
} // namespace threadmap
