// Tasks, steps and variants: as a file has them, and as the scenes that they stand for.
#include "base/files.hpp"
#include "support/paths.hpp"
#include "support/runs.hpp"
#include "work/grade/task.hpp"
#include "work/scene/changes.hpp"
#include "work/scene/scene_text.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

const std::string kernel_scene = R"(version = 1
[source]
code = "__global__ void k(int* out, int n) { out[threadIdx.x] = 1; }"
[launch]
grid = 1
block = "n"
args = { n = 4 }
arrays = { out = "n" }
[view]
color = "lane"
)";

std::string refusal_of(const std::string& more) {
    try {
        scenes_of_steps(parse_scene(kernel_scene + more, "s.toml"));
    } catch (const Refusal& refusal) {
        return std::to_string(refusal.diagnostics().front().line) + ": " + refusal.diagnostics().front().message;
    }
    return {};
}

TEST(Steps, KeepChangesOfCodeAndSizeButNotOfTheView) {
    const std::vector<Scene> steps = scenes_of_steps(parse_scene(kernel_scene + R"(
[[step]]
launch.args.n = 8
view = { trace = "out[1]", yaw = 12.5 }
[[step]]
title = "Two"
edit = [{ from = "= 1", to = "= 2" }]
[[step]]
[step.view]
color = "warp")",
                                                                 "s.toml"));
    ASSERT_EQ(steps.size(), 3U);
    EXPECT_EQ(steps[0].view.trace, "out[1]");
    EXPECT_EQ(steps[0].view.camera.yaw, 12.5);
    EXPECT_EQ(steps[1].view, View{.color = ColorBy::Lane});
    EXPECT_EQ(steps[2].view.color, ColorBy::Warp);
    EXPECT_EQ(steps[2].job.launch.args, (std::vector<Setting>{{"n", "8"}}));
    EXPECT_TRUE(steps[2].job.source.text.contains("= 2") && steps[0].job.source.text.contains("= 1"));
    EXPECT_EQ(steps[2].lesson.title, "Two");
}

TEST(Steps, ChangeFormulasAsAFileWould) {
    const std::vector<Scene> steps = scenes_of_steps(parse_scene(R"(version = 1
formula = { size = [8], block = [4] }
step = [{ formula.grid = [1] }, { formula.size = [8, 3] }, { launch.args.nx = 5 }])",
                                                                 "s.toml"));
    EXPECT_EQ(steps[0].formula->grid_rule, GridRule::ByHand);
    EXPECT_EQ(steps[1].formula->rank, 2);
    EXPECT_EQ(*find_setting(steps[2].job.launch.args, "nx"), "5");
}

TEST(Steps, AMistakeIsRefusedAtItsPlace) {
    EXPECT_EQ(refusal_of("[[step]]\nview.colour = 'lane'"), "12: unknown key 'colour' in [step.view]");
    EXPECT_EQ(refusal_of("[[step]]\ncaptoin = ''"), "12: unknown key 'captoin' in [step]");
    EXPECT_TRUE(refusal_of("[[step]]\nlaunch.fills.out = 'a.npy'").contains("can name a file"));
    EXPECT_EQ(refusal_of("[[step]]\n[[step]]\nedit = [{ from = 'gone', to = '' }]"),
              "0: step 2: the code has no 'gone' to edit");
    EXPECT_TRUE(refusal_of("[task]\nask = '?'\nthread = 'thread=1'").contains("one of 'writes' and 'reads'"));
    EXPECT_TRUE(refusal_of("[[requirement]]\nmeasure = 'barriers'").contains("'at_least' or 'at_most'"));
}

TEST(Steps, SurviveSavingAndAreLeftAsTheyWereWritten) {
    for (const char* const name : {"tiling", "homework"}) {
        const std::string path = test::source_path(std::string("examples/course/") + name + ".toml");
        Scene scene = open_input(path);
        EXPECT_EQ(parse_scene(to_toml(scene, path), path), scene);
        scene.job.launch.block = "2, 2";
        const std::string text = read_text_file(path);
        EXPECT_EQ(patched_scene(text, scene, path),
                  replace_all(replace_all(text, "block = \"4, 4\"", "block = \"2, 2\""), "block = \"32, 32\"",
                              "block = \"2, 2\""));
    }
}

TEST(Steps, CanBeMadeFromWhatWasChanged) {
    const Scene first = parse_scene(kernel_scene, "s.toml");
    Scene second = first;
    second.view = {.trace = "out[2]"};
    second.job.launch.args = {{"n", "9"}};
    second.job.source.text += "\n// \"more\"\n";
    EXPECT_EQ(scenes_of_steps(parse_scene(kernel_scene + step_between(first, second), "s.toml")).front(), second);
}

class Tasks : public testing::TestWithParam<std::size_t> {};

TEST_P(Tasks, CanBeDoneAndAreNotDoneAtTheStart) {
    const Scene& scene = lessons()[GetParam()].scene;
    const Task& task = scene.course.task;
    ASSERT_FALSE(task.ask.empty() || task.hints.empty() || (task.why + scene.lesson.solved).empty());
    Progress progress;
    if (task.is_a_prediction()) {
        // As the lesson's own words have them.
        static const std::map<std::string, std::set<s64>> answers{{"first-steps", {7}},
                                                                  {"local-and-global", {29}},
                                                                  {"warps", {80}},
                                                                  {"image", {7 * 14 + 9}},
                                                                  {"volume", {4 * 12 + 11}},
                                                                  {"flattening", {16}},
                                                                  {"four-axes", {2 * 96}},
                                                                  {"flat-or-square", {1024}},
                                                                  {"grid-of-1d-blocks", {43}},
                                                                  {"grid-stride", {10, 34, 58, 82}},
                                                                  {"pitched", {64}},
                                                                  {"split-between-gpus", {3 * 48, 4 * 48}},
                                                                  {"coalescing", {36}},
                                                                  {"array-of-structs", {20}},
                                                                  {"transpose-naive", {3 * 64}},
                                                                  {"transpose-padded", {66}},
                                                                  {"coarsened-multiply", {17, 21}},
                                                                  {"interleaved-sum", {8}},
                                                                  {"sparse-coo", {2}},
                                                                  {"fragments", {50, 51, 58, 59, 178, 179, 186, 187}},
                                                                  {"sparse-ell", {2, 6, 10, 14}}};
        EXPECT_EQ(cells_to_predict(task, test::run(job_of(scene)), progress), answers.at(lessons()[GetParam()].name));
        return;
    }
    const Scene started = with_task_started(scene);
    const auto marks_of = [&](const Scene& attempt) {
        return mark_task(attempt, started.job.source.text, test::runner(), {.backend = BackendChoice::Cpu}, progress);
    };
    const Marks at_the_start = marks_of(started);
    EXPECT_FALSE(at_the_start.are_all_met());
    EXPECT_EQ(at_the_start.problem, "") << "the starting code must run";
    const Marks solved = marks_of(with_task_solved(scene));
    EXPECT_TRUE(solved.are_all_met()) << solved.summary();
}

INSTANTIATE_TEST_SUITE_P(OfLessons, Tasks, testing::Range<std::size_t>(0, lessons().size()),
                         [](const auto& lesson) { return replace_all(lessons()[lesson.param].name, "-", "_"); });

} // namespace
} // namespace threadmap
