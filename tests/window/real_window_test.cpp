#include "base/files.hpp"
#include "support/command.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

TEST(RealWindow, DrawsAndAnswersUnderXvfb) {
    if (!test::has_x_tools()) GTEST_SKIP() << "it needs Xvfb, xdotool and xwd";
    const test::ScratchFolder folder;
    const test::Finished done =
        test::run_process({test::source_path("tests/window/on-a-display"), "1280x720", "bash",
                           test::source_path("tests/window/drive.sh"), test::built_program("threadmap")},
                          {{"XDG_STATE_HOME", folder.path()}}, folder.path());
    ASSERT_EQ(done.status, 0) << done.out << done.err;
    // xwd keeps a pixel as blue, green, red; these are the colours of the first two blocks.
    const std::string screen = read_file(folder.path("screen.xwd"), 1 << 26);
    for (const std::string_view color : {std::string_view("\xE9\xB4\x56"), std::string_view("\x00\x9F\xE6", 3)}) {
        int pixels = 0;
        for (std::size_t at = screen.find(color); at != std::string::npos; at = screen.find(color, at + 3)) ++pixels;
        EXPECT_GT(pixels, 5000);
    }
    EXPECT_TRUE(read_text_file(folder.path("threadmap/state.toml")).contains("local-and-global"));
}

TEST(RealWindow, WithoutADisplayNamesTheHeadlessCommands) {
    const test::Finished done =
        test::run_process({"env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", test::built_program("threadmap")});
    EXPECT_EQ(done.status, 2);
    EXPECT_TRUE(done.err.contains("no display") && done.err.contains("check") && done.err.contains("render"))
        << done.err;
}

} // namespace
} // namespace threadmap
