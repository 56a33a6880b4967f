// The archive and an installed copy, from another folder, with a cleared environment and as an ordinary user.
#include "base/files.hpp"
#include "support/command.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

namespace threadmap {
namespace {

namespace fs = std::filesystem;

class Package : public testing::Test {
protected:
    void SetUp() override {
        if (test::built_program("threadmap") != test::source_path("build/threadmap") ||
            !fs::exists(test::source_path(".env")))
            GTEST_SKIP() << "only what ./run builds is packaged";
        fs::permissions(folder.path(), fs::perms::all);
    }

    test::Finished as_a_stranger(const std::string& script, bool with_display = false) const {
        std::vector<std::string> words{"sh", "-c", R"(exec env -i DISPLAY="$DISPLAY" HOME="$PWD" /bin/sh -ec "$0")",
                                       script};
        if (geteuid() == 0)
            words.insert(words.begin(), {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"});
        if (with_display) words.insert(words.begin(), {test::source_path("tests/window/on-a-display"), "1280x720"});
        return test::run_process(words, {}, folder.path());
    }

    void expect_to_work(const std::string& program) const {
        folder.write("half.cu", "#include <cuda_fp16.h>\n__global__ void k(__half* y) { y[threadIdx.x] = 1; }\n");
        const test::Finished done =
            as_a_stranger(program + " check half.cu --grid 1 --block 8 --array y=8; LD_DEBUG=files " + program +
                          " render volume -o a.png");
        EXPECT_EQ(done.status, 0) << done.out;
        EXPECT_TRUE(done.err.contains("lib/threadmap/bin/../lib/libnvrtc"));
        EXPECT_FALSE(done.err.contains(test::source_path(".env")));
        EXPECT_TRUE(read_file(folder.path("a.png"), 1 << 24).starts_with("\x89PNG"));
        const test::Finished bundled = as_a_stranger("THREADMAP_OPENGL=bundled LD_DEBUG=files " + program +
                                                     " render volume --title 线程 -o a.svg");
        EXPECT_EQ(bundled.status, 0);
        EXPECT_TRUE(bundled.err.contains("lib/threadmap/software-gl/lib/libLLVM"));
        EXPECT_FALSE(bundled.err.contains(fs::canonical(test::source_path(".env")).string()));
        EXPECT_TRUE(read_file(folder.path("a.svg"), 1 << 24).contains("<path")) << "the Chinese font is missing";
        if (!test::has_x_tools()) return;
        folder.write("drive.sh", read_text_file(test::source_path("tests/window/drive.sh")));
        const test::Finished window =
            as_a_stranger("PATH=/usr/bin:/bin /bin/bash drive.sh " + program + " next_lesson", true);
        EXPECT_EQ(window.status, 0) << window.out << window.err;
        if (!test::has_programs("weston")) return;
        folder.write("on-weston", read_text_file(test::source_path("tests/window/on-weston")));
        const test::Finished wayland = as_a_stranger(
            "export PATH=/usr/bin:/bin XDG_STATE_HOME=$PWD/wayland; bash on-weston nested 1 bash drive.sh " + program,
            true);
        EXPECT_EQ(wayland.status, 0) << wayland.out << wayland.err;
    }

    test::ScratchFolder folder;
};

TEST_F(Package, TheArchiveWorksAndCanBeMoved) {
    const test::Finished made = test::run_process({test::source_path("run"), "package"});
    ASSERT_EQ(made.status, 0) << made.err;
    fs::copy(trim(made.out), folder.path());
    const test::Finished done =
        as_a_stranger("tar xzf threadmap-*.tar.gz && threadmap/bin/threadmap render volume -o map.png");
    ASSERT_EQ(done.status, 0) << done.out << done.err;
    EXPECT_TRUE(fs::exists(folder.path("map.png")));
    for (const std::string name :
         {"cuda-nvrtc", "imgui", "glfw", "cairo", "font-ttf-ubuntu", "font-ttf-noto-cjk", "mesa-libgallium"})
        EXPECT_FALSE(fs::is_empty(folder.path("threadmap/lib/threadmap/licenses/" + name))) << name;
    EXPECT_FALSE(fs::exists(folder.path("threadmap/lib/threadmap/include/cooperative_groups.h")));
    folder.write("groups.cu", "#include <cooperative_groups.h>\n__global__ void k() {}\n");
    EXPECT_TRUE(
        as_a_stranger("threadmap/bin/threadmap check groups.cu --grid 1 --block 1").err.contains("threadmap setup"));
    fs::rename(folder.path("threadmap"), folder.path("déjà vu"));
    expect_to_work("'./déjà vu/bin/threadmap'");
}

TEST_F(Package, AnInstalledCopyReplacesTheOldAndHasADesktopEntry) {
    const std::string stale = folder.write("my apps/lib/threadmap/stale", "");
    const test::Finished made = test::run_process({test::source_path("run"), "install", "my apps"}, {}, folder.path());
    ASSERT_EQ(made.status, 0) << made.err;
    EXPECT_FALSE(fs::exists(stale));
    EXPECT_TRUE(read_text_file(folder.path("my apps/share/applications/threadmap.desktop"))
                    .contains("Exec=\"" + folder.path("my apps/bin/threadmap") + "\" %f"));
    EXPECT_TRUE(fs::exists(folder.path("my apps/share/icons/hicolor/scalable/apps/threadmap.svg")));
    expect_to_work("'./my apps/bin/threadmap'");
    folder.write("whole.cu", "#include <cstdio>\n__global__ void k(int* y) { *y = 42; }\n"
                             "int main() { int* y; cudaMallocManaged(&y, 4); k<<<1, 1>>>(y); cudaDeviceSynchronize();\n"
                             "printf(\"answer %d\", *y); }\n");
    const test::Finished whole = as_a_stranger("'./my apps/bin/threadmap' check whole.cu");
    EXPECT_TRUE(whole.out.contains("answer 42")) << whole.out << whole.err;
}

} // namespace
} // namespace threadmap
