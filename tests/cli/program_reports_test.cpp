// How whole programs are named on the command line, and how they are reported.
#include "base/files.hpp"
#include "cli/commands_fixture.hpp"
#include "code/build/toolchain.hpp"
#include "support/process.hpp"

#include <algorithm>

namespace threadmap {
namespace {

const std::string echo = R"(#include <cstdio>
int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) printf("<%s>", argv[i]);
  int number = 0, devices = 0;
  cudaGetDeviceCount(&devices);
  if (scanf("%d", &number) == 1) printf(" read %d", number);
  printf(" on %d\n", devices);
  fprintf(stderr, "\033[2Jdone\n");
}
)";

const std::string stray = R"(// The fault is in line 4 of this file.

__global__ void stray(int* y) {
  y[threadIdx.x + 1] = 1;
}
void start(int* y) { stray<<<1, 8>>>(y); }
)";

const std::string caller = R"(void start(int* y);
int main() {
  int* y;
  cudaMalloc(&y, 8 * sizeof(int));
  start(y);
  cudaDeviceSynchronize();
}
)";

const std::string flood = R"(#include <cstdio>
__global__ void greet(int* y, int says) { y[threadIdx.x] = 1; if (says && threadIdx.x == 0) printf("from the device\n"); }
int main() {
  int* y[1500];
  for (int*& one : y) cudaMalloc(&one, 16);
  greet<<<1, 4>>>(y[1499], 1);
  for (int i = 0; i < 100; ++i) greet<<<1, 4>>>(y[1499], 0);
  cudaDeviceSynchronize();
  for (int i = 0; i < 5000; ++i) printf("line %d\n", i);
  printf("PASSED\n");
}
)";

std::size_t count_of(const std::string& text, const std::string& part) {
    return (text.size() - replace_all(text, part, "").size()) / part.size();
}

TEST_F(Commands, AProgramGetsItsWordsAsTheyWereTyped) {
    folder.write("echo.cu", echo);
    folder.write("input.txt", "41\n");
    const Json report = json("check echo.cu --argv -n --argv '' --argv '[a,b]' --argv '{}' --argv= --argv -- "
                             "--argv --strict --argv run --stdin input.txt --devices 3",
                             0);
    const Json& program = report["program"];
    EXPECT_EQ(program["stdout"], "<-n><><[a,b]><{}><><--><--strict><run> read 41 on 3\n");
    EXPECT_EQ(program["stderr"], "\033[2Jdone\n");
    EXPECT_EQ(program["finished"], true);
    EXPECT_EQ(program["exit"], 0);
    EXPECT_EQ(program["devices"], 3);
    EXPECT_EQ(report["launches"], Json::array());

    const test::Finished text = run("check echo.cu --argv --json");
    EXPECT_TRUE(text.out.contains("stdout | <--json> on 1\n  stderr | \\x1b[2Jdone\n")) << text.out;
    EXPECT_TRUE(text.out.contains("exited with status 0")) << text.out;
    expect_refusal("render echo.cu -o echo.png", "nothing to draw");
}

TEST_F(Commands, ALineInAnotherSourceIsGivenWithItsFile) {
    folder.write("main.cu", caller);
    folder.write("stray.cu", stray);
    const Json report = json("check main.cu --with stray.cu", 1);
    const auto place_of = [](const Json& entry) {
        return std::filesystem::path(entry["file"].get<std::string>()).filename().string() + ":" + entry["line"].dump();
    };
    const Json& finding =
        *std::ranges::find(report["findings"], "out_of_bounds", [](const Json& f) { return f["kind"]; });
    EXPECT_EQ(place_of(finding), "stray.cu:4");
    EXPECT_EQ(place_of(finding["threads"][0]), "stray.cu:4");
    EXPECT_EQ(place_of(report["launches"][0]), "stray.cu:6");
    EXPECT_EQ(place_of(report["program"]["steps"][0]), "main.cu:4");
    EXPECT_EQ(place_of(report["program"]["steps"][1]), "stray.cu:6");

    const std::string text = run("check main.cu --with stray.cu").out;
    EXPECT_TRUE(text.contains("stray.cu:4: error:") && text.contains("4 |   y[threadIdx.x + 1] = 1;")) << text;
}

