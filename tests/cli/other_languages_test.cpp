// CUDA inside Python's files, PTX from other compilers, and what the Python module asks of the command line.
#include "base/npy.hpp"
#include "commands_fixture.hpp"

#include <filesystem>

namespace threadmap {
namespace {

const std::string one_thread = " --grid 1 --block 1 --array y=1 ";

std::vector<s64> numbers_in(const std::string& file) {
    const Npy array = read_npy(file);
    std::vector<s64> numbers(array.count());
    for (u64 i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<s64>(to_double(array.type, array.bits_at(i)));
    return numbers;
}

TEST_F(Commands, AStringKeepsItsLinesAndNoPythonRuns) {
    folder.write("k.py", "open('ran', 'w')  # \"\"\" it's no string\n"
                         "code = f'''\n"
                         "__global__ void k(int* y) {{\n"
                         "  printf(\"\\\\n\"); y[{AT}] = 1;\n"
                         "}}'''\n");
    const Json report = json("check k.py -D AT=2" + one_thread, 1);
    EXPECT_EQ(report["findings"][0]["line"], 4);
    EXPECT_EQ(report["findings"][0]["file"], "k.py");
    EXPECT_EQ(report["printed"][0]["text"], "\n");
    EXPECT_FALSE(std::filesystem::exists(folder.path("ran")));
}

TEST_F(Commands, StringsSideBySideAreOne) {
    folder.write("k.py", "code = ('__global__ void k(int* y) {'  # first\r\n        ' *y = 7; }')\r\n");
    json("check k.py --expect y=7" + one_thread, 0);
}

TEST_F(Commands, ANotebooksPiecesAreListedAndChosen) {
    const auto cell = [](const char* kind, const Json& source) {
        return Json{{"cell_type", kind}, {"source", source}};
    };
    folder.write(
        "a.ipynb",
        Json{{"cells",
              {cell("markdown", "__global__ void prose() {}"),
               cell("code", {"%%writefile one.cu\n", "__global__ void one(int* y) { *y = 1; }"}),
               cell("code", "import cupy\nk = RawKernel(r'''__global__ void two(int* y) { *y = 2; }''', 'two')")}}}
            .dump());
    expect_refusal("check a.ipynb" + one_thread, "a.ipynb#1  cell 2: one\n    a.ipynb#2  cell 3, line 2: two");
    json("check 'a.ipynb#1' --expect y=1" + one_thread, 0);
    json("check a.ipynb --kernel two --expect y=2" + one_thread, 0);
    expect_refusal("check 'a.ipynb#3'", "it has no piece #3");
    folder.write("b.ipynb", "{\"cells\": 3");
    expect_refusal("check b.ipynb", "it is not a Jupyter notebook");
    folder.write("numba.py", "@cuda.jit\ndef k(): pass\n");
    expect_refusal("check numba.py", "threadmap.check");
}

TEST_F(Commands, PtxPointsAtTheLinesOfItsSource) {
    folder.write("k.txt", "first\nsecond\n");
    folder.write("k.ptx",
                 ".version 8.0\n.target sm_75\n.address_size 64\n.entry k(.param .u64 p) { .reg .b64 %a;\n.loc 1 2 0\n"
                 "ld.param.u64 %a, [p]; st.global.b32 [%a+4], 1; ret; }\n.file 1 \"/elsewhere/k.txt\"\n");
    const Json report = json("check k.txt --ptx k.ptx --param 'y=float*'" + one_thread, 1);
    EXPECT_EQ(report["findings"][0]["line"], 2);
    EXPECT_EQ(report["arrays"]["y"]["type"], "float");
    expect_refusal("check k.txt --ptx k.ptx --param y=int" + one_thread, "it takes 8 bytes");
    expect_refusal("check k.txt --ptx k.ptx --param y=long --param z=int" + one_thread, "k has 1 parameter");
    expect_refusal("check ramp.cu --param y=int" + launch, "--param is for PTX");
}

TEST_F(Commands, AViewIsFilledFromRawBytesAndItsMapsAreSaved) {
    folder.write("k.cu", "__global__ void k(char* y) { y[threadIdx.x / 2 * 3 + threadIdx.x % 2] += 1; }");
    folder.write("y.bin", "\1\2\3\4\5");
    const std::string check = "check k.cu --grid 1 --block 4 --fill y=y.bin --array ";
    json(check + "'y=2,2 by 1,3' --dump y=values.npy --dump y.writer=writer.npy --dump y.reads=reads.npy", 0);
    EXPECT_EQ(numbers_in(folder.path("values.npy")), (std::vector<s64>{2, 5, 3, 6}));
    EXPECT_EQ(numbers_in(folder.path("writer.npy")), (std::vector<s64>{0, 2, 1, 3}));
    EXPECT_EQ(numbers_in(folder.path("reads.npy")), std::vector<s64>(4, 1));
    expect_refusal(check + "y=4", "it holds 5 bytes, but y takes 4");
    expect_refusal(check + "'y=2,2 by 1,1'", "its axes overlap");
    expect_refusal(check + "'y=2,2 by 1'", "a stride for each axis");
}

} // namespace
} // namespace threadmap
