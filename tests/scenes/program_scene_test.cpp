// What a scene, and the stored state, hold of a whole program.
#include "base/files.hpp"
#include "support/paths.hpp"
#include "work/scene/overrides.hpp"
#include "work/workspace/stored_state.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

const std::string written = R"(version = 1

[source]
file = "main.cu"

[program] # as the course runs it
with = ["lib/kernels.cu"]
argv = ["-n", 12, "", "a, b"]
stdin = "input.txt"
devices = 2 # at least
)";

class ProgramScene : public testing::Test {
protected:
    void SetUp() override { folder.write("main.cu", "int main() {}\n"); }
    Scene open(const std::string& text) const { return open_input(folder.write("scene.toml", text)); }

    test::ScratchFolder folder;
};

TEST_F(ProgramScene, PathsStartAtTheScene) {
    EXPECT_EQ(open(written).job.program, (ProgramSpec{.with = {folder.path("lib/kernels.cu")},
                                                      .argv = {"-n", "12", "", "a, b"},
                                                      .input = folder.path("input.txt"),
                                                      .devices = 2}));
}

TEST_F(ProgramScene, SavingChangesOnlyTheKeysThatChanged) {
    workspace::Document document = workspace::Document::of(open(written), folder.path("scene.toml"));
    document.scene.job.program.devices = 3;
    document.scene.job.program.entry = "solve";
    document.save();
    EXPECT_EQ(read_text_file(folder.path("scene.toml")),
              replace_all(written, "devices = 2", "devices = 3") + "entry = \"solve\"\n");

    document.scene.job.program = {};
    document.save();
    EXPECT_EQ(open_input(folder.path("scene.toml")).job.program, ProgramSpec{});
}

TEST_F(ProgramScene, TheStoredStateKeepsEveryByte) {
    workspace::Document document = workspace::Document::of(open(written), folder.path("scene.toml"));
    ProgramSpec& program = document.scene.job.program;
    program.argv.insert(program.argv.end(), {"\xD6\xD0", "100%41", "two\nlines\t\"quoted\""});
    program.entry = "solve";
    workspace::Preferences preferences;
    workspace::StoredState(folder.path("state")).store(preferences, document);
    EXPECT_EQ(workspace::StoredState(folder.path("state")).load().document.value().scene.job.program, program);
    document.save();
    EXPECT_EQ(open_input(folder.path("scene.toml")).job.program, program);
}

TEST_F(ProgramScene, ItCannotLiftConfinementOrNameAnExecutable) {
    for (const char* const key : {"unconfined = true", "executable = \"main\"", "time_limit = 900"})
        EXPECT_THROW(open(written + key), Refusal) << key;
    EXPECT_THROW(open(replace_all(written, "devices = 2", "devices = 9")), Refusal);
}

TEST_F(ProgramScene, FlagsAddSourcesAndReplaceTheRest) {
    const ProgramSpec flags{.with = {folder.path("lib/kernels.cu"), "more.cu"}, .argv = {"7"}};
    EXPECT_EQ(with_flags(open(written), {.program = flags}).job.program,
              (ProgramSpec{.with = flags.with, .argv = {"7"}, .input = folder.path("input.txt"), .devices = 2}));
}

} // namespace
} // namespace threadmap
