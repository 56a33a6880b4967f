// Web pages and slides, made by the command and opened in a real browser.
#include "base/files.hpp"
#include "browser.hpp"
#include "support/command.hpp"

#include <gtest/gtest.h>

#include <filesystem>

namespace threadmap {
namespace {

class Pages : public testing::Test {
protected:
    void SetUp() override {
        if (!test::has_programs("chromium")) GTEST_SKIP() << "it needs Chromium";
        browser.emplace();
    }
    void TearDown() override {
        if (browser) {
            EXPECT_EQ(join(browser->complaints, "\n"), "");
        }
    }

    test::Browser& open(const std::string& arguments, int width = 1300) {
        const test::Finished done =
            test::threadmap("render " + arguments + " --backend cpu -o page.html", folder.path());
        EXPECT_EQ(done.status, 0) << done.err;
        browser->open(folder.path("page.html"), width);
        return *browser;
    }

    test::ScratchFolder folder;
    std::optional<test::Browser> browser;
};

TEST_F(Pages, ACellLightsItsSourcesAndShowsItsArithmetic) {
    test::Browser& page = open("naive-multiply");
    const std::string at_rest = page.pixels();
    page.focus("canvas");
    page.press("ArrowRight", 4);
    page.press("ArrowDown", 10); // down a column of b, and on into c
    EXPECT_TRUE(
        page.text_of(".words").contains("c[2][3] was computed from 8 cells of a (row 2) and 8 cells of b (column 3)"))
        << page.text_of(".words");
    EXPECT_TRUE(page.text_of(".words").contains("x = blockIdx.x * blockDim.x + threadIdx.x = 0 * 4 + 3 = 3"));
    EXPECT_TRUE(page.text_of(".source .lit").contains("sum +="));
    EXPECT_NE(page.pixels(), at_rest);
    page.press("Escape");
    EXPECT_EQ(page.pixels(), at_rest);
    page.point(".source > :nth-child(8)", 0.2, 0.5);
    EXPECT_TRUE(page.text_of(".words").contains("what line 8 reads and writes"));
}

TEST_F(Pages, AVolumeTurnsIsSlicedAndFills) {
    test::Browser& page = open("volume");
    page.point("canvas", 0.5, 0.5);
    EXPECT_TRUE(page.text_of(".words").contains("blockIdx"));
    std::set<std::string> pictures{page.pixels()};
    page.drag("canvas", 0.3, 0.5);
    pictures.insert(page.pixels());
    page.focus("[aria-label='Slice z']");
    page.press("ArrowRight", 4);
    pictures.insert(page.pixels());
    page.focus("canvas");
    page.press("ArrowRight");
    EXPECT_TRUE(page.text_of(".words").contains("out[3]["));
    page.focus("[aria-label='Step']");
    page.press("ArrowRight", 3);
    pictures.insert(page.pixels());
    EXPECT_TRUE(page.text_of(".words").contains("After block (1,0,0)")) << page.text_of(".words");
    EXPECT_EQ(pictures.size(), 4U);
}

TEST_F(Pages, SlidersAndTabsShowRunsThatWereRecorded) {
    folder.write("s.toml", R"(version = 1
formula = { size = [8], block = [4] }
variant = [{ title = "Guarded" }, { title = "Bare", formula.guard = "none" }])");
    test::Browser& page = open("s.toml --vary nx=7..9");
    page.click_button("Bare");
    EXPECT_TRUE(page.text_of(".verdict").contains("✓"));
    page.focus("[aria-label='nx']");
    page.press("ArrowRight");
    EXPECT_TRUE(page.text_of(".verdict").contains("✗ 3 ")) << page.text_of(".verdict");
    page.click_button("Guarded");
    EXPECT_TRUE(page.text_of(".details").contains("9 cells"));
}

TEST_F(Pages, ALectureFollowsTheArrowKeysAndStaysLive) {
    test::Browser& page = open(test::source_path("examples/course/tiling.toml"));
    page.click("canvas");
    page.press("ArrowRight", 6);
    page.press("PageDown");
    EXPECT_EQ(page.text_of("h1"), "Why the second barrier");
    EXPECT_TRUE(page.text_of(".verdict").contains("race") && page.text_of(".source").contains("no barrier"));
    page.press("ArrowLeft");
    page.point("canvas", 0.5, 0.5);
    EXPECT_TRUE(page.text_of(".words").contains("2 reads")) << page.text_of(".words");
}

TEST_F(Pages, UsersTextStaysText) {
    const std::string evil = "</title></script><img src=//a.invalid/x onerror=document.title=1><!--";
    folder.write("s.toml",
                 "version = 1\n[lesson]\ntitle = '" + evil + "'\ntext = '" + evil + "'\n[view]\nnote = 'out[0]: " +
                     evil + "'\nlayout = 'mapping'\n[launch]\ngrid = 1\nblock = 1\narrays.out = 1\n[source]\ncode = '" +
                     "__global__ void k(int* out) { *out = printf(\"" + evil + "\"); }'\n");
    test::Browser& page = open("s.toml");
    EXPECT_EQ(page.evaluate("document.title"), evil);
    EXPECT_EQ(page.text_of("h1"), evil);
    EXPECT_EQ(page.text_of(".output"), evil);
    EXPECT_TRUE(page.text_of(".source").contains(evil));
    EXPECT_EQ(page.evaluate("document.images.length"), 0);
}

TEST_F(Pages, TheSiteHasEveryLessonForAPhoneAndRemembersAPrediction) {
    ASSERT_EQ(test::threadmap("site --backend cpu -o site", folder.path()).status, 0);
    for (const nlohmann::json& lesson :
         test::json_of(test::threadmap("lessons --json")).value("lessons", nlohmann::json())) {
        const std::string file = folder.path("site/" + lesson["name"].get<std::string>() + ".html");
        EXPECT_LT(std::filesystem::file_size(file), 2'000'000U) << file;
        browser->open(file, 380);
        EXPECT_EQ(browser->text_of("h1"), lesson["title"].get<std::string>());
        EXPECT_EQ(browser->evaluate("document.documentElement.scrollWidth"), 380) << file;
        browser->focus("canvas");
        browser->press("ArrowRight");
        EXPECT_FALSE(browser->text_of(".words").contains("Point at a cell")) << file;
    }
    browser->open(folder.path("site/first-steps.html"));
    browser->click_button("A hint");
    EXPECT_TRUE(browser->text_of(".task").contains("Hint 1") && !browser->text_of(".task").contains("Hint 2"));
    browser->click_button("Predict");
    browser->press("ArrowRight", 7);
    browser->press("Enter");
    EXPECT_EQ(browser->text_of(".reply"), "It is not out[6].");
    browser->press("ArrowRight");
    browser->press("Enter");
    EXPECT_TRUE(browser->text_of(".reply").contains("Right."));
    browser->open(folder.path("site/index.html"));
    EXPECT_EQ(browser->text_of(".card"), "✓ Eight cells, ten threads");
    EXPECT_EQ(browser->evaluate("document.querySelectorAll('.card .passed').length"), 1);
}

TEST_F(Pages, FeedbackHasTheMarksAndThePictureOfTheFirstFailure) {
    const std::string course = test::source_path("examples/course/");
    test::threadmap("grade " + course + "homework.toml " + course + "submissions -o results", folder.path());
    browser->open(folder.path("results/students/team-2/feedback.html"));
    EXPECT_EQ(browser->text_of(".marks h2"), "6 of 10 points");
    EXPECT_TRUE(browser->text_of(".caption").contains("w=33, h=5"));
    EXPECT_TRUE(browser->text_of(".verdict").contains("out of bounds"));
    EXPECT_GT(browser->evaluate("document.querySelector('canvas').width"), 300);
}

TEST(Handouts, ARunThatIsTooLargeIsRefusedWithASizeThatFits) {
    const test::ScratchFolder folder;
    const test::Finished refused = test::threadmap("render naive-multiply --arg n=400 -o page.html", folder.path());
    EXPECT_EQ(refused.status, 2);
    EXPECT_TRUE(refused.err.contains("It would fit with --arg n=50.")) << refused.err;
    EXPECT_FALSE(std::filesystem::exists(folder.path("page.html")));
}

TEST(Handouts, ALectureIsASlideForEachStep) {
    if (!test::has_programs("pdftotext")) GTEST_SKIP() << "it needs pdftotext";
    const test::ScratchFolder folder;
    const std::string render = "render " + test::source_path("examples/course/tiling.toml") + " --backend cpu ";
    ASSERT_EQ(test::threadmap(render + "-o slides.pdf", folder.path()).status, 0);
    const std::string text = test::run_process({"pdftotext", folder.path("slides.pdf"), "-"}).out;
    const std::vector<std::string_view> pages = split(text, '\f');
    ASSERT_EQ(pages.size(), 11U);
    EXPECT_TRUE(pages[7].contains("Why the second barrier") && pages[7].contains("a quick thread loads"));
    ASSERT_EQ(test::threadmap(render + "--slide 8 -o one.svg", folder.path()).status, 0);
    EXPECT_TRUE(read_text_file(folder.path("one.svg")).contains("Threads race"));
}

TEST(Handouts, ATeachersFolderBecomesASiteInOrderOrNotAtAll) {
    const test::ScratchFolder folder;
    std::filesystem::create_directory(folder.path("mine"));
    for (const char* const name : {"10-last", "2-first"})
        folder.write(std::string("mine/") + name + ".toml", "version = 1\nformula.size = [8]\n");
    const std::string broken =
        folder.write("mine/3-broken.toml", "version = 1\nsource.code = '__global__ void k() { x }'\n");
    const test::Finished refused = test::threadmap("site mine -o site", folder.path());
    EXPECT_TRUE(refused.status == 2 && refused.err.contains("broken")) << refused.err;
    EXPECT_FALSE(std::filesystem::exists(folder.path("site")));
    std::filesystem::remove(broken);
    ASSERT_EQ(test::threadmap("site mine -o site", folder.path()).status, 0);
    if (!test::has_programs("chromium")) return;
    test::Browser browser;
    browser.open(folder.path("site/first.html"));
    EXPECT_EQ(browser.evaluate("document.querySelector('nav a:last-child').getAttribute('href')"), "./last.html");
}

} // namespace
} // namespace threadmap
