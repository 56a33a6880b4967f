// Seeded damage to real inputs. Each parser must answer or refuse, and never crash; run it with the sanitizers too.
// THREADMAP_FUZZ_ROUNDS sets a longer run.
#include "base/expression.hpp"
#include "base/npy.hpp"
#include "code/compile/unit.hpp"
#include "code/source/damage.hpp"
#include "code/syntax/size_constants.hpp"
#include "run/cpu/engine.hpp"
#include "run/launch/make_plan.hpp"
#include "support/paths.hpp"
#include "support/runs.hpp"
#include "work/scene/embedded_code.hpp"
#include "work/scene/scene.hpp"

#include <gtest/gtest.h>

#include "code/source/paste.hpp"
#include "code/syntax/shown_index.hpp"
#include <random>

namespace threadmap {
namespace {

const std::string program = R"(#include <cstdio>
#define N 16
namespace n { struct P { float at[2]; char tag; }; }
__constant__ int steps[2] = {1, 2};
__device__ int twice(int v) { return v ? 2 + twice(v - 1) : 0; }
template <int B> __global__ void k(n::P* p, int* out, int count) {
  __shared__ int tile[B];
  int i = blockIdx.x * B + threadIdx.x, own[2] = {i, 1};
  tile[threadIdx.x] = twice(steps[i & 1]);
  __syncthreads();
  for (int j = 0; j < 2; ++j) if (i < count) p[i].at[j] = __shfl_xor_sync(~0u, own[j], 1) * 0.5f;
  if (atomicAdd(out, tile[0]) < 0) printf("%d %s\n", i, "x");
}
int main() { int n = N * 2; k<8><<<n / 8, 8>>>(0, 0, n); }
)";

std::string damaged(std::string text, std::mt19937& random) {
    constexpr std::array pieces{"0",          "-1",  "99999999999999999999",
                                "4294967295", "255", "(",
                                ")",          "{",   "}",
                                "[",          "]",   "<",
                                ">",          ",",   ";",
                                "\"",         "'",   "\n",
                                "/*",         "%",   ".",
                                "\\",         "#",   "\xFF",
                                "<<<",        "64"};
    for (u32 edits = 1 + random() % 3; edits-- > 0 && !text.empty();) {
        const std::size_t at = random() % text.size(), other = random() % text.size(), length = random() % 24;
        const std::size_t digit = std::min(text.find_first_of("0123456789", at), text.size() - 1);
        switch (random() % 8) {
        case 0: text.erase(at, length); break;
        case 1: text.insert(at, text.substr(other, length)); break;
        case 2: text[at] = static_cast<char>(random()); break;
        case 3: text.insert(at, pieces[random() % pieces.size()]); break;
        case 4: text.resize(length == 0 ? at : text.size()); break;
        case 5: text.replace(digit, 1, pieces[random() % 5]); break;
        default: text[digit] = static_cast<char>('0' + random() % 10);
        }
    }
    return text;
}

/// The clean input must be taken, and some of the damaged ones too, or the test would not reach far.
void fuzz(const std::string& clean, int rounds, const std::function<void(const std::string&)>& take) {
    take(clean);
    const char* const asked = std::getenv("THREADMAP_FUZZ_ROUNDS");
    int taken = 0;
    for (int round = 0; round < (asked != nullptr ? std::stoi(asked) : rounds); ++round) {
        std::mt19937 random(round);
        try {
            take(damaged(clean, random));
            ++taken;
        } catch (const Refusal& refusal) {
            ASSERT_FALSE(refusal.diagnostics().front().message.empty());
        } catch (const std::exception& error) {
            FAIL() << "round " << round << ": " << error.what();
        }
    }
    EXPECT_GT(taken, 0);
}

TEST(Fuzz, Expressions) {
    fuzz("ceil_div(n * 3, 16) + (n > 2 ? n << 4 : -n % 7) / sizeof(float) - min(p.size[1], 0x1f) * 1.5e1", 20000,
         [](const std::string& text) { Expression(text).evaluate([](const std::string&) { return s64{5}; }); });
}

TEST(Fuzz, CudaInPython) {
    const test::ScratchFolder folder;
    fuzz("a = rf'''__global__ void k() {{ {n}; }}''' # '\nb = (\"__global__ void\\n\" ' j() {}\\'')\n", 2000,
         [&](const std::string& text) { embedded_code_in(folder.write("k.py", text)); });
}

TEST(Fuzz, NumpyFiles) {
    fuzz(to_npy({Scalar::F32, {3, 4}, std::vector<u8>(48, 1)}), 20000, [](const std::string& bytes) {
        const Npy array = parse_npy(bytes, "a.npy");
        EXPECT_EQ(parse_npy(to_npy(array), "a.npy").bytes, array.bytes);
    });
}

TEST(Fuzz, SplittingSource) {
    fuzz(program, 4000, [](const std::string& text) {
        const Source source{"k.cu", text};
        find_damage(source);
        tidied_paste(source);
        find_swallowed_lines(source);
        Unit({.source = source}).job();
        Unit({.source = source, .probe = "11:i"}).job();
    });
}

TEST(Fuzz, TheModelOfASource) {
    fuzz(program, 150, [](const std::string& text) {
        const auto syntax = syntax_of({"k.cu", text}, {});
        for (const SizeConstant& size : size_constants(*syntax))
            EXPECT_LE(size.place.offset + size.place.length, text.size());
        shown_index(*syntax, "fragment");
        shown_index(*syntax, "k");
    });
}

TEST(Fuzz, Scenes) {
    fuzz(to_toml(open_input("transpose-naive"), "s.toml"), 3000, [](const std::string& text) {
        const Scene scene = parse_scene(text, "s.toml");
        EXPECT_EQ(parse_scene(to_toml(scene, "s.toml"), "s.toml").job.launch, scene.job.launch);
    });
}

void run_ptx(const std::string& ptx) {
    Progress progress;
    test::runner().run({.source = {"k.ptx", ptx}, .launch = {.grid = "2", .block = "8"}},
                       {.backend = BackendChoice::Cpu, .guess = true, .limits = {.loop_budget = 200, .call_depth = 8}},
                       progress);
}

TEST(Fuzz, InstructionsThatAreLowered) {
    const std::string start = R"(.version 8.7
.target sm_90
.address_size 64
.visible .entry k(.param .u64 p, .param .u64 out, .param .u32 count) {
.reg .b32 r<9>; .reg .b64 d<2>; .reg .b16 h; .reg .pred q; .shared .align 16 .b8 tile[1024];
ld.param.u64 d0, [out];
)";
    const std::string body = R"(mbarrier.init.shared.b64 [tile+512], 1;
cp.async.cg.shared.global [tile], [d0], 16, r8;
cp.async.commit_group;
cp.async.wait_group 0;
mbarrier.arrive.expect_tx.shared.b64 d1, [tile+512], 16;
cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [d0], 16, [tile+512];
mbarrier.try_wait.shared.b64 q, [tile+512], d1;
@!q ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {r0, r1}, [tile];
wmma.load.a.sync.aligned.col.m8n32k16.shared.s8 {r2}, [tile], 16;
wmma.mma.sync.aligned.row.col.m8n32k16.s32.s8.s8.s32 {r0,r1,r2,r3,r4,r5,r6,r7}, {r2}, {r0,r1,r2,r3}, {r0,r1,r2,r3,r4,r5,r6,r7};
mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {r0, r1}, {r2, r3}, {r4}, {r0, r1};
cvt.rn.satfinite.e4m3x2.f32 h, r0, r1;
wmma.store.d.sync.aligned.row.m32n8k16.shared.f16 [tile], {r0, r1, r2, r3};
cp.async.bulk.global.shared::cta.bulk_group [d0], [tile], 16;
cp.async.bulk.commit_group;
cp.async.bulk.wait_group.read 0;
wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {r0, r1}, {r2, r3, r4, r5}, d1, q, 1, -1, 1;
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;
)";
    fuzz(body, 200, [&](const std::string& code) { run_ptx(start + code + "}"); });
}

TEST(Fuzz, PtxAndItsDebugInformation) {
    Progress progress;
    for (const bool optimized : {true, false}) {
        const std::string ptx =
            test::runner()
                .compiler()
                .compile({.source = {"k.cu", program}, .options = {.optimized = optimized}}, progress)
                ->module.text;
        const std::size_t debug = std::min(ptx.find(".section"), ptx.size());
        fuzz(ptx.substr(0, debug), 1500, [&](const std::string& code) { run_ptx(code + ptx.substr(debug)); });
        if (!optimized)
            fuzz(ptx.substr(debug), 1500,
                 [&](const std::string& sections) { run_ptx(ptx.substr(0, debug) + sections); });
    }
}

} // namespace
} // namespace threadmap
