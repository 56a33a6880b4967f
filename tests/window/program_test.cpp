// Whole programs in the window. Places are those of a 1280x720 window.
#include "judge/analysis/values.hpp"
#include "window/driver.hpp"

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

namespace threadmap {
namespace {

const std::string doubling = R"(#include <cstdio>
__global__ void twice(int* y) { y[threadIdx.x] *= 2; }
int main(int argc, char** argv) {
  int host[8] = {0, 1, 2, 3, 4, 5, 6, 7}, *y;
  cudaMalloc(&y, sizeof host);
  cudaMemcpy(y, host, sizeof host, cudaMemcpyHostToDevice);
  twice<<<1, 8>>>(y);
  cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost);
  for (int i = 1; i < argc; ++i) printf("<%s>", argv[i]);
  printf("%c", getchar());
  cudaFree(y);
}
)";

constexpr float timeline_y = 668;

u64 last_value(test::Driver& driver) {
    const render::Picture& picture = *driver.desk().run.picture();
    return value_of(picture.array(), *picture.contents, 7);
}

const ProgramRun& program_of(test::Driver& driver) {
    return *driver.desk().run.outcome()->plan->program;
}

TEST(Program, AStepShowsTheArraysAsTheyWereAndEscapeGoesBack) {
    const test::ScratchFolder folder;
    test::Driver driver(folder.write("doubling.cu", doubling));
    const window::Focus& focus = driver.desk().focus;
    EXPECT_EQ(last_value(driver), 14U);
    driver.click(374, timeline_y);
    EXPECT_EQ(focus.step(), 0U);
    driver.press(ImGuiKey_RightBracket);
    EXPECT_EQ(focus.marked_line(), 6);
    EXPECT_EQ(last_value(driver), 7U);
    driver.click(650, 340);
    EXPECT_TRUE(focus.cell());
    driver.press(ImGuiKey_RightBracket);
    EXPECT_EQ(last_value(driver), 14U);
    driver.press(ImGuiKey_LeftBracket);

    // An edit runs the program again, and the step stays.
    driver.desk().editing.code() = replace_all(doubling, "6, 7}", "6, 9}");
    driver.settle();
    EXPECT_EQ(last_value(driver), 9U);
    driver.press(ImGuiKey_Escape);
    EXPECT_FALSE(focus.step());
    EXPECT_EQ(last_value(driver), 18U);
}

TEST(Program, ItsFieldsReachTheRun) {
    const test::ScratchFolder folder;
    test::Driver driver(folder.write("doubling.cu", doubling));
    driver.click(200, 82);
    driver.type(R"(-n "two words" "")");
    driver.chosen_file = folder.write("input.txt", "!");
    driver.click(115, 109);
    driver.click(320, 169);
    driver.click(380, 258);
    EXPECT_EQ(program_of(driver).output, "<-n><two words><>!");
    EXPECT_EQ(program_of(driver).devices, 3U);
}

TEST(Program, AHostFindingLeadsToItsLineInAnotherSource) {
    const test::ScratchFolder folder;
    folder.write("main.cu", "void spoil();\nint main() { spoil(); }\n");
    folder.write("spoil.cu", "void spoil() {\n  int* y;\n  cudaMalloc(&y, 16);\n  cudaMemset(y, 0, 64);\n}\n");
    test::Driver driver(folder.write("s.toml", "version = 1\nsource.file = 'main.cu'\nprogram.with = ['spoil.cu']\n"));
    const window::Focus& focus = driver.desk().focus;
    for (int y = 88; y < 300 && focus.marked_line() == 0; y += 12) driver.click(1160, static_cast<float>(y));
    EXPECT_EQ(line_within(focus.marked_line()), 4);
    EXPECT_TRUE(driver.desk().run.outcome()->plan->source_of(focus.marked_line()).path.ends_with("spoil.cu"));

    // That file is only shown, so typing changes nothing.
    driver.click(200, 600);
    driver.type("x");
    EXPECT_FALSE(driver.desk().document.has_unsaved_code());
}

TEST(Program, EveryTabAndKeyCopesWithNoLaunch) {
    const test::ScratchFolder folder;
    const std::string code = "int main(int argc, char**) {\n  int* y;\n  for (int i = 0; argc > 1 && i < 200; ++i) "
                             "cudaMalloc(&y, 64);\n}\n";
    test::Driver driver(folder.write("idle.cu", code));
    for (const bool has_arrays : {false, true}) {
        if (has_arrays) driver.desk().scene().job.program.argv = {"many"};
        driver.settle();
        for (const ImGuiKeyChord keys : std::array<ImGuiKeyChord, 10>{
                 ImGuiKey_Space, ImGuiKey_G, ImGuiKey_C, ImGuiKey_LeftBracket, ImGuiKey_RightBracket, ImGuiKey_T,
                 ImGuiMod_Ctrl | ImGuiKey_E, ImGuiKey_Escape, ImGuiKey_K, ImGuiKey_Escape})
            driver.press(keys);
        driver.desk().pinned.unpin();
        for (const window::Tab tab : {window::Tab::Findings, window::Tab::Cost, window::Tab::Output}) {
            driver.desk().arrangement.tab = tab;
            driver.settle();
        }
        EXPECT_EQ(program_of(driver).exit, 0);
        EXPECT_EQ(driver.desk().run.picture() != nullptr, has_arrays);
        EXPECT_EQ(driver.desk().run.view_problem(), "");
    }
}

/// For this thread and those that it starts, the kernel is one from before Landlock.
bool hide_landlock() {
    std::array<sock_filter, 4> steps{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_landlock_create_ruleset},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | ENOSYS},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
    const sock_fprog filter{steps.size(), steps.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

TEST(Program, WhereItCannotBeConfinedOnlyTheFlagRunsIt) {
    const test::ScratchFolder folder;
    const std::string path = folder.write("doubling.cu", doubling);
    const std::jthread older_machine([&] {
        ASSERT_TRUE(hide_landlock());
        {
            test::Driver driver(path);
            ASSERT_NE(driver.desk().run.outcome(), nullptr) << driver.verdict();
            const Outcome& outcome = *driver.desk().run.outcome();
            EXPECT_FALSE(outcome.plan->program);
            EXPECT_TRUE(outcome.analysis.unchecked.at(0).what.contains("cannot confine"));
            EXPECT_TRUE(outcome.analysis.unchecked.at(0).how.contains("--unconfined"));
        }
        test::Driver driver(path, "", {.is_unconfined = true});
        EXPECT_TRUE(driver.desk().run.outcome()->plan->program);
        driver.press(ImGuiKey_K);
        const workspace::LiveRun& pinned = driver.desk().pinned.run();
        while (pinned.progress() != nullptr) driver.settle();
        EXPECT_TRUE(pinned.outcome()->plan->program);
    });
}

} // namespace
} // namespace threadmap
