#include "judge/diagnose/diff.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

TEST(ShownDiffs, ALineThatIsOnlyIndentedStandsOnce) {
    const std::vector<DiffLine> wanted{{'+', "for (;;) {"}, {' ', "--n;"}, {'+', "}"}};
    EXPECT_EQ(lines_to_show("--- k.cu\n+++ k.cu\n@@ -2,1 +2,3 @@\n---n;\n+for (;;) {\n+  --n;\n+}\n"), wanted);
}

TEST(ShownDiffs, ALineThatMovesIsShownInBothPlaces) {
    const std::vector<DiffLine> wanted{{'-', "sync();"}, {'+', "sync();"}, {'+', "--grid '2'"}};
    EXPECT_EQ(
        lines_to_show("--- k.cu\n+++ k.cu\n@@ -2,1 +1,0 @@\n-  sync();\n@@ -3,0 +3,1 @@\n+sync();\n+ --grid '2'\n"),
        wanted);
}

} // namespace
} // namespace threadmap
