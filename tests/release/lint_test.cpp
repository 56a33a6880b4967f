// Which sources the lint step takes, in a small repository of its own.
#include "base/files.hpp"
#include "support/command.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

class SourcesToLint : public testing::Test {
protected:
    void SetUp() override {
        if (!test::has_programs("git")) GTEST_SKIP() << "it needs git";
        folder.write(".ci/sources-to-lint", read_text_file(test::source_path(".ci/sources-to-lint")));
        folder.write("src/room/inner.hpp", "");
        folder.write("src/room/outer.hpp", "#include \"room/inner.hpp\"\n");
        folder.write("app/user.cpp", "#include \"room/outer.hpp\"\n");
        for (const char* const name :
             {"tests/pair.hpp", "tests/pair.cpp", "bench/alone.cpp", "runtime/unused.hpp", ".clang-tidy"})
            folder.write(name, "");
        after(
            "git init -q && git add . && git -c user.name=test -c user.email= -c commit.gpgsign=false commit -qm first"
            " && git rev-parse HEAD >.ci/linted");
    }

    std::string after(const std::string& change) const {
        const test::Finished done =
            test::run_process({"sh", "-c", change + " && bash .ci/sources-to-lint"}, {}, folder.path());
        EXPECT_EQ(done.status, 0) << done.err;
        return replace_all(done.out, "\n", " ");
    }

    test::ScratchFolder folder;
};

TEST_F(SourcesToLint, AreThoseThatChangedOrReachAChangedHeader) {
    EXPECT_EQ(after("rm bench/alone.cpp"), "");
    EXPECT_EQ(after("echo >>tests/pair.hpp"), "tests/pair.cpp ");
    EXPECT_EQ(after("echo >>src/room/inner.hpp"), "app/user.cpp tests/pair.cpp ");
    EXPECT_EQ(after("touch src/new.cpp"), "app/user.cpp src/new.cpp tests/pair.cpp ");
}

TEST_F(SourcesToLint, AreAllWhenTheChecksChanged) {
    EXPECT_EQ(after("echo >>.clang-tidy"), "app/user.cpp bench/alone.cpp tests/pair.cpp ");
}

TEST_F(SourcesToLint, AreAllWhenTheCommitIsUnknown) {
    EXPECT_EQ(after("echo 0123abc >.ci/linted"), "app/user.cpp bench/alone.cpp tests/pair.cpp ");
}

} // namespace
} // namespace threadmap
