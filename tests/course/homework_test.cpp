// A class's submissions, as a course system unpacks them.
#include "base/files.hpp"
#include "support/command.hpp"

#include <gtest/gtest.h>
#include <pugixml.hpp>

#include <filesystem>

namespace threadmap {
namespace {

namespace fs = std::filesystem;

const std::string homework = test::source_path("examples/course/homework.toml");

std::string right_with(const std::string& from = "", const std::string& to = "") {
    const std::string right = read_text_file(test::source_path("examples/course/submissions/team-1.cu"));
    EXPECT_TRUE(right.contains(from)) << from;
    return from.empty() ? right : replace_all(right, from, to);
}

struct Handed {
    std::string file;
    std::string text;
    std::string student; ///< empty for a second file of the one before
    double points = 0;
    std::string summary;
};

std::vector<Handed> a_class() {
    const std::string naive = "__global__ void t(float* o, const float* i, int w, int h) {\n"
                              "  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;\n"
                              "  if (x < w && y < h) o[x * h + y] = i[y * w + x];\n}\n";
    const std::string helper = "__global__ void clear(float* v) { v[threadIdx.x] = 0; }\n";
    return {{"s01_4711_1_hw.cu", right_with(), "s01_4711_1_hw", 10, "All is right."},
            {"S 02_99_assignsubmission_file_/hw (1).CU", right_with(), "S 02_99_assignsubmission_file_", 10},
            {"s03/hw/src/deep/kernel.cu", "#include \"side.h\"\n" + right_with("32", "SIDE"), "s03", 10},
            {"s03/hw/src/deep/side.h", "#define SIDE 32\n"},
            {"s03/hw/README.md", "My `__global__` kernel."},
            {"s03/hw/._kernel.cu", "__global__"},
            {"s04.cu", "\xEF\xBB\xBF// \xB2\xE2\xCA\xD4\r\n" + replace_all(right_with(), "\n", "\r\n"), "s04", 10},
            {"s05.cu.txt", right_with(), "s05.cu", 10},
            {"s06.cu", helper + right_with() + "int main() { for (;;) {} }\n", "s06", 10},
            {"s07.cu", naive, "s07", 6, "Not met: coalesced."},
            {"s08.cu", right_with("[33]", "[32]"), "s08", 9, "no bank conflict"},
            {"s09.cu", right_with("__syncthreads();", ""), "s09", 1, "race"},
            {"s10.cu", right_with("ty) * height", "ty) * width"), "s10", 7, "w=33, h=5"},
            {"s11.cu", right_with("tile[tx][ty];", "tile[tx][ty]"), "s11", 0, "Line 8: expected"},
            {"s12.cu", right_with("__syncthreads();", "while (tx < 99) {}"), "s12", 0, "never leave"},
            {"s13.cu", "", "s13", 0, "no kernel"},
            {"s14.cu", helper, "s14", 0, "no kernel like __global__ void transpose("},
            {"s15.cu", right_with() + naive, "s15", 0, "could be meant"},
            {"s16/a.cu", right_with(), "s16", 0, "Any of these could be the answer: a.cu, b.cu."},
            {"s16/b.cu", naive},
            {"s17/work.zip", "PK", "s17", 0, "archive"},
            {"s18.cu", "#include \"s01_4711_1_hw.cu\"\n", "s18", 0},
            {"s19.cu", right_with("__syncthreads();", "__syncthreads(); __syncthreads();"), "s19", 9,
             "Barriers in a block: 2"},
            {"=1+1, \"é\" <b>.cu", right_with("tile[tx][ty]", "0"), "=1+1, \"é\" <b>", 0, "w=64"},
            {"-x.cu", right_with(), "-x", 10},
            {"s22.cu", std::string("\xFF\xFE_\0_\0", 6), "s22", 0, "UTF-16"}};
}

class Homework : public testing::Test {
protected:
    void write(const std::string& file, const std::string& text) {
        fs::create_directories(fs::path(folder.path(file)).parent_path());
        folder.write(file, text);
    }
    test::Finished grade(const std::string& arguments) { return test::threadmap("grade " + arguments, folder.path()); }

