// The focus, the player, the pinned run and undo, as their keys reach them.
#include "window/driver.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

TEST(Parts, TheFocusGoesToTheFaultAndEscapeLetsGo) {
    test::Driver driver("puzzle-edge");
    window::Focus& focus = driver.desk().focus;
    driver.press(ImGuiKey_G);
    EXPECT_EQ(focus.cell(), (window::PickedCell{"out", 16}));
    focus.select_thread(17);
    EXPECT_EQ(focus.threads().value().thread, 17 % driver.desk().run.outcome()->plan->launches[0].block.volume());
    focus.light_line(2);
    driver.press(ImGuiKey_Escape);
    EXPECT_FALSE(focus.cell() || focus.threads() || focus.line() != 0);
}

TEST(Parts, ThePlayerRunsToTheEndAndStepsBack) {
    test::Driver driver("image");
    window::Player& player = driver.desk().player;
    player.set_pace(window::Pace::Block);
    driver.press(ImGuiKey_Space);
    for (int turns = 0; turns < 50 && player.is_playing(); ++turns) driver.settle();
    EXPECT_EQ(player.step(), 12);
    driver.press(ImGuiKey_LeftArrow);
    EXPECT_EQ(player.step(), 11);
}

TEST(Parts, APinnedRunStaysWhileAnotherLessonIsOpened) {
    test::Driver driver;
    driver.press(ImGuiKey_K);
    driver.press(ImGuiKey_PageDown);
    const workspace::LiveRun& pinned = driver.desk().pinned.run();
    while (pinned.progress() != nullptr) driver.settle();
    ASSERT_NE(pinned.outcome(), nullptr);
    EXPECT_EQ(pinned.outcome()->plan->arrays[0].cells(), 8U);
    EXPECT_EQ(driver.desk().run.outcome()->plan->arrays[0].cells(), 32U);
}

TEST(Parts, AChangeAfterUndoLeavesNothingToRedo) {
    test::Driver driver;
    for (const ImGuiKeyChord keys : std::array<ImGuiKeyChord, 4>{ImGuiKey_C, ImGuiMod_Ctrl | ImGuiKey_Z, ImGuiKey_O,
                                                                 ImGuiMod_Ctrl | ImGuiMod_Shift | ImGuiKey_Z})
        driver.press(keys);
    EXPECT_EQ(driver.desk().view().color, ColorBy::Auto);
    EXPECT_TRUE(driver.desk().view().only_faults);
}

} // namespace
} // namespace threadmap