TEST_F(Commands, APipelineOfTensorCopiesAndWarpgroupsIsToldWhichWaitItLacks) {
    const std::string right = read_text_file(test::source_path("examples/hopper.cu"));
    folder.write("hopper.cu", right);
    const Json report = json("check hopper.cu", 0);
    EXPECT_EQ(report.at("status"), "passed");
    EXPECT_EQ(report.at("program").at("stdout"), "PASSED\n");
    const Toolchain toolchain = find_toolchain();
    for (const auto& [part, flawed, said] : std::vector<std::array<std::string, 3>>{
             {"wait_group.sync.aligned 0", "wait_group.sync.aligned 1", "may leave at most 0"},
             {"wgmma.wait_group.sync.aligned 0;", "", "no wgmma.wait_group follows it"},
             {"await(&full[s], step / STAGES);", "", "asynchronous"},
             {"if (step >= STAGES) await(&empty[s], step / STAGES - 1);", "", "mbarrier"},
             {"(ROWS + COLUMNS) * DEPTH * 2", "(ROWS + COLUMNS) * DEPTH * 4", "mbarrier"}}) {
        folder.write("hopper.cu", replace_all(right, part, flawed));
        const test::Finished built = test::run_process(
            {toolchain.nvcc, "-ccbin", toolchain.host_compiler, "-G", "-cudart=shared", "--no-compress",
             "-arch=compute_80", folder.path("hopper.cu"), "-lcuda", "-o", folder.path("hopper")});
        ASSERT_EQ(built.status, 0) << built.err;
        const std::string findings = test::json_of(run("run --json -- ./hopper")).at("findings").dump(1);
        EXPECT_TRUE(findings.contains(said)) << part << findings;
    }
}

TEST_F(Commands, AFloodOfArraysLaunchesAndOutputMakesAShortReport) {
    folder.write("flood.cu", flood);
    const std::string text = run("check flood.cu").out;
    EXPECT_LT(count_of(text, "\n"), 130U) << text;
    EXPECT_EQ(count_of(text, "from the device"), 1U) << text;
    for (const char* const part :
         {"stdout | PASSED", "left out, of 5,002 in all", "101 launches", "launch greet x 100", "more arrays"})
        EXPECT_TRUE(text.contains(part)) << part << "\n" << text;
}

TEST_F(Commands, GradingGivesEachSubmissionWhatTheSceneSays) {
    folder.write("task.toml", "version = 1\n[program]\nargv = [\"7\"]\nstdin = \"input.txt\"\n");
    folder.write("input.txt", "41\n");
    folder.write("echo.cu", echo);
    EXPECT_EQ(json("check task.toml echo.cu --devices 2", 0)["files"][0]["report"]["program"]["stdout"],
              "<7> read 41 on 2\n");
}

TEST_F(Commands, MistakesInAProgramsFlagsAreNamed) {
    for (const char* const count : {"0", "9", "-1", "two"})
        expect_refusal(std::string("check ramp.cu --devices ") + count, "--devices takes a whole number from 1 to 8");
    expect_refusal("check ramp.cu --time-limit 0", "--time-limit takes a whole number");
    expect_refusal("check ramp.cu --argv", "--argv");
    expect_refusal("run --", "run needs a program");
    expect_refusal("run -- ramp.cu", "threadmap check ramp.cu");
    expect_refusal("run -- ./missing --json", "there is no program './missing'");
    folder.write("data.xml", "<a/>");
    expect_refusal("run -- ./data.xml", "no executable file");
    expect_refusal("check ramp.cu --stdin data.xml --junit data.xml", "also an input");
    std::filesystem::permissions(folder.write("here", ""), std::filesystem::perms::owner_all);
    expect_refusal("run -- here", "write ./here");
}

} // namespace
} // namespace threadmap
