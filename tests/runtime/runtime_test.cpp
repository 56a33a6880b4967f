// Programs that call the runtime. Each .txt beside them is what a real GPU printed; see docs/runtime.md.
#include "support/command.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <regex>
#include <sstream>

namespace threadmap {
namespace {

using Json = nlohmann::json;

const std::string programs = test::source_path("tests/runtime/programs/");

std::string text_of(const std::string& name) {
    return (std::ostringstream() << std::ifstream(programs + name).rdbuf()).str();
}

Json report_of(const std::string& arguments) {
    return test::json_of(test::threadmap("check " + arguments + " --json", programs));
}

std::string output_of(const std::string& arguments) {
    const Json report = report_of(arguments);
    return report.contains("program") ? report["program"].value("stdout", "") : report.dump(1);
}

/// The comments that follow code, by their lines.
std::map<int, std::string> comments_in(const std::string& name) {
    std::map<int, std::string> comments;
    std::istringstream lines(text_of(name));
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number)
        if (const std::size_t at = line.find(" // "); at != std::string::npos) comments[number] = line.substr(at + 4);
    return comments;
}

class AsOnAGpu : public testing::TestWithParam<std::string> {};

TEST_P(AsOnAGpu, PrintsTheSame) {
    EXPECT_EQ(output_of(GetParam() + ".cu --arch sm_90a"), text_of(GetParam() + ".txt"));
}

INSTANTIATE_TEST_SUITE_P(Runtime, AsOnAGpu,
                         testing::Values("memory", "launches", "streams", "printing", "textures", "blas", "warpgroups",
                                         "tensor_maps"),
                         [](const auto& each) { return each.param; });

TEST(Runtime, AKernelsFailureIsSeenAtTheNextWaitAndSticks) {
    const std::map<std::string, std::string> errors{{"illegal", "IllegalAddress"},
                                                    {"misaligned", "MisalignedAddress"},
                                                    {"trap", "LaunchFailure"},
                                                    {"assert", "Assert"}};
    for (const auto& [how, error] : errors)
        EXPECT_EQ(output_of("failing.cu --argv " + how),
                  std::regex_replace(text_of("failing.txt"), std::regex("IllegalAddress"), error));
}

TEST(Runtime, AWarpgroupsProductIsToldItsArchitecture) {
    EXPECT_TRUE(report_of("warpgroups.cu --arch sm_90").at("error").value("hint", "").contains("--arch sm_90a"));
}

TEST(Runtime, ATensorCopyFailsWhereItDoesOnAGpu) {
    for (const std::string how : {"coordinate", "negative", "place"}) {
        const Json report = report_of("tensor_maps.cu --map-only --argv " + how);
        EXPECT_EQ(report.at("program").at("stdout"), how + ": fails\n");
        EXPECT_TRUE(report.at("findings").at(0).value("message", "").contains("A tensor copy does so unless")) << how;
    }
}

TEST(Runtime, ServesTheFirstInterfaceOfBlasAndItsRotations) {
    EXPECT_EQ(output_of("first_blas.cu"), "0\n12 -3 13 49\n51 2 0\n0.6 0.8, -14 -18, 0.8 6.25\n");
}

TEST(Runtime, KeepsDevicesApart) {
    EXPECT_EQ(output_of("devices.cu"), "on device 0\n"
                                       "cudaStreamSynchronize(stream): cudaSuccess\n"
                                       "on device 1\n"
                                       "cudaStreamSynchronize(stream): cudaSuccess\n"
                                       "mark<<<1, 1, 0, streams[0]>>>(cells[0], 0): cudaErrorInvalidResourceHandle\n"
                                       "cudaDeviceEnablePeerAccess(0, 0): cudaSuccess\n"
                                       "cudaDeviceEnablePeerAccess(0, 0): cudaErrorPeerAccessAlreadyEnabled\n"
                                       "value = 11\n"
                                       "attributes.device = 1\n");
}

TEST(Runtime, ExplainsEachFailedCallAtItsLineAndNoOther) {
    const Json report = report_of("mistakes.cu");
    std::map<int, std::string> said;
    for (const Json& finding : report.at("findings"))
        if (finding.contains("line")) said[finding["line"]] += finding.value("message", "");
    for (const auto& [line, words] : comments_in("mistakes.cu")) {
        EXPECT_TRUE(said[line].contains(words)) << line << ": " << said[line];
        said.erase(line);
    }
    EXPECT_TRUE(said.empty()) << report["findings"].dump(1);
}

TEST(Runtime, AFailedProgramKeepsItsOutputAndIsFoundAtItsLine) {
    const std::map<int, std::string> endings = comments_in("endings.cu");
    ASSERT_EQ(endings.size(), 7U);
    for (const auto& [line, how] : endings) {
        if (how == "memory") continue;
        const Json report = report_of("endings.cu --argv " + how);
        EXPECT_EQ(report.at("program").at("stdout"), "from the host\n") << how;
        EXPECT_EQ(report.at("findings").at(0).at("kind"), "program_failed") << how;
        EXPECT_EQ(report.at("findings").at(0).at("line"), line) << how;
    }
}

TEST(Runtime, ACrashForWantOfMemoryIsNoFaultOfTheProgram) {
    const Json report = report_of("endings.cu --argv memory");
    EXPECT_TRUE(report.at("error").value("message", "").contains("4.0 GiB"));
}

TEST(Runtime, ShowsAtExitWhatNoCallWaitedFor) {
    EXPECT_EQ(output_of("endings.cu --argv well"), "from the host\nthe end\nfrom the kernel\n");
}

TEST(Runtime, StopsAtACallThatItLacksAndNamesIt) {
    const std::map<std::string, std::string> calls{{"endings.cu", "cudaIpcCloseMemHandle"},
                                                   {"first_blas.cu", "cublasHgemm"}};
    for (const auto& [file, name] : calls) {
        const test::Finished done = test::threadmap("check " + file + " --argv " + name, programs);
        EXPECT_TRUE((done.out + done.err).contains("it uses " + name)) << done.out << done.err;
        EXPECT_FALSE(done.out.contains("the end"));
    }
}

} // namespace
} // namespace threadmap
