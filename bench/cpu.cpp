#include "bench.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

namespace threadmap::bench {
namespace {

constexpr s64 side = 256;
constexpr double threads = side * side * side;

constexpr const char* opencl_kernel = R"(kernel void fill(global float* out, int n) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  if (x < n && y < n && z < n) out[(z * n + y) * n + x] = 1;
}
)";

double seconds_to_check(const Job& job, const std::string& depth, int status = 0) {
    const test::ScratchFolder folder;
    std::vector<std::string> command{test::built_program("threadmap"),
                                     "check",
                                     folder.write("k.cu", job.source.text),
                                     "--backend=cpu",
                                     "--grid=" + job.launch.grid,
                                     "--block=" + job.launch.block,
                                     depth};
    for (const auto& [name, value] : job.launch.args) command.push_back("--arg=" + name + "=" + value);
    for (const auto& [name, value] : job.launch.arrays) command.push_back("--array=" + name + "=" + value);
    return seconds_for([&] {
        if (const test::Finished done = test::run_process(command); done.status != status)
            throw Refusal(done.out + done.err);
    });
}

/// 0 if it is not installed.
double seconds_for_oclgrind(const std::string& option) {
    if (test::run_process({"sh", "-c", "command -v oclgrind-kernel"}).status != 0) return 0;
    const test::ScratchFolder folder;
    folder.write("fill.cl", opencl_kernel);
    folder.write("fill.sim",
                 fmt::format("fill.cl\nfill\n{0} {0} {0}\n32 4 2\n<size={1} float noinit>\n<size=4 int>\n{0}\n", side,
                             side * side * side * 4));
    return seconds_for([&] {
        if (const test::Finished done =
                test::run_process({"sh", "-c", "oclgrind-kernel " + option + " fill.sim"}, {}, folder.path());
            done.status != 0 || !done.err.empty())
            throw Refusal("Oclgrind failed: " + done.err);
    });
}

/// Of the largest child so far, so these are measured in rising order.
double peak_bytes() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_maxrss) * 1024;
}

std::string beside(double seconds, double peer) {
    return fmt::format("{:.3f} s, {:.0f} M threads/s", seconds, threads / seconds / 1e6) +
           (peer > 0 ? fmt::format(", {:.0f} times Oclgrind", peer / seconds) : "");
}

} // namespace

void measure_cpu() {
    seconds_to_check({.source = {"k.cu", "__global__ void k(float* out, const float* table) { out[threadIdx.x] = "
                                         "table[threadIdx.x * 7000000ull]; }"},
                      .launch = {.grid = "1", .block = "256", .arrays = {{"out", "256"}, {"table", "2000000000"}}}},
                     "--json");
    report("A table of 2 billion cells, 256 read", fmt::format("{:.0f} MB", peak_bytes() / 1e6));
    const double map = median_of(5, [] { return seconds_to_check(job_named("write", side), "--map-only"); });
    report("256^3, memory with --map-only", fmt::format("{:.1f} bytes a cell, whole process", peak_bytes() / threads));
    const double full = median_of(5, [] { return seconds_to_check(job_named("write", side), "--json"); });

    report("A 1024^2 tiled matrix multiply, checked in full",
           fmt::format("{:.1f} s",
                       median_of(3, [] { return seconds_to_check(job_named("multiply", 1024), "--strict"); })));

    report(
        "A 512^3 product on tensor cores, in full",
        fmt::format("{:.1f} s", median_of(3, [] { return seconds_to_check(job_named("tensor", 512), "--strict"); })));

    for (const auto& [name, job] : endless_kernels())
        report("Endless: " + name,
               fmt::format("{:.2f} s", median_of(3, [&] { return seconds_to_check(job, "--map-only", 1); })));

    Runner runner;
    const auto engine_seconds = [&](s64 n) {
        Progress progress;
        return median_of(5, [&] {
            return runner.run(job_named("write", n), {.backend = BackendChoice::Cpu, .depth = Depth::Map}, progress)
                       .record->milliseconds /
                   1e3;
        });
    };
    const double engine = engine_seconds(side);
    report("Ten times the threads, 192^3 to 416^3",
           fmt::format("{:.1f} times the time", engine_seconds(416) / engine_seconds(192)));
    const double peer = seconds_for_oclgrind(""), peer_with_races = seconds_for_oclgrind("--data-races");
    report("256^3, Oclgrind",
           peer > 0 ? fmt::format("{:.1f} s, and {:.1f} s with --data-races", peer, peer_with_races) : "not installed");
    report("256^3, check --map-only", beside(map, peer));
    report("256^3, check", beside(full, peer_with_races));
    report("256^3, the engine alone", beside(engine, peer));
}

} // namespace threadmap::bench
