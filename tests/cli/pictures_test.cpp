// --trace, and the flags of diagrams, as a user types them.
#include "base/files.hpp"
#include "support/command.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

class PictureFlags : public testing::Test {
protected:
    test::Finished on_a_product(const std::string& command) {
        return test::threadmap(
            command + " '" + test::source_path("examples/figures/multiply.cu") +
                "' --kernel tiled --arg n=4 --array a=n,n --array b=n,n --array c=n,n --grid 1 --block 4,4",
            folder.path());
    }
    test::ScratchFolder folder;
};

TEST_F(PictureFlags, TheReportHasATracesSourcesAndWhatItFeeds) {
    for (const char* const cell : {"c[2][3]", " c [ 2 ] [3] ", "c[11]"})
        EXPECT_EQ(test::json_of(on_a_product("check --json --trace '" + std::string(cell) + "'"))["trace"],
                  nlohmann::json::parse(
                      R"({"cell": "c[2][3]", "sources": {"a": [8, 9, 10, 11], "b": [3, 7, 11, 15]}, "feeds": {}})"));
    EXPECT_EQ(test::json_of(on_a_product("check --json --trace 'b[0][1]'"))["trace"]["feeds"],
              nlohmann::json::parse(R"({"c": [1, 5, 9, 13]})"));
    EXPECT_TRUE(on_a_product("check --trace 'ta[1][2]'").out.contains("ta[1][2] was computed from a[1][2]."));
    EXPECT_FALSE(test::json_of(on_a_product("check --json")).contains("trace"));
}

TEST_F(PictureFlags, AMistakeIsNamed) {
    for (const auto& [flags, words] : std::initializer_list<std::pair<const char*, const char*>>{
             {"check --trace 'c[4][0]'", "lies outside"},
             {"check --trace 'c[1][1][1]'", "has 3 subscripts"},
             {"check --trace 'c[i]'", "whole numbers"},
             {"check --trace 'c[1].x'", "fields"},
             {"check --trace 'd[0]'", "no array called 'd'"},
             {"render -o f.svg --show a,d", "no array called 'd'"},
             {"render -o f.svg --note 'just words'", "does not say what it is about"},
             {"render -o f.svg --note 'block=7: far'", "no such block"}}) {
        const test::Finished done = on_a_product(flags);
        EXPECT_EQ(done.status, 2) << flags;
        EXPECT_TRUE(done.err.contains(words)) << flags << "\n" << done.err;
    }
    EXPECT_TRUE(
        on_a_product("render -o f.svg --show a,b --note 'c[0][0]: unseen'").err.contains("'unseen' is left out"));
    EXPECT_TRUE(on_a_product("render -o f.svg --line 99").err.contains("reads or writes nothing"));
    EXPECT_TRUE(on_a_product("render -o f.svg --layout sectors --color warp").err.contains("--color has no effect"));
    EXPECT_TRUE(on_a_product("render -o f.svg --block-step 9").err.contains("the last step is 2"));
}

TEST_F(PictureFlags, ASceneGivesWhatTheSameFlagsGiveAndAnOlderOneStillShowsOneArray) {
    const std::string launch = "version = 1\nsource.file = '" + test::source_path("examples/figures/multiply.cu") +
                               "'\n[launch]\nkernel = 'tiled'\ngrid = 1\nblock = '4,4'\nargs.n = 4\n"
                               "arrays = { a = 'n,n', b = 'n,n', c = 'n,n' }\n";
    folder.write("old.toml", launch);
    folder.write(
        "new.toml",
        launch + "[view]\nlayout = 'auto'\ntrace = 'c[1][2]'\nnote = \"a[1][0]: a row: of a\\nc[1][2]: the sum\"\n");
    ASSERT_EQ(
        on_a_product("render -o flags.svg --trace 'c[1][2]' --note 'a[1][0]: a row: of a' --note 'c[1][2]: the sum'")
            .status,
        0);
    ASSERT_EQ(on_a_product("render -o one.svg --layout array").status, 0);
    for (const char* const name : {"old", "new"})
        ASSERT_EQ(test::threadmap("render " + std::string(name) + ".toml -o " + name + ".svg", folder.path()).status,
                  0);
    const auto text_of = [&](const char* name) { return read_text_file(folder.path(name)); };
    EXPECT_TRUE(text_of("new.svg") == text_of("flags.svg"));
    EXPECT_TRUE(text_of("new.svg").contains("a row: of a"));
    EXPECT_TRUE(text_of("old.svg") == text_of("one.svg"));
    EXPECT_TRUE(text_of("old.svg").contains("Writes to c:"));
}

} // namespace
} // namespace threadmap
