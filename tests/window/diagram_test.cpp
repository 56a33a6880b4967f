// Diagrams in the window. Places are those of a 1280x720 window.
#include "window/driver.hpp"

#include <gtest/gtest.h>
#include <imgui_internal.h>

namespace threadmap {
namespace {

using render::Spot;

constexpr const char* mirror = R"(__global__ void k(const int* in, int* out) {
  __shared__ int tile[4][4];
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * 4 + x];
  __syncthreads();
  out[y * 4 + x] = tile[y][3 - x];
})";

class DiagramWindow : public testing::Test {
protected:
    DiagramWindow() {
        driver.desk().open_code(mirror);
        driver.desk().scene().job.launch = {.grid = "1", .block = "4,4", .arrays = {{"in", "4,4"}, {"out", "4,4"}}};
        driver.settle();
    }
    CellRef cell(const std::string& array, s64 offset) {
        return {driver.desk().run.outcome()->plan->find_array(array).value(), offset};
    }
    const render::Light& light() const { return *driver.renderer().light(); }
    const render::Diagram& diagram() { return *driver.desk().run.picture()->diagram; }
    void move_to(ImVec2 place) {
        ImGui::GetIO().AddMousePosEvent(place.x, place.y);
        driver.frame();
    }

    test::Driver driver;
};

TEST_F(DiagramWindow, ThePictureGetsMostOfTheWindowAndTheColumnsFoldAway) {
    const auto share = [&] {
        const render::Size size = driver.renderer().plate()->size;
        return size.width * size.height / (1280.0 * 720);
    };
    EXPECT_GT(share(), 0.5);
    driver.press(ImGuiKey_2);
    EXPECT_LT(share(), 0.5);
    driver.press(ImGuiKey_2);
    driver.press(ImGuiKey_1);
    EXPECT_GT(share(), 0.72);
}

TEST_F(DiagramWindow, TheLightFollowsThePointerInOneFrameAndAClickKeepsIt) {
    move_to(driver.place_of(Spot::of(cell("out", 4))));
    EXPECT_EQ(light().cells, (std::map<CellRef, render::Glow>{{cell("in", 7), render::Glow::Read},
                                                              {cell("tile", 7), render::Glow::Passed},
                                                              {cell("out", 4), render::Glow::Written}}));
    EXPECT_EQ(driver.desk().focus.lit_lines, (std::set{4, 6}));
    driver.click(Spot::of(cell("out", 4)));
    move_to({900, 10});
    EXPECT_EQ(driver.desk().view().trace, "out[1][0]");
    EXPECT_TRUE(light().cells.contains(cell("in", 7)));
    driver.press(ImGuiKey_Escape);
    EXPECT_EQ(driver.desk().view().trace, "");
}

TEST_F(DiagramWindow, PointingAtALineOfTheSourceLightsItsCells) {
    for (int y = 200; y < 600 && light().line != 4; y += 8) move_to({150, static_cast<float>(y)});
    EXPECT_EQ(light().line, 4);
    EXPECT_TRUE(light().cells.contains(cell("in", 0)));
    EXPECT_FALSE(light().cells.contains(cell("out", 0)));
}

TEST_F(DiagramWindow, PointingAtACellOfASingleArrayLightsTheLineThatWroteIt) {
    driver.desk().view().array = "out";
    driver.settle();
    ASSERT_FALSE(driver.desk().run.picture()->diagram);
    for (int i = 0; i < 500 && driver.desk().focus.lit_lines.empty(); ++i) {
        move_to({780, 300});
        driver.settle();
    }
    EXPECT_EQ(driver.desk().focus.lit_lines, std::set{6});
    move_to({900, 10});
    EXPECT_TRUE(driver.desk().focus.lit_lines.empty());
}

TEST_F(DiagramWindow, TheArrowsStepThroughTheBlockBothWays) {
    driver.press(ImGuiKey_RightArrow);
    driver.press(ImGuiKey_RightArrow);
    EXPECT_EQ(light().cells.at(cell("tile", 0)), render::Glow::Read);
    driver.press(ImGuiKey_LeftArrow);
    EXPECT_EQ(light().cells.at(cell("tile", 0)), render::Glow::Written);
    driver.desk().player.set_pace(window::Pace::LineOfOneBlock);
    driver.settle();
    EXPECT_EQ(light().lines, std::set{3});
}

TEST_F(DiagramWindow, ARowOfTheCostTableOpensItsRequest) {
    driver.desk().arrangement.show(window::Tab::Cost);
    for (int y = 80; y < 200 && driver.desk().view().layout == Layout::Auto; y += 10)
        driver.click(1100, static_cast<float>(y));
    ASSERT_EQ(diagram().requests.size(), 1U);
    EXPECT_EQ(diagram().layout, Layout::Sectors);
    EXPECT_EQ(diagram().requests[0].request.line, 4);
}

TEST_F(DiagramWindow, ATraceAndANoteOfAnArrayThatAnEditTookAwayAreKeptAndPassedOver) {
    driver.click(Spot::of(cell("out", 4)));
    driver.desk().focus.set_note("mine");
    driver.settle();
    EXPECT_EQ(diagram().callouts.at(0).text, "mine");
    driver.desk().scene().job.launch.arrays[1].value = "16";
    driver.settle();
    EXPECT_EQ(driver.desk().run.view_problem(), "");
    EXPECT_TRUE(diagram().callouts.empty());
    EXPECT_EQ(driver.desk().view().notes.size(), 1U);
}

TEST_F(DiagramWindow, AValueThatIsLaterOverwrittenStaysLitWhenItIsClicked) {
    driver.desk().open("reduction");
    driver.settle();
    const std::vector<render::Mark>& marks = driver.renderer().plate()->marks;
    const Spot first =
        std::ranges::find(marks, cell("part", 0), [](const render::Mark& mark) { return mark.spot.cell; })->spot;
    driver.click(first);
    move_to({900, 10});
    EXPECT_EQ(light().trace.value().sources, (CellSets{{cell("in", 0).array, {0}}}));
}

TEST_F(DiagramWindow, EscapeClosesAMenu) {
    driver.click(460, 86);
    ASSERT_FALSE(ImGui::GetCurrentContext()->OpenPopupStack.empty());
    driver.press(ImGuiKey_Escape);
    EXPECT_TRUE(ImGui::GetCurrentContext()->OpenPopupStack.empty());
}

TEST_F(DiagramWindow, AFigureIsCopied) {
    driver.press(ImGuiMod_Ctrl | ImGuiKey_E);
    driver.click(190, 433);
    EXPECT_TRUE(driver.copied_png.starts_with("\x89PNG"));
    EXPECT_TRUE(driver.copied_png.ends_with("IEND\xAE\x42\x60\x82"));
}

} // namespace
} // namespace threadmap
