// What the lessons on the patterns of a first course claim.
#include "try_lesson.hpp"

#include <numeric>
#include <ranges>

namespace threadmap::test {
namespace {

using Cells = std::vector<s64>;
using Ints = std::vector<int>;

/// Of consecutive cells.
std::size_t runs_in(const Cells& cells) {
    return std::ranges::count_if(cells, [&](s64 cell) { return !std::ranges::contains(cells, cell - 1); });
}

const std::vector<float> sparse_product{2, 5, 27, 18};

const Claims multiplies_and_stencils{
    {"channels",
     [](Try& t) { CLAIM(t.sources("grey[0][1]", "rgb") == Cells{3, 4, 5} && t.writes("grey").totals.touched == 35); }},
    {"divergent-warps", [](Try& t) { CLAIM(t.cost().warps == 2 && t.cost().divergent_warps == 2); }},
    {"naive-multiply",
     [](Try& t) {
         CLAIM(t.reads("a").totals.accesses + t.reads("b").totals.accesses == 16 * 64 && t.reads("a").at(0).count == 8);
     }},
    {"ragged-tiles",
     [](Try& t) {
         const auto is_of_the_last_block = [&](s64 cell) {
             return t.plan().place_of(t.writes("c").at(cell).lowest).block == 3;
         };
         CLAIM(std::ranges::count_if(std::views::iota(0, 36), is_of_the_last_block) == 4 && t.errors().empty());
     }},
    {"coarsened-multiply",
     [](Try& t) {
         CLAIM(t.reads("a").totals.accesses + t.reads("b").totals.accesses == 3 * 64);
         CLAIM(t.sources("c[5][2]", "a") == t.sources("c[5][6]", "a") && t.writes("c").at(42) == t.writes("c").at(46));
     }},
    {"corner-turning",
     [](Try& t) {
         CLAIM(t.load_sectors() == 4 && runs_in(t.sources("c[0][1]", "bt")) == 1 &&
               t.sources("c[0][1]", "bt")[0] == 32);
     }},
    {"convolution",
     [](Try& t) { CLAIM(t.sources("out[0]", "in").size() == 3 && t.sources("out[7]", "in") == Cells{5, 6, 7, 8, 9}); }},
    {"register-tiling", [](Try& t) {
         CLAIM(t.writes("plane").totals.touched == 36 && t.reads("in").totals.max_count == 1 &&
               t.sources("out[2][2][3]", "in").size() == 7);
     }}};

const Claims sums_and_scans{
    {"private-histogram",
     [](Try& t) {
         CLAIM(t.writes("bins").totals.accesses == 8 && t.writes("own").at(0).count == 9 &&
               t.values<int>("bins") == Ints{16, 16, 16, 16});
     }},
    {"interleaved-sum",
     [](Try& t) {
         CLAIM(t.values<int>("v")[0] == 120 && t.writes("v").at(0).count == 4 && t.writes("v").at(8).count == 3 &&
               t.writes("v").at(12) == Cell{2, 6, 6});
     }},
    {"convergent-sum",
     [](Try& t) {
         CLAIM(t.values<int>("v")[0] == 120 && t.writes("v").at(3) == Cell{2, 3, 3} &&
               t.writes("v").totals.accesses == 15);
     }},
    {"sum-of-blocks", [](Try& t) { CLAIM(t.values<int>("total")[0] == 496 && t.writes("total").at(0).count == 2); }},
    {"shuffle-sum", [](Try& t) { CLAIM(t.values<int>("total")[0] == 28 && t.plan().arrays.size() == 2); }},
    {"kogge-stone",
     [](Try& t) { CLAIM(t.writes("sums").totals.accesses == 16 + 49 && t.writes("sums").at(15).count == 5); }},
    {"brent-kung", [](Try& t) { CLAIM(t.writes("sums").totals.accesses == 16 + 26 && t.plan().threads() == 8); }}};

const Claims sparse_and_deep{
    {"merge", [](Try& t) { CLAIM(t.is_exact() && t.writer(4).thread == 1 && t.sources("out[4]", "b") == Cells{1}); }},
    {"radix-sort",
     [](Try& t) {
         CLAIM(t.values<int>("out") == Ints{2, 4, 6, 0, 2, 4, 5, 7, 1, 3, 7, 5});
         CLAIM(t.arg("bit", 2).values<int>("out") == Ints{2, 1, 3, 0, 2, 5, 7, 4, 6, 7, 5, 4});
     }},
    {"sparse-coo", [](Try& t) { CLAIM(t.values<float>("y") == sparse_product && t.writes("y").at(2).count == 4); }},
    {"sparse-csr",
     [](Try& t) { CLAIM(t.values<float>("y") == sparse_product && t.sources("y[2]", "values") == Cells{3, 4, 5, 6}); }},
    {"sparse-ell",
     [](Try& t) {
         CLAIM(t.values<float>("y") == sparse_product && std::ranges::count(t.values<float>("values"), 0) == 8 &&
               t.sources("y[2]", "values") == Cells{2, 6, 10, 14});
     }},
    {"frontier",
     [](Try& t) {
         CLAIM(t.writes("level").at(4) == Cell{2, 0, 1} &&
               std::ranges::is_permutation(t.values<int>("next"), Ints{4, 5, 6, 7}));
     }},
    {"layer-nchw",
     [](Try& t) {
         const Cells window = t.sources("out[1][1][2]", "in");
         CLAIM(window.size() == 27 && runs_in(window) == 9 && window == t.sources("out[0][1][2]", "in"));
     }},
    {"layer-nhwc",
     [](Try& t) { CLAIM(t.sources("out[1][5]", "in").size() == 27 && runs_in(t.sources("out[1][5]", "in")) == 3); }},
    {"softmax",
     [](Try& t) {
         const std::vector<float> out = t.values<float>("out");
         CLAIM(t.sources("out[2][5]", "in").size() == 8 && std::abs(std::reduce(&out[8], &out[16]) - 1) < 1e-5);
     }},
    {"attention", [](Try& t) {
         CLAIM(t.sources("scores[1][0][1][3]", "q") == Cells{27, 28, 29} &&
               t.sources("scores[1][0][1][3]", "k") == Cells{33, 34, 35});
     }}};

bool passes(const Try& t) {
    return t.plan().program->output == "PASSED\n";
}

const Claims on_the_host{
    {"sizes-in-bytes", [](Try& t) { CLAIM(passes(t) && t.plan().program->steps[1].bytes == 64); }},
    {"copies", [](Try& t) { CLAIM(passes(t) && t.plan().program->steps.size() == 5); }},
    {"pitched-rows",
     [](Try& t) {
         CLAIM(passes(t) && t.plan().arrays[0].axes.back().extent == 512 / 4);
         CLAIM(passes(t.edit("w = 100", "w = 130")) && t.plan().arrays[0].axes.back().extent == 1024 / 4);
     }},
    {"streams",
     [](Try& t) { CLAIM(passes(t) && t.plan().launches.size() == 3 && t.writes("v").totals.max_count == 1); }},
    {"two-gpus", [](Try& t) {
         CLAIM(passes(t) && t.plan().launches[1].device == 1 &&
               t.plan().place_of(t.writes("part_2").at(0).lowest).thread == 0);
     }}};

const Claims tensor_cores{{"fragments",
                           [](Try& t) {
                               CLAIM(t.writes("c").at(16 * 11 + 10) == Cell{1, 13, 13} &&
                                     t.sources("c[2][3]", "a").size() == 16 && t.sources("c[2][3]", "b").size() == 16);
                           }},
                          {"swizzle",
                           [](Try& t) {
                               const Ints swizzled = t.values<int>("out");
                               CLAIM(t.load_turns() == 1 && t.edit("chunk ^ row", "chunk").load_turns() == 8 &&
                                     t.values<int>("out") == swizzled);
                               CLAIM(t.edit("return chunk", "return (chunk + row) % 8").load_turns() == 1);
                           }},
                          {"copy-pipeline", [](Try& t) {
                               CLAIM(t.values<int>("out")[0] == 76 &&
                                     t.edit("wait_group 1", "wait_group 2").errors() == Kinds{"race"});
                               CLAIM(t.edit("wait_group 2", "wait_group 0").errors().empty());
                           }}};

} // namespace

Claims claims_of_patterns() {
    Claims all;
    for (const Claims* const some :
         {&multiplies_and_stencils, &sums_and_scans, &sparse_and_deep, &on_the_host, &tensor_cores})
        all.insert(some->begin(), some->end());
    return all;
}

} // namespace threadmap::test
