// What each lesson's text claims, and what happens when its "try this" is tried.
#include "judge/analysis/inspect.hpp"
#include "judge/analysis/requests.hpp"
#include "judge/diagnose/diagnose.hpp"
#include "try_lesson.hpp"

#include <gtest/gtest.h>

namespace threadmap {
namespace {

using test::Kinds;
using test::Try;

void standard(Formula& formula) {
    formula.indexing = Indexing::Standard;
}

const test::Claims first_steps{
    {"first-steps",
     [](Try& t) {
         CLAIM(t.launch().grid.x == 2 && t.launch().block.x == 5 && t.writes().totals.touched == 8 &&
               t.cost().idle_threads == 2);
         CLAIM(t.set([](Formula& f) { f.guard = Guard::None; }).writes().totals.strays == 2);
     }},
    {"local-and-global",
     [](Try& t) {
         CLAIM(t.writer(19).thread == 3 && t.writer(19).block == 2 && t.writer(11).thread == 3);
         CLAIM(t.set([](Formula& f) { f.indexing = Indexing::ThreadOnly; }).unwritten() == 24 &&
               t.writes().at(7).count == 4);
     }},
    {"warps",
     [](Try& t) {
         CLAIM(t.cost().warps == 8 && t.writer(47).warp() == 1 && t.writer(47).lane() == 15 &&
               t.writer(48).warp() == 0);
         CLAIM(t.set([](Formula& f) { f.block[0] = 64; }).cost().warps == 6);
     }},
    {"image",
     [](Try& t) {
         CLAIM(t.launch().grid == Dim3{4, 3} && t.plan().threads() == 192 && t.cost().idle_threads == 52);
         CLAIM(t.set([](Formula& f) { f.extent = {16, 12, 1, 1}; }).cost().idle_threads == 0);
     }},
    {"x-is-the-column",
     [](Try& t) {
         CLAIM(t.is_exact() && t.store_sectors() == 32 && t.writer(0).warp() == t.writer(31 * 32).warp());
         CLAIM(t.set(standard).store_sectors() == 4 && t.writer(0).warp() == t.writer(31).warp());
     }},
    {"volume",
     [](Try& t) {
         CLAIM(t.launch().grid == Dim3{3, 2, 2} && t.launch().block.volume() == 64);
         CLAIM(t.set([](Formula& f) { f.block = {12, 8, 1}; }).writer(95).block == 0 && t.writer(96).block == 1);
     }},
    {"flattening",
     [](Try& t) {
         CLAIM(t.writer(8).thread_index == Dim3{2, 1, 0} && t.writer(8).block == 0 && t.writer(2).block == 0 &&
               t.writer(3).block == 1);
         CLAIM(t.set([](Formula& f) { f.flattening = Flattening::ColumnMajor; }).writer(9).thread_index ==
               Dim3{2, 1, 0});
     }},
    {"four-axes",
     [](Try& t) {
         CLAIM(t.plan().launches.size() == 3 && t.writer(95).launch == 0 && t.writer(96).launch == 1);
         for (const FourthAxis way : {FourthAxis::Loop, FourthAxis::FoldIntoZ})
             CLAIM(t.set([&](Formula& f) { f.fourth_axis = way; }).plan().launches.size() == 1 && t.is_exact() &&
                   t.writes().totals.touched == 288);
     }},
    {"one-block",
     [](Try& t) {
         CLAIM(t.is_exact() && t.plan().threads() == 1024);
         CLAIM(t.set([](Formula& f) { f.extent[0] = f.block[0] = 33; }).launch().refusal.contains("1,056"));
     }},
    {"flat-or-square",
     [](Try& t) {
         CLAIM(t.writer(16 * 64 - 1).block == 0 && t.writer(16 * 64).block == 1 && t.store_sectors() == 4);
         CLAIM(t.set([](Formula& f) { standard(f), f.block = {32, 32, 1}; }).launch().grid == Dim3{2, 2} &&
               t.store_sectors() == 4);
     }},
    {"grid-of-1d-blocks",
     [](Try& t) {
         CLAIM(t.launch().grid == Dim3{2, 6} && t.launch().block == Dim3{8});
         CLAIM(t.set([](Formula& f) { f.extent[0] = 13; }).is_exact() && t.writer(12).block == t.writer(13).block);
     }},
    {"grid-stride",
     [](Try& t) {
         CLAIM(t.plan().threads() == 24 && t.is_exact() && t.writes().at(72) == t.writes().at(0));
         CLAIM(t.set([](Formula& f) { f.grid[0] = 1, f.extent[0] = 101; }).is_exact());
     }},
    {"coarsening",
     [](Try& t) {
         CLAIM(t.plan().threads() == 64 && t.store_sectors() == 16);
         CLAIM(t.set([](Formula& f) { f.indexing = Indexing::Interleaved; }).store_sectors() == 4 &&
               t.plan().threads() == 64);
     }},
    {"pitched",
     [](Try& t) {
         CLAIM(t.plan().arrays[0].axes[1].extent == 16 && t.unwritten() == 3 * 8);
         CLAIM(t.set([](Formula& f) { f.extent[0] = 17; }).plan().arrays[0].axes[1].extent == 24);
     }},
    {"split-between-gpus", [](Try& t) {
         CLAIM(t.plan().launches.size() == 2 && t.writer(2 * 48).launch == 0 && t.writer(3 * 48).launch == 1);
         CLAIM(t.set([](Formula& f) { f.ranges = 3; }).writer(2 * 48).launch == 1 && t.writer(3 * 48).launch == 1 &&
               t.writer(4 * 48).launch == 2);
     }}};

const test::Claims puzzles_and_costs{
    {"puzzle-corner",
     [](Try& t) {
         CLAIM(t.plan().threads() == 4096 && t.unwritten() == 3096 && t.writes().totals.several_threads == 936);
         CLAIM(t.set(standard).is_exact());
     }},
    {"puzzle-edge",
     [](Try& t) {
         CLAIM(t.unwritten() == 18 * 11 - 16 * 8 && t.writes().at(7 * 18 + 15).count == 1);
         CLAIM(t.set([](Formula& f) { f.grid_rule = GridRule::RoundUp; }).is_exact());
     }},
    {"puzzle-seam",
     [](Try& t) {
         CLAIM(t.errors() == Kinds{"race"} && t.writes().totals.several_threads == 14 && t.writes().at(10).count == 2);
         CLAIM(t.set([](Formula& f) { f.guard = Guard::EachAxis; }).is_exact());
     }},
    {"puzzle-oblong",
     [](Try& t) {
         CLAIM(t.unwritten() == 28 && t.writes().at(67).count == 1 && t.writes().totals.max_count == 2);
         CLAIM(Try("puzzle-oblong").set([](Formula& f) { f.extent[0] = 8; }).is_exact());
         CLAIM(t.set([](Formula& f) { f.flattening = Flattening::RowMajor; }).is_exact());
     }},
    {"puzzle-reverse",
     [](Try& t) {
         CLAIM(t.errors() == Kinds{"race"} && t.writes().totals.max_count == 1);
         CLAIM(t.edit("  out[i]", "__syncthreads(); out[i]").is_exact());
     }},
    {"puzzle-copy",
     [](Try& t) {
         CLAIM(t.outcome.analysis.verdict == "56 wrong values" && t.unwritten() == 0);
         CLAIM(t.edit("out[x * n + y]", "out[y * n + x]").is_exact());
     }},
    {"coalescing",
     [](Try& t) {
         CLAIM(t.load_sectors() == 16 && t.arg("stride", 1).load_sectors() == 4 &&
               t.arg("stride", 8).load_sectors() == 32);
     }},
    {"array-of-structs",
     [](Try& t) {
         CLAIM(Try::each(t.cost().lines.front().memory.global_store) == 16 &&
               Try::each(t.cost().lines.back().memory.global_store) == 4);
     }},
    {"transpose-naive",
     [](Try& t) { CLAIM(t.load_sectors() == 4 && t.store_sectors() == 32 && t.reads("in").at(31).lowest == 31); }},
    {"transpose-tiled",
     [](Try& t) {
         CLAIM(t.load_sectors() == 4 && t.store_sectors() == 4 && t.load_turns() == 32);
         Progress progress;
         const auto requests =
             warp_requests(*test::runner().optimized_plan(t.outcome, progress), *t.outcome.record, 0, 0, 5, progress)
                 .requests;
         CLAIM(std::ranges::count(requests.at(2).places, 5) == 32);
     }},
    {"transpose-padded",
     [](Try& t) {
         CLAIM(t.load_turns() == 1 && t.edit("[33]", "[34]").load_turns() == 2 &&
               t.edit("[34]", "[37]").load_turns() == 1);
     }},
    {"matrix-multiply",
     [](Try& t) {
         CLAIM(t.reads("a").totals.max_count == 2 && t.reads("a").totals.accesses == 2 * 256);
         Progress progress;
         const ThreadStory story = thread_story(t.plan(), *t.outcome.record, 9, progress);
         CLAIM(story.total_reads == 4 + 32 && story.total_writes == 4 + 1);
     }},
    {"stencil",
     [](Try& t) {
         CLAIM(t.reads("in").at(0).count == 1 && t.reads("in").at(7).count == 2 &&
               t.reads("in").at(7 * 24 + 7).count == 4);
         CLAIM(t.writes("tile").totals.touched == 100 && t.writes("tile").at(99).lowest == 35);
     }},
    {"reduction",
     [](Try& t) {
         CLAIM(t.writes("part").at(0).count == 7 && t.writes("part").at(31).count == 2 &&
               t.writes("part").at(32).count == 1);
         CLAIM(t.edit("    __syncthreads();\n", "").errors().contains("race"));
     }},
    {"histogram", [](Try& t) {
         const u64 map = t.writes("bins").digest();
         CLAIM(t.writes("bins").at(7).count == 6 && t.writes("bins").totals.accesses == 36);
         CLAIM(t.edit("atomicAdd(&bins[total], 1)", "bins[total] += 1").errors().contains("race") &&
               t.writes("bins").digest() == map);
     }}};

TEST(Lessons, SayWhatIsSo) {
    test::Claims claims = test::claims_of_patterns();
    claims.insert(first_steps.begin(), first_steps.end());
    claims.insert(puzzles_and_costs.begin(), puzzles_and_costs.end());
    ASSERT_EQ(lessons().size(), claims.size());
    for (const Lesson& lesson : lessons()) {
        SCOPED_TRACE(lesson.name);
        Try tried(lesson.name);
        EXPECT_EQ(tried.errors().empty(), lesson.scene.lesson.solved.empty()) << "only puzzles start with an error";
        EXPECT_NO_THROW(claims.at(lesson.name)(tried));
    }
}

TEST(Lessons, AFixToAFormulaIsAChoiceFromItsMenus) {
    for (const char* const name : {"puzzle-corner", "puzzle-edge", "puzzle-oblong"}) {
        Outcome outcome = Try(name).outcome;
        Progress progress;
        diagnose(outcome, test::runner(), progress);
        const std::optional<Formula> mended =
            formula_giving(*open_input(name).formula, apply_fix(outcome.job, outcome.analysis.findings[0].fix.value()));
        ASSERT_TRUE(mended) << name;
        EXPECT_FALSE(test::run(to_job(*mended)).analysis.has_errors());
    }
}

TEST(Inspector, ListsEveryWriterWithItsArithmetic) {
    const Try tried("puzzle-corner");
    Progress progress;
    const CellHistory history = inspect_cell(tried.plan(), *tried.outcome.record, {.cell = 50}, progress);
    ASSERT_EQ(history.writes.size(), 4U);
    std::vector<std::string> steps;
    for (const Arithmetic& step : history.writes[1].arithmetic) steps.push_back(to_string(step));
    EXPECT_TRUE(std::ranges::contains(steps, "x = blockIdx.x * gridDim.x + threadIdx.x = 1 * 2 + 0 = 2"))
        << join(steps, "\n");
    EXPECT_TRUE(std::ranges::contains(history.writes[1].variables, Setting{"y", "3"}));
}

TEST(Inspector, SaysWhereAnIdleThreadLeft) {
    const Try tried("first-steps");
    Progress progress;
    const ThreadStory story = thread_story(tried.plan(), *tried.outcome.record, 9, progress);
    EXPECT_EQ(story.left_at_line, 4);
    EXPECT_TRUE(story.accesses.empty());
}

} // namespace
} // namespace threadmap
