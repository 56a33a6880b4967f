#include "bench.hpp"
#include "run/gpu/device.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

#include <fmt/format.h>

#include <future>

namespace threadmap::bench {
namespace {

/// 0 if the wrapper is not installed.
double plain_milliseconds(const std::string& wrapper, const std::string& name, s64 n) {
    const test::Finished done =
        test::run_process({"sh", "-c", fmt::format("{} \"$0\" plain {} {} | grep -v ===", wrapper, name, n),
                           test::built_program("threadmap_bench")});
    return std::strtod(done.out.c_str(), nullptr);
}

double bytes_a_second() {
    constexpr u64 bytes = u64{1} << 30U;
    const auto device = std::make_shared<gpu::Device>(gpu::SharedGlContext{});
    device->enter();
    const auto from = device->take(bytes), to = device->take(bytes);
    return 2 * bytes / median_of(9, [&] {
               return seconds_for([&] {
                   CUDA_CALL(cuMemcpyDtoD, to->address, from->address, bytes);
                   CUDA_CALL(cuCtxSynchronize);
               });
           });
}

void measure_surveys(Runner& runner) {
    Progress progress;
    for (const s64 n : {1024, 4096}) {
        Job job = job_named("multiply", n);
        const Plan plan = *runner.prepare(job, {}, progress).plan;
        job.compiler.optimized = true;
        const Plan optimized = *runner.prepare(job, {}, progress).plan;
        const auto milliseconds = [](const std::function<bool()>& survey) {
            return 1e3 * median_of(3, [&] {
                       return seconds_for([&] {
                           if (!survey()) throw Refusal("a survey of the multiply did not cover it");
                       });
                   });
        };
        const double races = milliseconds(
            [&] { return runner.gpu().screen(plan, std::vector(plan.arrays.size(), true), {}, progress).is_clear; });
        const double costs =
            milliseconds([&] { return runner.gpu().count_costs(optimized, {}, progress).has_value(); });
        report(fmt::format("multiply, n = {}, every block", n),
               fmt::format("races {:.1f} ms; costs {:.1f} ms", races, costs));
        if (n > 1024) continue; // racecheck would take minutes
        const double peer = plain_milliseconds("compute-sanitizer --tool racecheck", "multiply", n);
        report("  racecheck", fmt::format("{:.0f} ms, which is {:.0f} times as long", peer, peer / races));
    }
}

void measure_endless_kernels(Runner& runner) {
    constexpr std::chrono::seconds patience{20};
    for (const auto& [what, job] : endless_kernels()) {
        Progress progress;
        std::future<double> seconds = std::async(std::launch::async, seconds_for, [&] {
            runner.run(job, {.backend = BackendChoice::Cuda, .depth = Depth::Map}, progress);
        });
        const bool has_ended = seconds.wait_for(patience) == std::future_status::ready;
        progress.cancel();
        report("Endless: " + what,
               has_ended ? fmt::format("{:.2f} s", seconds.get()) : fmt::format("over {} s", patience.count()));
    }
}

} // namespace

void measure_gpu() {
    Runner runner;
    report("GPU", runner.gpu().info().name);
    const double bandwidth = bytes_a_second();
    for (const auto& [name, n] :
         {std::pair{"write", 512}, {"transposed", 512}, {"one-cell", 512}, {"multiply", 4096}}) {
        Progress progress;
        const RunOptions options{.backend = BackendChoice::Cuda};
        const Outcome prepared = runner.prepare(job_named(name, n), options, progress);
        const double ours = median_of(n == 512 ? 9 : 3, [&] {
            Outcome outcome = prepared;
            runner.record(outcome, options, progress);
            return outcome.record->milliseconds;
        });
        const double peer = plain_milliseconds("compute-sanitizer --tool memcheck", name, n);
        report(fmt::format("{}, n = {}", name, n),
               fmt::format("{:.2f} ms; plain {:.2f} ms; memcheck {:.1f} ms, of which that is {:.2f}", ours,
                           plain_milliseconds("", name, n), peer, ours / peer));
        if (std::string_view(name) != "write") continue;
        // A cell's 4 bytes and its 8-byte mark, each written once.
        const double floor = 12.0 * n * n * n / bandwidth * 1e3;
        report("  the memory floor",
               fmt::format("{:.2f} ms at {:.2f} TB/s; that is {:.1f} times it", floor, bandwidth / 1e12, ours / floor));
    }
    measure_surveys(runner);
    measure_endless_kernels(runner);
}

} // namespace threadmap::bench
