#include "base/files.hpp"
#include "bench.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace threadmap::bench {
namespace {

constexpr int students = 200;

/// Of every ten, four are right, two miss a requirement, and the rest are wrong, do not compile or never end.
std::string submission(const std::string& right, int student) {
    static const std::vector<Setting> slips{{"[33]", "[32]"},
                                            {"__syncthreads();", "__syncthreads(); __syncthreads();"},
                                            {"__syncthreads();", ""},
                                            {"ty) * height", "ty) * width"},
                                            {"tile[tx][ty];", "tile[tx][ty]"},
                                            {"__syncthreads();", "while (tx < 99) {}"}};
    const std::size_t slip = student % 10;
    const std::string own = replace_all(right, "turn", fmt::format("turn_{}", student));
    return slip < slips.size() ? replace_all(own, slips[slip].name, slips[slip].value) : own;
}

} // namespace

void measure_teaching() {
    const test::ScratchFolder folder;
    const std::string course = COURSE_DIR, program = test::built_program("threadmap");
    const std::string right = read_text_file(course + "/submissions/team-1.cu");
    std::filesystem::create_directory(folder.path("in"));
    for (int student = 0; student < students; ++student)
        folder.write(fmt::format("in/{}.cu", student), submission(right, student));
    test::Finished done;
    const double seconds = seconds_for([&] {
        done = test::run_process({program, "grade", course + "/homework.toml", "in", "-o", "out"}, {}, folder.path());
    });
    if (done.status != 1) throw Refusal(done.err);
    report("200 submissions at 5 sizes, with their pages",
           fmt::format("{:.0f} s; {}", seconds, split(trim(done.out), '\n').back()));
    report("A lecture of ten steps, as a page",
           fmt::format("{:.1f} s", median_of(3, [&] {
                           return seconds_for([&] {
                               test::run_process({program, "render", course + "/tiling.toml", "-o", "a.html"}, {},
                                                 folder.path());
                           });
                       })));
}

} // namespace threadmap::bench
