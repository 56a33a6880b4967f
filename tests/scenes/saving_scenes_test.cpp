// Saving a scene changes only the keys that the user changed, however the file spells them.
#include "base/files.hpp"
#include "support/paths.hpp"
#include "work/workspace/document.hpp"

#include <gtest/gtest.h>

#include <functional>

namespace threadmap {
namespace {

using workspace::Document;
using Change = std::function<void(Scene&)>;

class SavingScenes : public testing::Test {
protected:
    void open(const std::string& bytes) {
        folder.write("s.toml", bytes);
        document = Document::of(open_input(path), path);
    }
    std::string on_disk() const { return read_file(path, max_own_file_bytes); }
    std::string saved(const std::string& bytes, const Change& change) {
        open(bytes);
        change(document.scene);
        document.save();
        EXPECT_TRUE(have_the_same_keys(open_input(path), document.scene, path)) << on_disk();
        return on_disk();
    }

    test::ScratchFolder folder;
    std::string path = folder.path("s.toml");
    Document document;
};

Change set_argument(const std::string& name, const std::string& value) {
    return [=](Scene& scene) { put_setting(scene.job.launch.args, name, value); };
}

Change remove_argument(const std::string& name) {
    return [=](Scene& scene) {
        std::erase_if(scene.job.launch.args, [&](const Setting& arg) { return arg.name == name; });
    };
}

Change edit_code(const std::string& from, const std::string& to) {
    return [=](Scene& scene) { scene.job.source.text = replace_all(scene.job.source.text, from, to); };
}

TEST_F(SavingScenes, OneValueChangesAndNothingElse) {
    const std::string bytes = "\xEF\xBB\xBF# 第一课\r\nversion=1\r\n\r\n[view] # look\r\n  color='warp'\r\n[launch]\r\n"
                              "args = { \"名\" = 0x10, n   = 16 }  # why 16\r\ngrid = [2, 1]";
    EXPECT_EQ(saved(bytes, [](Scene&) {}), bytes);
    EXPECT_EQ(saved(bytes, set_argument("n", "200")), replace_all(bytes, "= 16 }", "= 200 }"));
    EXPECT_EQ(saved(bytes, [](Scene& scene) { scene.job.launch.grid = "7"; }), replace_all(bytes, "[2, 1]", "7"));
}

TEST_F(SavingScenes, AKeyIsAddedAndRemovedInTheFilesOwnStyle) {
    const std::string top = "version = 1\n";
    for (const auto& [without, with] : std::vector<std::pair<std::string, std::string>>{
             {"[launch.args]\nn = 1 # c\n\n# d\n[view]\n", "[launch.args]\nn = 1 # c\nm = 2\n\n# d\n[view]\n"},
             {"[launch.args] # c\n[view]\n", "[launch.args] # c\nm = 2\n[view]\n"},
             {"[launch]\nargs = { n = 1 } # c\n", "[launch]\nargs = { n = 1, m = 2 } # c\n"},
             {"[launch]\nargs.n = 1\n[view]", "[launch]\nargs.n = 1\nargs.m = 2\n[view]"},
             {"launch.args.n = 1", "launch.args.n = 1\nlaunch.args.m = 2"},
             {"launch = { grid = 1 }\n", "launch = { grid = 1, args.m = 2 }\n"}}) {
        EXPECT_EQ(saved(top + without, set_argument("m", "2")), top + with);
        EXPECT_EQ(saved(top + with, remove_argument("m")), top + without);
    }
    EXPECT_EQ(saved(top, set_argument("m", "2")), top + "\n[launch.args]\nm = 2\n");
    EXPECT_EQ(saved(top + "[launch.args]\nm = 2 # stays\n", remove_argument("m")), top + "[launch.args]\n# stays\n");
    EXPECT_EQ(saved(top + "[launch.args]\ndims.x = 2\n", set_argument("dims.x", "3")),
              top + "[launch.args]\ndims.x = 3\n");
}

TEST_F(SavingScenes, InlineCodeChangesByTheLine) {
    for (const std::string code : {"'''\nprintf(\"%d\\n\", 1);\nint x = 1;\n'''",
                                   "\"\"\"\nputs(\"\\u00e9\\\\n\");\n\\tint y;\nint x = 1;\"\"\""}) {
        const std::string bytes = "version = 1\n[source]\ncode = " + code + " # c\n";
        EXPECT_EQ(saved(bytes, edit_code("x = 1", "x = 2")), replace_all(bytes, "x = 1", "x = 2"));
        for (const char* const awkward : {"'''", "\"\"\"", "\\", "\x01", "\xD6\xD0 %41"})
            EXPECT_TRUE(saved(bytes, edit_code("x = 1", awkward)).ends_with(awkward[0] < 0 ? "true\n" : " # c\n"));
    }
    saved("version = 1\n[source]\npercent_encoded = true\ncode = 'a'\n", edit_code("a", "%41"));
    EXPECT_EQ(open_input(path).job.source.text, "%41");
}

TEST_F(SavingScenes, FormulasBecomeCodeAndTheCommentsStay) {
    open("# a\nversion = 1\n[formula] # b\nsize = [8] # c\ngrid = [1, 1, 1]\n# d\n[view]\ncolor = 'warp'\n");
    document.turn_formula_into_code();
    document.save();
    EXPECT_TRUE(on_disk().starts_with("# a\nversion = 1\n# b\n# c\n# d\n[view]\ncolor = 'warp'\n")) << on_disk();
    EXPECT_EQ(open_input(path).job.source.text, document.scene.job.source.text);
}

TEST_F(SavingScenes, AnySceneCanBeSavedOverAnyOther) {
    folder.write("ramp.cu", "code\n");
    std::vector<std::string> texts{
        "version = 1\nformula = { size = [4, 4], grid = [2], custom_offset = 'x' }\nview.zoom = 2\n",
        "version = 1\nsource.code = 'a'\nlaunch.args.d.x = 1\n[[check.sizes]]\nn = 1\n[[check.sizes]]\nn = 2\n",
        "version = 1\n[launch.args]\nn = 1\n[source]\ncode = ''\n[launch]\ngrid = 1\n[check.expect]\ny = 1",
        "version = 1\n[formula]\nsize = [4, 4, 4, 4]\nrank = 2\n"};
    for (const std::string name : {"file", "formula", "inline"})
        texts.push_back(read_text_file(test::source_path("tests/version-1/" + name + ".toml")));
    for (const char* const file :
         {"kernels/lessons/62-swizzle.toml", "examples/course/tiling.toml", "examples/course/homework.toml"})
        texts.push_back(read_text_file(test::source_path(file)));
    for (std::size_t i = 0; i < lessons().size(); i += 6) texts.push_back(to_toml(lessons()[i].scene, path));
    for (const std::string& old : texts)
        for (const std::string& other : texts) {
            const Scene wanted = read_scene_text(other, path).scene;
            const std::string text = patched_scene(old, wanted, path);
            ASSERT_TRUE(have_the_same_keys(read_scene_text(text, path).scene, wanted, path)) << text << "\n----\n"
                                                                                             << other;
            ASSERT_EQ(patched_scene(text, wanted, path), text);
        }
}

TEST_F(SavingScenes, MergesWithAnotherEditorKeyByKey) {
    open("version = 1\n[source]\ncode = '''\na\nb\nc\n'''\n[launch]\ngrid = 1\nblock = 1\n");
    document.scene.job.launch.grid = "2";
    edit_code("a", "A")(document.scene);
    folder.write("s.toml", "version = 1 # new\n[source]\ncode = '''\na\nb\nC\n'''\n[launch]\ngrid = 1\nblock = 3\n");
    EXPECT_TRUE(document.save());
    EXPECT_EQ(on_disk(), "version = 1 # new\n[source]\ncode = '''\nA\nb\nC\n'''\n[launch]\ngrid = 2\nblock = 3\n");
    EXPECT_EQ(document.scene.job.launch.block, "3");
}

TEST_F(SavingScenes, AClashInTheSceneLeavesTheCodesFileAloneToo) {
    folder.write("k.cu", "a\n");
    const std::string top = "version = 1\nsource.file = 'k.cu'\n";
    open(top + "launch.grid = 1\n");
    document.scene.job.launch.grid = "2";
    edit_code("a", "b")(document.scene);
    folder.write("s.toml", top + "launch.grid = 3\n");
    EXPECT_THROW(document.save(), workspace::Clash);
    EXPECT_EQ(read_text_file(folder.path("k.cu")), "a\n");
    document.save(OnClash::KeepTheirs);
    EXPECT_EQ(on_disk(), top + "launch.grid = 3\n");
    EXPECT_EQ(read_text_file(folder.path("k.cu")), "b\n");
}

TEST_F(SavingScenes, AFileThatAnotherEditorLeftBrokenIsNotOverwritten) {
    open("version = 1\n");
    folder.write("s.toml", "version = 1\n[half");
    EXPECT_THROW(document.save(), Refusal);
    EXPECT_EQ(on_disk(), "version = 1\n[half");
}

TEST_F(SavingScenes, UnderAnotherNameTakesTheCommentsAlong) {
    folder.write("k.cu", "a\n");
    folder.write("sub/other", "");
    open("version = 1 # c\r\nsource.file = 'k.cu'\r\n");
    document.save_as(folder.path("sub/t.toml"));
    EXPECT_EQ(read_file(folder.path("sub/t.toml"), 100), "version = 1 # c\r\nsource.file = \"../k.cu\"\r\n");
}

std::string repeated(std::string_view piece, int times) {
    std::string text;
    for (int i = 0; i < times; ++i) text += piece;
    return text;
}

TEST(SceneKeys, GreatDepthIsRefusedAtItsLine) {
    const std::string key = repeated("a.", 100'000) + "a";
    for (const std::string& line : {key + " = 1", "[" + key + "]", "[[" + key + "]]", "x = { " + key + " = 1 }",
                                    repeated("'a' . ", 100'000) + "a = 1", "x = " + repeated("[", 100'000),
                                    "x = " + repeated("{ a.b.c = ", 100'000)}) {
        try {
            parse_scene("version = 1 # it's\n" + line + "\n", "s.toml");
            ADD_FAILURE() << line.substr(0, 20);
        } catch (const Refusal& refusal) {
            EXPECT_EQ(refusal.diagnostics().front().line, 2);
            EXPECT_TRUE(refusal.diagnostics().front().message.contains("more than 32"));
        }
    }
    const std::string code = "\"" + key + repeated("{", 100);
    EXPECT_EQ(
        parse_scene("version = 1 # " + key + "\nsource.code = \"\"\"" + code + "\"\"\"\"\n", "s.toml").job.source.text,
        code + "\"");
}

TEST(SceneKeys, NoneIsIgnoredInSilence) {
    for (const char* const line :
         {"formula.per_thread = 3", "formula.row_alignment = 4", "formula.ranges = 2", "formula.fourth_axis = 'loop'",
          "formula = { grid = 2, grid_rule = 'round_up' }", "source = { file = 'a.cu', name = 'b.cu' }"})
        EXPECT_EQ(read_scene_text(std::string("version = 1\n") + line, "s.toml").warnings.size(), 1U) << line;
    EXPECT_TRUE(
        read_scene_text("version = 1\nformula = { per_thread = 3, index = 'adjacent' }", "s.toml").warnings.empty());
    for (const std::string table : {"", "lesson.", "formula.", "source.", "compiler.", "launch.", "check.", "view."})
        EXPECT_THROW(parse_scene("version = 1\n" + table + "misspelt = 1", "s.toml"), Refusal) << table;
    for (const char* const line : {"check.tolerance = nan", "launch.args = { d.x = 1, 'd.x' = 2 }"})
        EXPECT_THROW(parse_scene(std::string("version = 1\n") + line, "s.toml"), Refusal) << line;
}

} // namespace
} // namespace threadmap
