// Tasks and lectures in the window.
#include "base/files.hpp"
#include "code/module/compiled.hpp"
#include "driver.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

bool is_done(test::Driver& driver) {
    driver.settle();
    return driver.desk().preferences.tasks_done.contains(driver.desk().document.task_name());
}

TEST(Teaching, ATaskIsDoneOnlyWithTheRightValuesAndIsRemembered) {
    const test::ScratchFolder state;
    {
        test::Driver driver("naive-multiply", state.path("s"));
        EXPECT_FALSE(is_done(driver)) << "the lesson's own code earns nothing";
        driver.desk().start_task();
        std::string& code = driver.desk().editing.code();
        code = replace_all(code, "sum += 0;", "sum += a[y * n + k] * b[x * n + k];");
        EXPECT_FALSE(is_done(driver));
        EXPECT_FALSE(driver.desk().run.outcome()->analysis.has_errors());
        code = replace_all(code, "b[x * n + k]", "b[x + n * k]");
        EXPECT_TRUE(is_done(driver));
        driver.desk().store();
    }
    test::Driver later("", state.path("s"));
    EXPECT_EQ(later.desk().preferences.tasks_done, std::set<std::string>{"naive-multiply"});
}

TEST(Teaching, ANotebookListsItsCudaAndIsNeverSavedOver) {
    test::Driver driver;
    const std::string file = driver.folder.write(
        "two.py", "a = '__global__ void one(int* y) { *y = 1; }'\nb = '__global__ void two(int* y) { *y = 2; }'\n");
    driver.desk().open(file);
    ASSERT_EQ(driver.desk().pieces.size(), 2U);
    driver.desk().open(driver.desk().pieces[1].input);
    driver.settle();
    EXPECT_TRUE(driver.desk().pieces.empty());
    EXPECT_EQ(driver.desk().run.outcome()->plan->code->kernels.front().name, "two");
    EXPECT_FALSE(driver.desk().scene().source_is_file);
}

TEST(Teaching, ARequirementMustBeMetToo) {
    test::Driver driver("x-is-the-column");
    EXPECT_FALSE(is_done(driver));
    driver.desk().scene().formula->indexing = Indexing::Standard;
    EXPECT_TRUE(is_done(driver));
}

TEST(Teaching, ALectureIsWalkedWithTheKeysAndLeavesItsSceneAsItWas) {
    test::Driver driver(test::source_path("examples/course/tiling.toml"));
    window::Desk& desk = driver.desk();
    const workspace::Document opened = desk.document;
    driver.press(ImGuiKey_P);
    for (int step = 1; step < 8; ++step) driver.press(step % 2 == 0 ? ImGuiKey_RightArrow : ImGuiKey_PageDown);
    EXPECT_EQ(desk.scene().lesson.title, "Why the second barrier");
    EXPECT_TRUE(driver.verdict().contains("race"));
    desk.editing.code() = replace_all(desk.editing.code(), "// no barrier", "__syncthreads(); // asked for");
    driver.settle();
    EXPECT_FALSE(desk.run.outcome()->analysis.has_errors());
    driver.press(ImGuiKey_LeftArrow);
    EXPECT_EQ(desk.view().array, "a");
    ASSERT_EQ(desk.kept_work().size(), 1U);
    EXPECT_TRUE(read_text_file(desk.kept_work().front().path).contains("asked for"));
    driver.press(ImGuiKey_Escape);
    EXPECT_EQ(desk.document, opened);
    driver.press(ImGuiMod_Ctrl | ImGuiKey_Z);
    EXPECT_EQ(desk.document, opened);
}

} // namespace
} // namespace threadmap
