// What the tables of fragments, tiles, stages and lanes hold.
#include "draw/diagrams/diagram.hpp"
#include "support/paths.hpp"
#include "support/runs.hpp"
#include "work/scene/scene.hpp"

#include <gtest/gtest.h>

namespace threadmap::render {
namespace {

Job lesson(const std::string& name, const std::string& from = "#", const std::string& to = "#") {
    Job job = open_input(name).job;
    job.source.text = replace_all(job.source.text, from, to);
    return job;
}

class Sheets : public testing::Test {
protected:
    void show(const Job& job, const View& view) {
        Progress progress;
        diagram = gather_with_diagram(test::run(job), view, test::runner(), progress)->diagram;
    }

    const Table& table(const std::string& name) const {
        for (const Band& band : diagram->sheet->bands)
            for (const Table& one : band.tables)
                if (one.name == name) return one;
        throw std::out_of_range(name);
    }
    const Square& square(const std::string& name, s64 row, s64 column) const {
        for (const Square& one : table(name).squares)
            if (one.row == row && one.column == column) return one;
        throw std::out_of_range(name);
    }
    std::string caption(const std::string& name, s64 row, s64 column) const {
        return diagram->sheet->items[square(name, row, column).item].caption;
    }

    /// A letter for each step: filling, ready (+), read, read too early (!), used, or nothing yet.
    std::string history_of(s64 stage) const {
        std::string letters;
        for (const s64 column : table("stages").columns) {
            const Code code = square("stages", stage, column).code;
            letters +=
                code.state() == State::Solid ? "fr+"[code.color()] : " .u    !"[std::to_underlying(code.state())];
        }
        return letters;
    }

    std::shared_ptr<const Diagram> diagram;
};

TEST_F(Sheets, EachElementOfAWmmaProductLiesWhereItsCellDoes) {
    for (const std::string arch : {"sm_75", "sm_90"})
        for (const std::string shape : {"16, 16, 16", "32, 8, 16", "8, 32, 16"}) {
            SCOPED_TRACE(std::string(arch).append(" ").append(shape));
            Job job = lesson("fragments", "16, 16, 16", shape);
            job.source.text = replace_all(job.source.text, ", 16)", ", 32)");
            job.source.text = replace_all(job.source.text, "fc, 16,", "fc, 32,");
            for (Setting& array : job.launch.arrays) array.value = "32,32";
            job.compiler.arch = arch;
            show(job, {.layout = Layout::Fragments});
            for (const std::string name : {"A", "B", "C"}) {
                EXPECT_EQ(table(name).squares.size(), table(name).rows.size() * table(name).columns.size());
                const u32 array = diagram->plan().find_array(lower_case(name)).value();
                const ArrayRecord& record = diagram->outcome.record->arrays[array];
                for (const Square& one : table(name).squares) {
                    const s64 cell = one.row * 32 + one.column;
                    ASSERT_EQ(diagram->sheet->items[one.item].cells, (std::vector<CellRef>{{array, cell}})) << name;
                    ASSERT_EQ(one.label, std::to_string((name == "C" ? record.writes : record.reads)->at(cell).lowest));
                }
            }
        }
}

TEST_F(Sheets, AnElementIsFollowedThroughASwizzleInWordsOfTwoValues) {
    const Job job{.source = {"k.cu", R"(#include <cuda_fp16.h>
__global__ void k(float* c, const half* a) {
  __shared__ __align__(16) unsigned tile[64];
  int lane = threadIdx.x;
  if (lane < 16) *(int4*)&tile[4 * (lane ^ 5)] = *(const int4*)&a[8 * lane];
  __syncwarp();
  unsigned a0, a1, from = __cvta_generic_to_shared(&tile[4 * (lane % 16 ^ 5)]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(a0), "=r"(a1) : "r"(from));
  float d[4] = {};
  for (int i = 0; i < 3; ++i)
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(a0), "r"(a1), "r"(0));
  for (int i = 0; i < 4; ++i) c[(lane / 4 + i / 2 * 8) * 8 + lane % 4 * 2 + i % 2] = d[i];
})"},
                  .launch = {.grid = "1", .block = "32", .arrays = {{"a", "16,8"}, {"c", "16,8"}}}};
    show(job, {.layout = Layout::Fragments, .trace = "a[9][3]", .iteration = 1});
    EXPECT_EQ(diagram->iterations(), 3U);
    EXPECT_EQ(diagram->light.caption,
              "a[9][3]  →  tile[49] in bank 17  →  A[9][3]: lane 5, register 1, element 3  →  row 9 of C");
    for (s64 column = 0; column < 8; ++column)
        EXPECT_TRUE(diagram->light.versions.contains(square("C", 9, column).item));
    EXPECT_FALSE(diagram->light.versions.contains(square("C", 8, 0).item));
    EXPECT_TRUE(caption("C", 9, 3).ends_with("c[9][3]"));
    EXPECT_TRUE(caption("B", 0, 0).starts_with("B[0][0]")) << "it comes from no cell";
    show(job, {.layout = Layout::Tile});
    EXPECT_EQ(table("a").squares.size(), 128U);
    EXPECT_EQ(square("a", 9, 3).label, "17");
}

TEST_F(Sheets, ASwizzledTileIsReadDownOneColumnOfItsMatrixInAllTheBanks) {
    show(lesson("swizzle"), {.layout = Layout::Tile});
    std::set<std::string> banks;
    for (const Square& one : table("in").squares) {
        EXPECT_EQ(one.is_outlined, one.column / 4 == 2);
        if (one.is_outlined) banks.insert(one.label);
    }
    EXPECT_EQ(banks.size(), 32U);
    EXPECT_EQ(square("tile", 3, 4).label, "8");
}

TEST_F(Sheets, AStageIsFilledAwaitedAndRead) {
    show(lesson("copy-pipeline"), {.layout = Layout::Stages});
    EXPECT_EQ(table("stages").row_names.at(1), "stage[1]");
    EXPECT_EQ(history_of(0), "ff++ruffff+r");
    EXPECT_EQ(history_of(2), "...fffff+ruu");
    show(lesson("copy-pipeline", "wait_group 1", "wait_group 2"), {.layout = Layout::Stages});
    EXPECT_TRUE(history_of(0).starts_with("fff!")) << history_of(0);
}

TEST_F(Sheets, ABarrierOfOtherWarpsDoesNotSplitACopy) {
    show(open_input(test::source_path("examples/hopper.cu")).job, {.layout = Layout::Stages});
    EXPECT_EQ(table("stages").rows.size(), 4U);
    EXPECT_TRUE(history_of(0).starts_with("ff+ru")) << history_of(0);
}

TEST_F(Sheets, AMaskedElementKeepsItsPlacePastTheEndOfItsRow) {
    show({.source = {"k.cu", R"(__global__ void k(int* y) {
  int row = threadIdx.x / 8, column = threadIdx.x % 8;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p st.u32 [%0], 1; }" :: "l"(y + row * 6 + column), "r"(int(row < 3 && column < 6)));
})"},
          .launch = {.grid = "1", .block = "32", .arrays = {{"y", "3,6"}}}},
         {.layout = Layout::Lanes});
    ASSERT_EQ(table("Writing y").squares.size(), 32U);
    for (const Square& one : table("Writing y").squares)
        EXPECT_EQ(one.label, one.row < 3 && one.column < 6 ? std::to_string(8 * one.row + one.column) : "");
    EXPECT_EQ(caption("Writing y", 1, 7), "Row 1, column 7 of y is masked off.");
}

} // namespace
} // namespace threadmap::render
