// The commands in the manual. A block marked `sh` holds commands; one marked `console` holds "$ command" and its
// output.
#include "base/files.hpp"
#include "draw/view/view.hpp"
#include "support/command.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <regex>

namespace threadmap {
namespace {

namespace fs = std::filesystem;

struct Example {
    std::string command;
    std::optional<std::string> output;
};

std::vector<Example> examples_in(const std::string& page) {
    const std::string text = replace_all(read_text_file(test::source_path(page)), "\\\n", "");
    std::vector<Example> examples;
    std::string_view language;
    for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with("```"))
            language = line.substr(3);
        else if (language == "sh")
            examples.push_back({std::string(line)});
        else if (language == "console" && line.starts_with("$ "))
            examples.push_back({std::string(line.substr(2)), ""});
        else if (language == "console" && line != "...")
            *examples.back().output += std::string(line) + "\n";
    }
    return examples;
}

class Manual : public testing::TestWithParam<std::string> {};

TEST_P(Manual, EveryCommandDoesWhatItsPageSays) {
    const test::ScratchFolder folder;
    fs::copy(test::source_path("examples"), folder.path("examples"), fs::copy_options::recursive);
    fs::create_symlink(test::built_program("threadmap"), folder.path("threadmap"));
    fs::create_symlink(test::built_program("threadmap"), folder.path("run")); // which builds, then does the same
    const std::vector<Example> examples = examples_in(GetParam());
    ASSERT_FALSE(examples.empty());
    for (const auto& [command, output] : examples) {
        if (command.starts_with("./run test")) continue; // it is running now
        std::vector<std::string> words{"sh", "-c", "PATH=$PWD:$PATH; exec " + command};
        if (command.ends_with("# opens the window")) {
            if (!test::has_x_tools()) continue;
            words.insert(words.begin(), {test::source_path("tests/window/on-a-display"), "1280x720", "timeout",
                                         "--preserve-status", "8"});
        }
        const test::Finished done = test::run_process(words, {{"XDG_STATE_HOME", folder.path("state")}}, folder.path());
        if (output)
            EXPECT_TRUE(done.out.contains(*output)) << command << "\n" << done.out;
        else
            EXPECT_EQ(done.status, command.ends_with("# exits with 1") ? 1 : 0) << command << "\n"
                                                                                << done.out << done.err;
    }
}

INSTANTIATE_TEST_SUITE_P(Pages, Manual,
                         testing::Values("README.md", "docs/guide.md", "docs/kernels.md", "docs/command-line.md",
                                         "docs/scenes.md", "docs/findings.md", "docs/desktop.md", "docs/pictures.md",
                                         "docs/figures.md", "docs/teaching.md", "docs/tensor-cores.md",
                                         "docs/python.md"));

TEST(ManualPages, LinkOnlyToFilesThatExist) {
    std::vector<fs::path> pages{test::source_path("README.md")};
    for (const fs::path& file : fs::directory_iterator(test::source_path("docs")))
        if (file.extension() == ".md") pages.push_back(file);
    const std::regex link(R"(\]\(([^)#:]+)[)#])");
    for (const fs::path& page : pages) {
        const std::string text = read_text_file(page);
        for (std::sregex_iterator match(text.begin(), text.end(), link), end; match != end; ++match)
            EXPECT_TRUE(fs::exists(page.parent_path() / match->str(1))) << page << ": " << match->str(1);
    }
}

TEST(ManualPages, NameEveryViewSettingAndLesson) {
    const std::string scenes = read_text_file(test::source_path("docs/scenes.md"));
    for (const ViewSetting& setting : view_settings())
        EXPECT_TRUE(scenes.contains("`" + std::string(setting.key) + "`")) << setting.key;
    const std::string gallery = read_text_file(test::source_path("docs/gallery.md"));
    const nlohmann::json listed = test::json_of(test::threadmap("lessons --json"));
    for (const nlohmann::json& lesson : listed["lessons"])
        EXPECT_TRUE(gallery.contains("`" + lesson["name"].get<std::string>() + "`")) << lesson["name"];
}

} // namespace
} // namespace threadmap
