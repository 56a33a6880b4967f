// Places are those of a 1280x720 window.
#include "base/files.hpp"
#include "support/command.hpp"
#include "window/driver.hpp"

#include <glad/glad.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <random>

namespace threadmap {
namespace {

constexpr ImGuiKeyChord ctrl = ImGuiMod_Ctrl;
constexpr const char* all_once = "Every cell written exactly once";
constexpr const char* ramp =
    "__global__ void k(int* y, int n) {\n  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  if (i < n) y[i] = i;\n}\n";

/// Clicks down a column until something has happened, so that a test does not depend on the length of a text.
bool click_until(test::Driver& driver, float x, const std::function<bool()>& has_happened) {
    for (int y = 90; y < 500 && !has_happened(); y += 18) driver.click(x, static_cast<float>(y));
    return has_happened();
}

TEST(Interface, StartsOnTheFirstLessonAndPicksACell) {
    test::Driver driver;
    EXPECT_EQ(driver.desk().document.lesson, "first-steps");
    EXPECT_EQ(driver.verdict(), all_once);
    driver.click(render::Spot::of(CellRef{0, 3}));
    EXPECT_EQ(driver.desk().focus.cell(), (window::PickedCell{"out", 3}));
}

TEST(Interface, ADragIsOneStepOfUndo) {
    test::Driver driver;
    driver.drag({130, 80}, {330, 80});
    const u64 cells = driver.desk().run.outcome()->plan->arrays[0].cells();
    EXPECT_GT(cells, 20U);
    driver.press(ctrl | ImGuiKey_Z);
    EXPECT_EQ(driver.desk().run.outcome()->plan->arrays[0].cells(), 8U);
    driver.press(ctrl | ImGuiMod_Shift | ImGuiKey_Z);
    EXPECT_EQ(driver.desk().run.outcome()->plan->arrays[0].cells(), cells);
}

TEST(Interface, AShortcutCountsWhenCtrlIsLetGoWithinTheSameFrame) {
    test::Driver driver;
    ImGuiIO& io = ImGui::GetIO();
    io.AddKeyEvent(ImGuiMod_Ctrl, true);
    driver.frame();
    io.AddKeyEvent(ImGuiKey_E, true);
    io.AddKeyEvent(ImGuiMod_Ctrl, false);
    io.AddKeyEvent(ImGuiKey_E, false);
    driver.settle();
    EXPECT_TRUE(driver.desk().arrangement.shows_export);
    EXPECT_FALSE(io.KeyCtrl);
}

TEST(Interface, AppliesAFixAndUndoesIt) {
    test::Driver driver("puzzle-edge");
    driver.desk().arrangement.tab = window::Tab::Findings;
    ASSERT_TRUE(click_until(driver, 1030, [&] { return driver.verdict() == all_once; }));
    EXPECT_EQ(driver.desk().scene().formula->grid_rule, GridRule::RoundUp);
    driver.press(ctrl | ImGuiKey_Z);
    EXPECT_EQ(driver.verdict(), "70 of 198 cells never written");
}

TEST(Interface, AnErrorKeepsThePictureAndOneClickMendsIt) {
    test::Driver driver;
    ImGui::SetClipboardText(ramp);
    driver.press(ctrl | ImGuiKey_V);
    EXPECT_EQ(driver.verdict(), all_once);
    EXPECT_TRUE(driver.desk().run.outcome()->plan->notes.at(0).starts_with("Guessed"));
    driver.click(200, 600);
    driver.press(ImGuiKey_Backspace);
    driver.press(ImGuiKey_Backspace);
    driver.type("y[0] –= other; }");
    driver.press(ImGuiKey_Escape);
    EXPECT_TRUE(driver.verdict().contains("dash")) << driver.verdict();
    EXPECT_TRUE(driver.desk().run.picture());
    EXPECT_TRUE(
        click_until(driver, 1030, [&] { return driver.desk().scene().job.source.text.contains("y[0] -= other"); }));
    EXPECT_TRUE(driver.verdict().contains("other")) << driver.verdict();
}

TEST(Interface, APasteFromAPageRunsAsItIsAndOneClickTidiesIt) {
    test::Driver driver;
    const std::string pasted = std::string("Here is my kernel:\n") + ramp;
    ImGui::SetClipboardText(pasted.c_str());
    driver.press(ctrl | ImGuiKey_V);
    EXPECT_EQ(driver.verdict(), all_once);
    EXPECT_EQ(driver.desk().scene().job.source.text, pasted);
    EXPECT_TRUE(click_until(driver, 1030, [&] { return driver.desk().run.outcome()->warnings.empty(); }));
    EXPECT_EQ(driver.desk().scene().job.source.text, "// " + pasted);
}

TEST(Interface, APastedIndexIsDrawnWithNoClick) {
    test::Driver driver;
    ImGui::SetClipboardText("id = blockIdx.x * blockDim.x + threadIdx.x");
    driver.press(ctrl | ImGuiKey_V);
    ASSERT_TRUE(driver.desk().run.picture());
    EXPECT_EQ(driver.desk().run.picture()->array().name, "probe");
    EXPECT_EQ(driver.desk().run.outcome()->analysis.status(), CheckStatus::Incomplete);
}

TEST(Interface, ReloadsAFileSavedElsewhere) {
    const test::ScratchFolder folder;
    test::Driver driver(folder.write("k.cu", ramp));
    folder.write("k.cu", replace_all(ramp, "y[i]", "y[i / 2]"));
    driver.settle();
    EXPECT_TRUE(driver.verdict().contains("several threads"));
}

TEST(Interface, RestoresUnsavedCodeAndKeepsItWhenSomethingElseIsOpened) {
    const test::ScratchFolder state;
    {
        test::Driver driver("", state.path());
        driver.desk().open_code(ramp);
        driver.desk().store();
    }
    EXPECT_EQ(test::Driver("", state.path()).desk().scene().job.source.text, ramp);
    EXPECT_EQ(open_input(test::Driver("volume", state.path()).desk().preferences.recent_files.at(0)).job.source.text,
              ramp);
}

TEST(Interface, ExportsWhatRenderMakesOfTheSavedScene) {
    test::Driver driver("volume");
    driver.drag({600, 300}, {660, 330});
    EXPECT_NE(driver.desk().view().camera, Camera{});
    driver.chosen_file = driver.folder.path("scene.toml");
    driver.press(ctrl | ImGuiKey_S);
    driver.chosen_file = driver.folder.path("window.png");
    driver.press(ctrl | ImGuiKey_E);
    driver.click(129, 433);
    ASSERT_EQ(test::threadmap("render scene.toml -o headless.png", driver.folder.path()).status, 0);
    EXPECT_TRUE(read_file(driver.folder.path("window.png"), 1 << 24) ==
                read_file(driver.folder.path("headless.png"), 1 << 24));
}

TEST(Interface, AsksForATypedNameWhereThereIsNoDialog) {
    test::Driver driver;
    driver.chosen_file.reset();
    driver.press(ctrl | ImGuiKey_O);
    driver.type(driver.folder.write("typed.cu", ramp).c_str());
    driver.press(ImGuiKey_Enter);
    EXPECT_EQ(driver.desk().document.title(), "typed.cu");
}

void act_at_random(test::Driver& driver, std::mt19937& random) {
    ImGuiIO& io = ImGui::GetIO();
    const auto below = [&](std::size_t count) { return static_cast<int>(random() % count); };
    const auto move = [&] {
        const int x = below(static_cast<std::size_t>(io.DisplaySize.x));
        io.AddMousePosEvent(
            static_cast<float>(x),
            static_cast<float>(below(below(2) == 0 ? 280 : static_cast<std::size_t>(io.DisplaySize.y))));
    };
    constexpr std::array<ImGuiKeyChord, 22> keys{ImGuiKey_Escape,    ImGuiKey_Escape,
                                                 ImGuiKey_Escape,    ImGuiKey_Enter,
                                                 ImGuiKey_Backspace, ImGuiKey_Tab,
                                                 ImGuiKey_Space,     ImGuiKey_RightArrow,
                                                 ImGuiKey_PageDown,  ImGuiKey_PageDown,
                                                 ImGuiKey_C,         ImGuiKey_G,
                                                 ImGuiKey_K,         ImGuiKey_O,
                                                 ImGuiKey_T,         ImGuiKey_F,
                                                 ctrl | ImGuiKey_Z,  ctrl | ImGuiKey_S,
                                                 ctrl | ImGuiKey_O,  ctrl | ImGuiKey_0,
                                                 ctrl | ImGuiKey_E,  ctrl | ImGuiMod_Shift | ImGuiKey_Z};
    const int action = below(100);
    if (action < 65) {
        const int button = below(12) == 0 ? 1 : 0;
        move();
        io.AddMouseButtonEvent(button, true);
        if (action < 10) move();
        io.AddMouseButtonEvent(button, false);
    } else if (action < 70) {
        io.AddMouseWheelEvent(0, static_cast<float>(below(9) - 4));
    } else if (action < 76) {
        io.AddInputCharactersUTF8(std::array{"0", "7", "-1", "x", "%s", ",", "é", "(", "1..3", "##"}[below(10)]);
    } else if (action < 98) {
        test::Driver::queue_keys(keys[below(keys.size())]);
    } else {
        driver.desk().open(lessons()[below(lessons().size())].name);
        driver.desk().arrangement.is_presenting = below(12) == 0;
        io.DisplaySize = below(4) == 0 ? ImVec2{640, 400} : ImVec2{1000, 600};
        driver.chosen_file = std::array<std::optional<std::string>, 5>{"a.toml", "b.svg", "c.cu", "missing/d.png",
                                                                       std::nullopt}[below(5)];
    }
    for (int i = 0; i < 3; ++i) driver.frame();
}

/// THREADMAP_ACTIONS sets another number of them, as `./run soak` does.
TEST(Interface, SurvivesRandomActions) {
    const char* const asked = std::getenv("THREADMAP_ACTIONS");
    const int actions = asked != nullptr ? std::stoi(asked) : 500;
    test::Driver driver;
    std::filesystem::current_path(driver.folder.path());
    std::mt19937 random(1);
    const auto heap_at_rest = [&] {
        driver.desk().pinned.unpin();
        driver.desk().open("first-steps");
        driver.settle();
        return mallinfo2().uordblks + mallinfo2().hblkhd;
    };
    std::size_t halfway = 0;
    for (int action = 0; action < actions; ++action) {
        act_at_random(driver, random);
        ASSERT_EQ(glGetError(), GL_NO_ERROR) << "after action " << action;
        if (action == actions / 2) halfway = heap_at_rest();
    }
    // The caches of compiled code, glyphs and thumbnails are bounded, but may still be filling.
    EXPECT_LT(heap_at_rest(), halfway + (std::size_t{48} << 20U));
}

} // namespace
} // namespace threadmap