    test::ScratchFolder folder;
};

TEST_F(Homework, EachSubmissionOfAClassGetsItsOwnMarks) {
    for (const Handed& handed : a_class()) write("in/export/" + handed.file, handed.text);
    write("in/__MACOSX/._export", "");
    fs::create_symlink("s04.cu", folder.path("in/export/link.cu"));
    const test::Finished done = grade(homework + " in -o out --json");
    ASSERT_EQ(done.status, 1) << done.out << done.err;
    const nlohmann::json report = test::json_of(done);
    std::map<std::string, nlohmann::json> students;
    for (const nlohmann::json& student : report["students"]) students[student["student"]] = student;
    EXPECT_EQ(students.size(), 22U);
    for (const Handed& handed : a_class()) {
        if (handed.student.empty()) continue;
        const nlohmann::json& student = students.at(handed.student);
        EXPECT_EQ(student["points"], handed.points) << student.dump(1);
        EXPECT_TRUE(student["summary"].get<std::string>().contains(handed.summary))
            << handed.file << student["summary"];
    }

    const std::string csv = read_text_file(folder.path("out/grades.csv"));
    EXPECT_EQ(std::ranges::count(csv, '\n'), 23);
    EXPECT_TRUE(csv.contains("\n\"'=1+1, \"\"é\"\" <b>\",0,10,failed,") &&
                csv.contains("\n\"s08\",9,10,failed,1,1,1,1,1,2,1,0,1,"));
    pugi::xml_document junit;
    ASSERT_TRUE(junit.load_file(folder.path("out/junit.xml").c_str()));
    EXPECT_EQ(junit.select_nodes("//testsuite[@name='s10']/testcase/failure").size(), 3U);
    EXPECT_EQ(junit.select_nodes("//testsuite[@name='s11']/testcase/error").size(), 9U);
    EXPECT_EQ(nlohmann::json::parse(read_text_file(folder.path("out/students/s07/results.json")))["score"], 6);
    for (const fs::path& student : fs::directory_iterator(folder.path("out/students")))
        EXPECT_TRUE(fs::exists(student / "feedback.html")) << student;

    // A student who runs the same file gets the same answer.
    EXPECT_EQ(test::json_of(grade(homework + " in/export/s10.cu --json -o own"))["students"][0]["marks"],
              students["s10"]["marks"]);
    EXPECT_EQ(nlohmann::json::parse(read_text_file(folder.path("own/results.json")))["tests"].size(), 9U);
}

TEST_F(Homework, OneThatTakesTooLongKeepsWhatItHadEarned) {
    write("slow.cu",
          right_with("__syncthreads();",
                     "__syncthreads(); if (width == 20) for (int i = 0; i < 15000000; ++i) to[i % 2] = from[i % 3];"));
    const nlohmann::json student = test::json_of(grade(homework + " slow.cu --time-limit 15 --json"))["students"][0];
    EXPECT_EQ(student["summary"], "It did not end within 15 s.");
    EXPECT_EQ(student["marks"][2]["met"], true);
    EXPECT_EQ(student["marks"][4]["met"], false);
}

TEST_F(Homework, AnEntryFunctionChoosesItsOwnLaunch) {
    const std::string kernel =
        "__global__ void k(int* y, const int* x, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; "
        "if (i < n) y[i] = x[i] + 1; }\n";
    write("hw.toml", "version = 1\nprogram.entry = 'solve'\nlaunch = { args.n = 64, arrays = { y = 'n', x = 'n' }, "
                     "fills.x = 'iota' }\n"
                     "check.sizes = [{ n = 70 }]\nsource.code = \"\"\"\n" +
                         kernel + "void solve(int* y, const int* x, int n) { k<<<n, 1>>>(y, x, n); }\"\"\"\n");
    write("in/up.cu",
          kernel + "void solve(int* to, const int* from, int m) { k<<<(m + 31) / 32, 32>>>(to, from, m); }");
    write("in/down.cu", kernel + "void solve(int* y, const int* x, int n) { k<<<n / 32, 32>>>(y, x, n); }");
    const nlohmann::json students = test::json_of(grade("hw.toml in --json"))["students"];
    EXPECT_EQ(students[0]["points"], 5) << students.dump(1);
    EXPECT_EQ(students[1]["points"], 10) << students.dump(1);
}

TEST_F(Homework, ATeachersMistakeIsRefusedBeforeAnyoneIsMarked) {
    write("in/a.cu", right_with());
    const auto refusal_with = [&](const std::string& from, const std::string& to) {
        write("hw.toml", replace_all(read_text_file(homework), from, to));
        const test::Finished done = grade("hw.toml in -o out");
        EXPECT_EQ(done.status, 2);
        return done.err;
    };
    EXPECT_TRUE(refusal_with("x * h + y", "x * w + y").contains("the reference is not right at w=33, h=5"));
    EXPECT_TRUE(refusal_with("\"barriers\"", "\"barrier\"").contains("no measure called 'barrier'"));
    EXPECT_TRUE(refusal_with("\"uncoalesced\"", "\"slow\"").contains("no kind of finding"));
    EXPECT_TRUE(refusal_with("{ w = 1,", "{ wide = 1,").contains("wide"));
    EXPECT_FALSE(fs::exists(folder.path("out")));
    EXPECT_TRUE(grade(homework + " in -o in/out").err.contains("taken for a submission"));
}

TEST_F(Homework, ALessonsTaskIsMarkedLikeAnAssignment) {
    const std::string start =
        "__global__ void r(int* o, const int* v) { __shared__ int s[64]; s[threadIdx.x] = v[threadIdx.x]; ";
    write("right.cu", start + "__syncthreads(); o[threadIdx.x] = s[63 - threadIdx.x]; }");
    write("idle.cu", start + "o[threadIdx.x] = s[threadIdx.x]; }");
    EXPECT_EQ(grade("puzzle-reverse right.cu").status, 0);
    EXPECT_EQ(grade("puzzle-reverse idle.cu").status, 1);
}

} // namespace
} // namespace threadmap
