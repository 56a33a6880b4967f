// What is built, what is supplied for it, and how a failure is told.
#include "code/build/running_program.hpp"
#include "code/build/toolchain.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace threadmap {
namespace {

class Building : public testing::Test {
protected:
    std::string output_of(const std::shared_ptr<const Executable>& executable) {
        return RunningProgram(executable, {}, progress).wait().output;
    }

    static Diagnostic first_error(const std::function<void()>& action) {
        try {
            action();
        } catch (const Refusal& refusal) {
            return refusal.diagnostics().front();
        }
        return {.message = "it was not refused"};
    }

    Diagnostic error_in(const std::string& text) {
        return first_error([&] { builder.build({.source = {"pasted.cu", text}}, progress); });
    }

    test::ScratchFolder folder;
    Progress progress;
    ProgramBuilder builder;
};

TEST_F(Building, NamesAndValuesStayTextAndAChangedHeaderIsSeen) {
    const std::string name = "é, \"$(x)\" `y`.cu";
    folder.write("common/book.h", "#define PAGES 1");
    folder.write("it's $HOME/own.h", "#include \"../common/book.h\"");
    const BuildRequest request{
        .source = {folder.path("it's $HOME/" + name),
                   "\xEF\xBB\xBF%%cuda\r\n#include <stdio.h>\r\n#include \"own.h\"\r\n"
                   "int main() { printf(\"%s %d %s %d %d\", __FILE__, __LINE__, WORDS, PAGES, size);\r\n"
                   "if (!size) printf(\"%d\", 1.0); }"},
        .options = {.defines = {{"WORDS", R"("a, $b `c` \"d\"")"}}},
        .sizes = {{"size", "9"}}};
    const auto built = builder.build(request, progress);
    EXPECT_EQ(output_of(built), name + R"( 4 a, $b `c` "d" 1 9)");
    EXPECT_TRUE(built->warnings.empty());
    ASSERT_EQ(built->format_mismatches.size(), 1);
    EXPECT_EQ(built->format_mismatches[0].place, (SourceLine{request.source.path, 5}));
    EXPECT_EQ(built->format_mismatches[0].given, "double");
    EXPECT_EQ(builder.build(request, progress), built);
    folder.write("common/book.h", "#define PAGES 2");
    EXPECT_TRUE(output_of(builder.build(request, progress)).ends_with("2 9"));
}

TEST_F(Building, SourcesShareDeviceCode) {
    const BuildRequest request{
        .source =
            {"main.cu",
             "#include <stdio.h>\nextern __device__ int shared; extern \"C\" int from_c(); int from_cpp();\n"
             "__global__ void k(int* out) { *out = shared; }\nint main() { printf(\"%d\", from_c() + from_cpp()); }"},
        .others = {{"data.cu", "__device__ int shared = 3;"},
                   {"plain.c", "int from_c(void) { int new = 1; return new; }"},
                   {"host.cpp", "int from_cpp() { return 2; }"}}};
    const auto built = builder.build(request, progress);
    ASSERT_EQ(built->device_code.size(), 2);
    EXPECT_TRUE(built->device_code[0].ptx.contains(".extern .global"));
    EXPECT_EQ(built->device_code[1].path, "data.cu");
    EXPECT_EQ(output_of(built), "3");
    const std::vector<DeviceCode> optimized = builder.optimized_device_code(request, progress);
    ASSERT_EQ(optimized.size(), 2);
    EXPECT_TRUE(optimized[0].ptx.contains(".loc") && !optimized[0].ptx.contains(", debug"));
}

TEST_F(Building, OldAndWindowsHabitsAreSuppliedAndTold) {
    const auto built = builder.build({.source = {"old.cu", R"(#include "stdafx.h"
#include <conio.h>
#include <helper_cuda.h>
#include <helper_functions.h>
__global__ void k(int* a) { *a = __shfl(1, 0); }
void unused() { k<< <1, 1>> >(0); cudaThreadSynchronize(); cudaDeviceProp device; Sleep(device.clockRate); }
void main() { printf("%g", FLT_EPSILON * 0); system("pause"); getch(); return; })"}},
                                     progress);
    EXPECT_EQ(output_of(built), "0");
    for (const std::string subject :
         {"stdafx.h", "conio.h", "helper_cuda.h", "__shfl", "float.h", "Sleep", "return int"})
        EXPECT_TRUE(std::ranges::any_of(built->warnings, [&](const Diagnostic& warning) {
            return warning.message.contains(subject);
        })) << subject;
}

TEST_F(Building, WhatIsMissingIsNamedAtItsLine) {
    const Diagnostic header = error_in("\n#include <opencv2/opencv.hpp>\nint main() { cv::Mat image; }");
    EXPECT_EQ(header.message, "the header opencv2/opencv.hpp was not found");
    EXPECT_EQ(header.line, 2);
    const Diagnostic name = error_in("#include \"stdafx.h\"\nint main() {\n  return WIDTH; }");
    EXPECT_EQ(name.remedy.subject, "WIDTH");
    EXPECT_EQ(std::pair(name.line, name.column), std::pair(3, 10));
    const Diagnostic own = error_in("int solve(int);\nint main() {\n  return solve(1); }");
    EXPECT_TRUE(own.message.contains("solve(int)") && own.hint.contains("--with")) << own.message;
    EXPECT_EQ(own.line, 3);
    const Diagnostic driver = error_in("#include <cuda.h>\nint main() { return cuCtxSynchronize(); }");
    EXPECT_TRUE(driver.message.contains("cuCtxSynchronize of CUDA's driver API")) << driver.message;
    EXPECT_EQ(driver.line, 2);
}

TEST_F(Building, AUsersOwnBuildIsToldWhichFlagsItLacks) {
    const std::string source = folder.write(
        "own.cu", "#include <stdio.h>\n__global__ void k(int* a) { *a = 1; }\nint main() { puts(\"ran\"); }");
    const auto adopt = [&](std::vector<std::string> words) {
        const Toolchain toolchain = find_toolchain();
        words.insert(words.begin(),
                     {toolchain.nvcc, "-ccbin", toolchain.host_compiler, source, "-o", folder.path("own")});
        EXPECT_EQ(test::run_process(words).status, 0);
        return builder.adopt(folder.path("own"), true, progress);
    };
    const std::string hint = first_error([&] { adopt({}); }).hint;
    for (const std::string flag : {"-cudart shared", "--no-compress", "-G -g", "CMAKE_CUDA_RUNTIME_LIBRARY=Shared"})
        EXPECT_TRUE(hint.contains(flag)) << hint;

    const auto program = adopt({"-cudart", "shared", "--no-compress", "-G"});
    ASSERT_EQ(program->device_code.size(), 1);
    EXPECT_EQ(program->device_code[0].path, source);
    EXPECT_EQ(output_of(program), "ran\n");
    EXPECT_TRUE(first_error([&] { builder.adopt(source, true, progress); }).message.contains("no Linux executable"));
}

} // namespace
} // namespace threadmap
