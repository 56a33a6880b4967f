// The real window on Xvfb and on Weston, driven from outside as a user would drive it.
#include "base/files.hpp"
#include "support/command.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <regex>

namespace threadmap {
namespace {

using Words = std::vector<std::string>;

std::string script(const std::string& name) {
    return test::source_path("tests/window/" + name);
}

void append(Words& words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
}

struct Desktop {
    bool is_wayland = false;
    std::string driver; ///< for THREADMAP_OPENGL
};

class RealWindow : public testing::TestWithParam<Desktop> {
protected:
    void SetUp() override {
        if (!test::has_x_tools()) GTEST_SKIP() << "it needs Xvfb, xdotool and xwd";
        if (GetParam().is_wayland && !test::has_programs("weston")) GTEST_SKIP() << "it needs Weston";
    }

    test::Finished drive(int scale, const Words& steps, std::vector<Setting> environment = {}) const {
        Words words{script("on-a-display"), fmt::format("{}x{}", 1280 * scale, 720 * scale)};
        if (GetParam().is_wayland)
            append(words, {script("on-weston"), "nested", std::to_string(scale)});
        else if (scale > 1)
            append(words, {"sh", "-c", R"(xprop -root -f RESOURCE_MANAGER 8s -set RESOURCE_MANAGER "$0" && "$@")",
                           fmt::format("Xft.dpi: {}", 96 * scale)});
        append(words, {"bash", script("drive.sh"), test::built_program("threadmap")});
        append(words, steps);
        for (const char* const name : {"XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"})
            environment.push_back({name, folder.path()});
        environment.push_back({"THREADMAP_OPENGL", GetParam().driver});
        return test::run_process(words, environment, folder.path());
    }

    /// The lowest patch of the second block's colour is a cell, which is about 52 pixels wide before scaling.
    int width_of_a_cell() const {
        constexpr std::string_view orange("\x00\x9F\xE6", 3); // xwd keeps blue, green, red and a spare byte
        const std::string screen = read_file(folder.path("screen.xwd"), 1 << 26);
        int width = 0;
        for (std::size_t at = screen.rfind(orange); screen.compare(at, 3, orange) == 0; at -= 4) ++width;
        return width;
    }

    test::ScratchFolder folder;
};

TEST_P(RealWindow, DrawsAnswersAndQuits) {
    const test::Finished done = drive(
        1, GetParam().is_wayland ? Words{}
                                 : (test::has_programs("xclip") ? Words{"copy", "next_lesson"} : Words{"next_lesson"}));
    ASSERT_EQ(done.status, 0) << done.out << done.err;
    EXPECT_NEAR(width_of_a_cell(), 52, 4);
}

TEST_P(RealWindow, OpensWhatIsPastedDroppedOrChosenInADialog) {
    if (!test::has_programs(GetParam().is_wayland ? "zenity wl-copy" : "zenity xclip") ||
        test::run_process({"sh", "-c", "/usr/bin/python3 -c 'import gi; gi.require_version(\"Gtk\", \"3.0\")'"})
                .status != 0)
        GTEST_SKIP() << "it needs zenity, xclip or wl-clipboard, and Python's GTK 3";
    const test::Finished done = drive(1, {"paste", "drop", "dialog"});
    EXPECT_EQ(done.status, 0) << done.out << done.err;
}

TEST_P(RealWindow, FollowsTheMonitorsScale) {
    if (!test::has_programs("xprop")) GTEST_SKIP() << "it needs xprop";
    const test::Finished done = drive(2, {}, {{"WAYLAND_DEBUG", "client"}});
    ASSERT_EQ(done.status, 0) << done.out;
    EXPECT_NEAR(width_of_a_cell(), 104, 8);
    if (!GetParam().is_wayland) return;
    // The compositor would enlarge a small buffer too, and blur it. This one is over 2,000 by 1,200 pixels.
    EXPECT_TRUE(std::regex_search(done.err, std::regex(R"(create_buffer\(.*, 0, 2\d\d\d, 12\d\d,)")));
}

// With no driver named, the machine's draws wherever there is one.
INSTANTIATE_TEST_SUITE_P(Desktops, RealWindow,
                         testing::Values(Desktop{false, ""}, Desktop{true, ""}, Desktop{false, "bundled"},
                                         Desktop{true, "bundled"}),
                         [](const auto& each) {
                             return std::string(each.param.is_wayland ? "Weston" : "Xvfb") +
                                    (each.param.driver.empty() ? "" : "Bundled");
                         });

/// It has no keyboard and no pointer, and nothing outside can see its screen.
TEST(HeadlessWeston, IsGivenFramesUntilTheProgramIsToldToEnd) {
    if (!test::has_programs("weston")) GTEST_SKIP() << "it needs Weston";
    const std::string watch = R"sh(
        WAYLAND_DEBUG=client "$0" 2>log &
        for _ in $(seq 600); do grep -qs 'set_title("Eight cells' log && break; sleep 0.1; done
        kill $! && wait $!)sh";
    for (const char* const driver : {"", "bundled"}) {
        const test::ScratchFolder folder;
        const test::Finished done = test::run_process(
            {script("on-weston"), "headless", "1", "sh", "-c", watch, test::built_program("threadmap")},
            {{"XDG_STATE_HOME", folder.path()}, {"THREADMAP_OPENGL", driver}}, folder.path());
        EXPECT_EQ(done.status, 0) << done.err;
        const std::string log = read_text_file(folder.path("log"));
        EXPECT_TRUE(log.contains("set_title(\"Eight cells"));
        EXPECT_TRUE(std::regex_search(log, std::regex(R"(create_buffer\(.*, 0, 1216, 633,)"))) << driver;
    }
}

TEST(NoDisplay, NamesTheHeadlessCommands) {
    const test::ScratchFolder folder;
    for (const std::string& socket : {std::string(), folder.path("gone")}) {
        const test::Finished done = test::threadmap("", {}, {{"DISPLAY", ""}, {"WAYLAND_DISPLAY", socket}});
        EXPECT_EQ(done.status, 2);
        EXPECT_TRUE(done.err.contains("no display") && done.err.contains("check") && done.err.contains("render"))
            << done.err;
    }
}

} // namespace
} // namespace threadmap
