// The CPU engine shortens the branches of && and ||. Each part must still run for just the threads that reach it.
#include "support/runs.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

namespace threadmap {
namespace {

constexpr u32 threads = 128;

struct Condition {
    std::string text;
    /// Whether it holds for a thread. It counts its reads of `in`.
    std::function<bool(u32 thread, u64& reads)> holds;
};

Condition random_condition(std::mt19937& random, int depth) {
    const u32 bit = random() % 7;
    const u32 form = depth == 0 ? random() % 2 : 2 + random() % 5;
    if (form == 0) return {fmt::format("(t >> {} & 1) == 1", bit), [=](u32 t, u64&) { return (t >> bit & 1U) != 0; }};
    if (form == 1)
        return {fmt::format("(in[t] >> {} & 1) == 0", bit), [=](u32 t, u64& reads) {
                    ++reads;
                    return (t >> bit & 1U) == 0;
                }};
    const Condition a = random_condition(random, depth - 1);
    const Condition b = random_condition(random, bit < 5 ? 0 : depth - 1);
    if (form == 2) return {"!(" + a.text + ")", [=](u32 t, u64& reads) { return !a.holds(t, reads); }};
    if (form < 5)
        return {"(" + a.text + " && " + b.text + ")",
                [=](u32 t, u64& reads) { return a.holds(t, reads) && b.holds(t, reads); }};
    return {"(" + a.text + " || " + b.text + ")",
            [=](u32 t, u64& reads) { return a.holds(t, reads) || b.holds(t, reads); }};
}

TEST(Conditions, RunEachPartForTheThreadsThatReachIt) {
    std::mt19937 random; // NOLINT(cert-msc32-c,cert-msc51-cpp): the same kernels every time
    for (int round = 0; round < 12; ++round) {
        std::string body;
        std::vector<u32> expected(threads);
        u64 reads = 0;
        for (u32 i = 0; i < 24; ++i) {
            const Condition condition = random_condition(random, 1 + static_cast<int>(i % 4));
            constexpr std::array forms{
                "if ({}) sum += {};\n", "sum += {} ? {} : 0;\n", "while ({}) {{ sum += {}; break; }}\n",
                "for (int i = 0; i < 1; ++i) {{ bool b = {}; if (!b) continue; sum += b * {}; }}\n"};
            body += fmt::format(fmt::runtime(forms[random() % forms.size()]), condition.text, 1U << i);
            for (u32 t = 0; t < threads; ++t) expected[t] += condition.holds(t, reads) ? 1U << i : 0;
        }
        const Outcome outcome = test::run(
            {.source = {"k.cu",
                        "__global__ void k(const int* in, unsigned* out) { unsigned t = threadIdx.x, sum = 0;\n" +
                            body + "out[t] = sum; }"},
             .launch = {
                 .grid = "1", .block = "128", .arrays = {{"in", "128"}, {"out", "128"}}, .fills = {{"in", "iota"}}}});
        const std::vector<u8> bytes = test::contents_of(outcome, "out");
        EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(bytes)), std::as_bytes(std::span(expected)))) << body;
        EXPECT_EQ(outcome.record->arrays[*outcome.plan->find_array("in")].reads->totals.accesses, reads) << body;
    }
}

} // namespace
} // namespace threadmap
