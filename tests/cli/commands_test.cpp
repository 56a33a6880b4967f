#include "base/files.hpp"
#include "base/npy.hpp"
#include "support/command.hpp"

#include <gtest/gtest.h>
#include <pugixml.hpp>

#include "cli/commands_fixture.hpp"
#include <filesystem>

namespace threadmap {
namespace {

TEST_F(Commands, TheReportKeepsEveryKeyOfVersionOne) {
    const Json now = json("check '" + test::source_path("tests/version-1/ramp.cu") +
                              "' --arg n=20 --array y=n --block 8 --grid n/8 --backend cpu",
                          1)
                         .flatten();
    const Json released = Json::parse(read_text_file(test::source_path("tests/version-1/report.json"))).flatten();
    for (const auto& [key, value] : released.items()) {
        ASSERT_TRUE(now.contains(key)) << key;
        const bool is_wording =
            std::ranges::any_of(std::array{"message", "verdict", "explanation", "description", "diff", "engine"},
                                [&](const char* end) { return key.ends_with(end); });
        EXPECT_TRUE(is_wording ? now[key].is_string() : now[key] == value) << key;
    }
}

TEST_F(Commands, FilesAsPeopleSaveThemGiveTheSameReport) {
    folder.write("mes devoirs/é.cu", ramp);
    const Json clean = json("check 'mes devoirs/é.cu'" + launch, 0);
    EXPECT_EQ(clean.at("arrays"), json("check ramp.cu" + launch, 0).at("arrays"));
    for (const std::string& text :
         {replace_all(ramp, "\n", "\r\n"), "\xEF\xBB\xBF" + ramp, replace_all(ramp, "  ", "\t"),
          ramp.substr(0, ramp.size() - 1), ramp + "// caf\xE9 \x83\x65\n", ramp + "/* 索引 “ – ” */"}) {
        folder.write("mes devoirs/é.cu", text);
        EXPECT_EQ(json("check 'mes devoirs/é.cu'" + launch, 0), clean);
    }
}

TEST_F(Commands, AFilesEndingMayBeInCapitals) {
    folder.write("SCENE.TOML", "version = 1\n[formula]\nsize = [7]\nblock = [4]\n");
    EXPECT_EQ(json("check SCENE.TOML", 0)["arrays"]["out"]["writes"], 7);
    json("check ramp.cu --dump y=Y.NPY" + launch, 0);
    json("check ramp.cu --fill y=Y.NPY --expect y=Y.NPY" + launch, 0);
}

TEST_F(Commands, FindLocalHeadersAndTakePtx) {
    folder.write("inc/index.cuh", "__device__ inline int here() { return blockIdx.x * 8 + threadIdx.x; }\n");
    folder.write("k.cu",
                 "#include \"inc/index.cuh\"\n__global__ void k(int* y, int n) { if (here() < n) y[here()] = 1; }\n");
    EXPECT_EQ(json("check k.cu" + launch, 0)["arrays"]["y"]["writes"], 20);
    folder.write("k.ptx", ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry k(.param .u64 y) { .reg .b32 "
                          "%r; .reg .b64 %a, %b;\n"
                          "ld.param.u64 %a, [y]; mov.u32 %r, %tid.x; mul.wide.u32 %b, %r, 4; add.s64 %a, %a, %b; "
                          "st.global.u32 [%a], %r; ret; }\n");
    EXPECT_EQ(json("check k.ptx --grid 1 --block 8 --array '#1=6'", 1)["arrays"].front()["oob_writes"], 2);
}

TEST_F(Commands, DumpedContentsServeAsFillAndAsExpectation) {
    json("check ramp.cu --dump y=y.npy" + launch, 0);
    EXPECT_EQ(read_npy(folder.path("y.npy")).bits_at(13), 13U);
    folder.write("off.cu", replace_all(ramp, "= i;", "= i + (i == 4);"));
    for (const char* const wanted : {"y.npy", "ramp.cu", "x"}) {
        json("check ramp.cu --expect y=" + (wanted + launch), 0);
        EXPECT_EQ(json("check off.cu --expect y=" + (wanted + launch), 1)["findings"][0]["cell"], Json{4});
    }
    folder.write("add.cu", replace_all(ramp, "= i;", "+= i;"));
    json("check add.cu --fill y=y.npy --expect y=2*x" + launch, 0);
}

TEST_F(Commands, FloatsAgreeWithinTheTolerance) {
    folder.write("real.cu", replace_all(replace_all(ramp, "int* y", "float* y"), "= i;", "= 100.0f;"));
    const std::string check = "check real.cu" + launch;
    json(check + "--expect y=100.009", 0);
    json(check + "--expect y=100.011", 1);
    json(check + "--expect y=100.9 --tolerance 0.01", 0);
    json(check + "--expect y=101.1 --tolerance 0.01", 1);
}

TEST_F(Commands, PrintedTextIsByThreadAndSaysWhatWasLeftOut) {
    folder.write("p.cu",
                 R"(__global__ void k() { printf("%3d %.1f %s", blockIdx.x * 256 + threadIdx.x, 0.5, "ok"); })");
    EXPECT_EQ(json("check p.cu --grid 2 --block 256", 0)["printed"][300]["text"], "300 0.5 ok");
    const Json many = json("check p.cu --grid 1000 --block 256", 0);
    EXPECT_GT(many["prints_left_out"], 0);
    EXPECT_EQ(many["printed"].size() + many["prints_left_out"].get<std::size_t>(), 256000U);
}

TEST_F(Commands, SweepExposesAFaultThatEqualSizesHide) {
    const std::string kernel =
        "'" + test::source_path("tests/cases/basics/stride-hidden-by-equal-sizes/kernel.cu") + "'";
    const Json swept = json(
        "sweep " + kernel + " --grid 1 --block w,h,d --arg w=4 --arg h=4 --arg d=4 --arg frame=0 --array frames=w,h,d",
        1);
    EXPECT_GT(swept["passed"], 0);
    EXPECT_NE(swept["smallest_failure"]["sizes"]["w"], swept["smallest_failure"]["sizes"]["d"]);
    EXPECT_EQ(json("sweep ramp.cu --vary n=1..40" + launch, 0)["passed"], 40);
}

TEST_F(Commands, SweepVariesTheSizesOfAProgram) {
    folder.write("main.cu",
                 ramp + "int main() { int n = 64; int* y; cudaMalloc(&y, 4 * n); ramp<<<n / 8, 8>>>(y, n); }");
    const Json swept = json("sweep main.cu --vary n=16..24", 1);
    EXPECT_EQ(swept.at("passed"), 2);
    EXPECT_EQ(swept.at("smallest_failure").at("sizes").at("n"), 17);
}

TEST_F(Commands, DiffFindsTheCellsThatDiffer) {
    folder.write("same.cu", replace_all(ramp, "blockDim.x", "8"));
    folder.write("other.cu", replace_all(ramp, "y[i]", "y[i < 2 ? 1 - i : i]"));
    EXPECT_EQ(json("diff ramp.cu same.cu" + launch, 0)["same"], true);
    EXPECT_EQ(json("diff ramp.cu other.cu" + launch, 1)["arrays"][0]["differing_writes"], 2);
    EXPECT_TRUE(json("diff transpose-naive transpose-padded", 1)["cost"].get<std::string>().contains("second"));
}

TEST_F(Commands, GradingGoesOnPastBrokenAndEndlessKernels) {
    folder.write("task.toml", "version = 1\n[source]\nfile = 'ramp.cu'\n[launch]\ngrid = 'ceil_div(n, 8)'\nblock = "
                              "8\nargs = { n = 16 }\narrays = { y = 'n' }\n"
                              "[check]\nexpect = { y = 'x' }\nsizes = [{ n = 13 }]\n");
    folder.write(
        "a.cu",
        "__global__ void mine(int* out, int size) { int t = blockIdx.x * 8 + threadIdx.x; if (t < size) out[t] = t; }");
    folder.write("b<&>.cu", "__global__ void k(int* y, int n) { oops }");
    folder.write("c.cu", "__global__ void k(int* y, int n) { while (n) y[0] = 1; }");
    folder.write("d.cu", replace_all(ramp, "if (i < n)", ""));
    const Json graded = json("check task.toml a.cu b*.cu c.cu d.cu --junit out.xml --loop-budget 10000", 2);
    std::vector<std::string> results;
    for (const Json& file : graded["files"]) results.push_back(file["result"]);
    EXPECT_EQ(join(results, " "), "passed refused failed failed");
    pugi::xml_document xml;
    ASSERT_TRUE(xml.load_file(folder.path("out.xml").c_str()));
    EXPECT_EQ(xml.select_nodes("//testcase[@name='b<&>.cu']/error|//failure").size(), 3U);
    EXPECT_EQ(xml.select_nodes("//testsuite[@tests=4][@failures=2][@errors=1][@skipped=0]").size(), 1U);
}

TEST_F(Commands, StrictRefusesAnAnalysisThatCoveredOnlyPart) {
    folder.write("own.cu", "__global__ void k(volatile int* a) { a[blockIdx.x * 256 + threadIdx.x] += 1; }");
    const std::string large = "check own.cu --grid 8192 --block 256 --array a=8192*256";
    const Json report = json(large, 0);
    EXPECT_LT(report["coverage"]["races"]["blocks"], report["coverage"]["races"]["of"]);
    json(large + " --strict", 2);
}

TEST_F(Commands, RenderWritesEachFormat) {
    for (const auto& [name, start] :
         {std::pair{"a.png", "\x89PNG"}, {"a.svg", "<?xml"}, {"a.pdf", "%PDF"}, {"a.gif", "GIF89a"}}) {
        EXPECT_EQ(run(std::string("render image --size 400x300 -o ") + name).status, 0);
        EXPECT_TRUE(read_file(folder.path(name), 1 << 24).starts_with(start)) << name;
    }
    EXPECT_EQ(read_file(folder.path("a.png"), 1 << 24).substr(16, 8), std::string("\0\0\x01\x90\0\0\x01\x2C", 8));
}

TEST_F(Commands, AFullDiskLeavesTheOldFileWhole) {
    folder.write("a.png", "old");
    const test::Finished done = test::run_process(
        {"sh", "-c", "trap '' XFSZ; ulimit -f 4; exec \"$0\" render volume -o a.png", test::built_program("threadmap")},
        {{"MESA_SHADER_CACHE_DISABLE", "true"}}, folder.path());
    EXPECT_EQ(done.status, 2) << done.err;
    EXPECT_EQ(read_text_file(folder.path("a.png")), "old");
    EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 2);
}

TEST_F(Commands, BadInputNamesItsCause) {
    expect_refusal("check missing.cu", "No such file");
    expect_refusal("check no-such-lesson", "threadmap lessons");
    expect_refusal("check .", "directory");
    expect_refusal("check ramp.cu --colour", "--colour");
    expect_refusal("check ramp.cu --fill y=ramp.cu" + launch, "--fill");
    expect_refusal("check ramp.cu --grid 1 --block 8 --arg n=1 --array y=-4", "-4");
    expect_refusal("render image -o missing/a.png", "missing/a.png");
    expect_refusal("render image -o a.bmp", ".png");
    folder.write("wide.cu", std::string("\xFF\xFEi\0n\0t\0", 8));
    expect_refusal("check wide.cu", "UTF-16");
    EXPECT_TRUE(json("check missing.cu", 2).contains("error"));
}

TEST_F(Commands, EachLimitIsRefusedByName) {
    folder.write("huge.cu", std::string(max_text_file_bytes + 1, ' '));
    expect_refusal("check huge.cu", "limit");
    folder.write("deep.cu",
                 replace_all(ramp, "= i;", "= " + std::string(1 << 19, '(') + "i" + std::string(1 << 19, ')') + ";"));
    expect_refusal("check deep.cu" + launch, "stack for nested code");
    expect_refusal("check ramp.cu" + launch + "--grid '" + std::string(200, '(') + "1" + std::string(200, ')') + "'",
                   "limit");
    expect_refusal("check ramp.cu" + launch + "--arg t=0..100000", "limit");
    expect_refusal("check volume --arg nx=4000 --arg ny=4000 --arg nz=4000 --backend cpu", "GiB");
    expect_refusal("render image -o a.png --size 99999x99999", "16,384");
}

TEST_F(Commands, AProgramIsFollowedUnderACapOnMemory) {
    if (test::is_sanitized()) GTEST_SKIP() << "the sanitizer reserves terabytes";
    for (const std::string cap : {"-v", "-d"}) {
        const test::Finished done =
            test::run_process({"sh", "-c", "ulimit " + cap + " 4000000; exec \"$0\" check \"$1\" --backend cpu --json",
                               test::built_program("threadmap"), test::source_path("examples/saxpy.cu")});
        ASSERT_EQ(done.status, 1) << done.out;
        EXPECT_EQ(test::json_of(done)["arrays"]["y"]["unwritten"], 8);
    }
}

TEST_F(Commands, AHostPointerInALaunchIsNamed) {
    folder.write("host.cu", ramp + "int main() {\n  const int n = 8;\n  ramp<<<1, n>>>(new int[n], n);\n}\n");
    EXPECT_TRUE(run("check host.cu").out.contains("Line 7 passes host memory as y of ramp"));
}

TEST_F(Commands, AFixShowsOnlyTheLinesThatChange) {
    folder.write("ramp.cu", replace_all(ramp, "i < n) y[i] = i;", "i <= n) y[i] = i;\n\n  (void)n;"));
    const std::string out = run("check ramp.cu" + launch).out;
    EXPECT_TRUE(out.contains("@@ -3,1 +3,1 @@\n-  if (i <= n) y[i] = i;\n+  if (i < n) y[i] = i;\n")) << out;
}

TEST_F(Commands, AKernelCannotReachTheHost) {
    folder.write("sly.cu", "#include <cstdlib>\n__global__ void k(int* y) { *y = 1; }\n"
                           "int main() { int* y; cudaMalloc(&y, 4); system(\"touch was-here\"); k<<<1, 1>>>(y); }");
    json("check sly.cu", 0);
    EXPECT_FALSE(std::filesystem::exists(folder.path("was-here")));
}

TEST_F(Commands, DoctorLessonsAndVersionAnswer) {
    EXPECT_TRUE(run("doctor").out.contains("ran a test kernel"));
    EXPECT_EQ(json("lessons", 0)["lessons"][0]["name"], "first-steps");
    EXPECT_TRUE(run("--version").out.starts_with("threadmap 0."));
    EXPECT_FALSE(run("check puzzle-edge").out.contains('\x1B'));
}

} // namespace
} // namespace threadmap
