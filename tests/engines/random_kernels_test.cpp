// Seeded kernels of branches, loops, calls, local and shared arrays, barriers, warp functions and atomics.
#include "engines/confirmed.hpp"
#include "judge/analysis/cost.hpp"
#include "run/gpu/instrument.hpp"
#include "support/plain_run.hpp"
#include "support/process.hpp"
#include "support/runs.hpp"

#include <gtest/gtest.h>

#include "code/compile/compiler.hpp"
#include <random>

namespace threadmap {
namespace {

constexpr u32 seeds = 40;

/// No result depends on the order of threads. Writes stray only if `spill` is not 0.
class KernelMaker {
public:
    explicit KernelMaker(u32 seed) : random_(seed) {}

    Job job(int spill, bool optimized) {
        std::string body;
        for (int i = 0; i < 8; ++i) body += below(3) == 0 ? together() : statement(2);
        const std::string text =
            R"(__device__ __noinline__ unsigned mix(unsigned x, unsigned y) { return x % 5 == 0 ? y : x * 31 + (y >> 3); }
__global__ void k(unsigned* out, unsigned* bins, unsigned char* marks, const unsigned* in, int spill) {
  __shared__ unsigned tile[128];
  unsigned size = blockDim.x * blockDim.y, t = threadIdx.y * blockDim.x + threadIdx.x;
  unsigned g = (blockIdx.y * gridDim.x + blockIdx.x) * size + t;
  unsigned a = g, b = in[g % 97], c = t * 2654435761u, own[5] = {1, 2, 3, 4, 5};
)" + body + "  ((uint4*)out)[g] = make_uint4(a, b, c, own[a % 5]);\n}\n";
        const std::string block = std::array{"32", "16,4", "8,12", "64,2"}[below(4)];
        return {.source = {"random.cu", text},
                .compiler = {.optimized = optimized},
                .launch = {.grid = "3,2",
                           .block = block,
                           .args = {{"spill", std::to_string(spill)}},
                           .arrays = {{"out", "24*" + replace_all(block, ",", "*")},
                                      {"bins", "23"},
                                      {"marks", "1500"},
                                      {"in", "97"}},
                           .fills = {{"in", "random"}}}};
    }

private:
    u32 below(u32 count) { return random_() % count; }
    char variable() { return "abc"[below(3)]; }

    /// Fills each # with an expression and each @ with a variable, from left to right on any compiler.
    std::string filled(std::string_view form, int depth) {
        std::string text;
        for (const char c : form)
            text += c == '#' ? expression(depth)
                             : (c == '$' ? statement(depth - 1) : std::string(1, c == '@' ? variable() : c));
        return text;
    }

    std::string expression(int depth) {
        constexpr std::array leaves{"@", "@", "g", "t", "7u", "0x80000001u", "blockIdx.x", "own[@ % 5]"};
        constexpr std::array forms{"(# + #)",
                                   "(# - #)",
                                   "(# * #)",
                                   "(# ^ #)",
                                   "(# / (# | 1))",
                                   "(# % (# | 1))",
                                   "(# << (# & 31))",
                                   "unsigned(int(#) >> (# & 31))",
                                   "(# < # ? # : #)",
                                   "min(#, #)",
                                   "mix(#, #)",
                                   "in[# % (97 + spill)]",
                                   "unsigned(__popc(#))",
                                   "unsigned((unsigned long long)# * # >> 20)",
                                   "unsigned(float(# & 4095) * 0.37f)",
                                   "unsigned((short)#)"};
        return depth <= 0 ? filled(leaves[below(leaves.size())], 0) : filled(forms[below(forms.size())], depth - 1);
    }

    std::string statement(int depth) {
        constexpr std::array forms{"@ = #;\n",
                                   "@ += #;\n",
                                   "{ unsigned at = #, value = #; own[at % 5] = value; }\n",
                                   "atomicAdd(&bins[# % (23 + spill)], #);\n",
                                   "marks[int(# % (1500 + 2 * spill)) - spill] = 1;\n",
                                   "if (# % 3 == 0) { $ $ } else { $ }\n",
                                   "for (unsigned i = 0, n = # % 6; i < n; ++i) { $ if (# % 7 == 0) break; $ }\n",
                                   "switch (# % 4) { case 0: $ case 1: $ break; default: $ }\n"};
        return filled(forms[below(depth > 0 ? forms.size() : 5)], depth);
    }

    std::string together() {
        constexpr std::array forms{"tile[t] = #; __syncthreads(); @ ^= tile[# % size]; __syncthreads();\n",
                                   "@ += __shfl_xor_sync(~0u, #, 5);\n",
                                   "@ += __shfl_down_sync(~0u, #, 3, 16);\n",
                                   "@ += __shfl_up_sync(~0u, #, 2, 8);\n",
                                   "@ += __shfl_sync(~0u, #, # & 31);\n",
                                   "@ ^= __ballot_sync(~0u, # & 1);\n",
                                   "@ += __syncthreads_count(# & 1);\n",
                                   "@ += __match_any_sync(~0u, # & 3);\n"};
        return filled(forms[below(forms.size())], 1);
    }

    std::mt19937 random_;
};

Job kernel(u32 seed, int spill) {
    return KernelMaker(seed).job(spill, seed % 2 == 1);
}

std::string digest_of(const Outcome& outcome) {
    std::vector<u64> words;
    for (const char* const name : {"out", "bins", "marks", "in"}) {
        std::ranges::copy(test::contents_of(outcome, name), std::back_inserter(words));
        for (const auto& plane : {test::record_of(outcome, name).writes, test::record_of(outcome, name).reads})
            words.insert(words.end(), {plane->digest(), plane->totals.strays});
    }
    return test::digest_of(words);
}

TEST(RandomKernels, GiveOnTheCpuWhatAGpuGave) {
    test::Digests known = test::confirmed("random_kernels.txt");
    for (u32 seed = 0; seed < seeds; ++seed)
        EXPECT_EQ(digest_of(test::run(kernel(seed, 9), BackendChoice::Cpu, Depth::Map)), known[std::to_string(seed)])
            << "seed " << seed;
}

TEST(RandomKernels, LeaveTheSameRecordAndValuesOnBothEngines) {
    SKIP_WITHOUT_GPU();
    test::Digests digests;
    for (u32 seed = 0; seed < seeds; ++seed) {
        const Outcome gpu = test::run(kernel(seed, 9), BackendChoice::Cuda, Depth::Map),
                      cpu = test::run(kernel(seed, 9), BackendChoice::Cpu, Depth::Map);
        EXPECT_EQ(test::difference_between(cpu, gpu), "") << "seed " << seed;
        EXPECT_EQ(digest_of(cpu), digests[std::to_string(seed)] = digest_of(gpu)) << "seed " << seed;
    }
    test::confirm("random_kernels.txt", digests);
}

TEST(RandomKernels, LeaveTheSameContentsWithoutTheRecorder) {
    SKIP_WITHOUT_GPU();
    for (u32 seed = 0; seed < seeds; ++seed) {
        const Outcome recorded = test::run(kernel(seed, 0), BackendChoice::Cuda, Depth::Map);
        const test::PlainRun plain = test::run_plain(*recorded.plan);
        for (const char* const name : {"out", "bins", "marks"})
            EXPECT_TRUE(test::contents_of(recorded, name) == plain.contents[*recorded.plan->find_array(name)])
                << name << ", seed " << seed;
    }
}

TEST(RandomKernels, CostTheSameOnBothEngines) {
    SKIP_WITHOUT_GPU();
    Progress progress;
    for (u32 seed = 1; seed < seeds; seed += 2) {
        // To the CPU engine, adding 0 is waiting for another thread, and it then lets the other lanes go ahead.
        Job job = kernel(seed, 0);
        job.source.text = "#define atomicAdd(cell, value) atomicAdd(cell, (value) | 1)\n" + job.source.text;
        const Plan plan = *test::runner().prepare(job, {}, progress).plan;
        EXPECT_EQ(test::text_of(test::runner().gpu().count_costs(plan, {}, progress)),
                  test::text_of(count_costs_on_the_cpu(plan, {}, progress)))
            << "seed " << seed;
    }
}

TEST(RandomKernels, GiveTheSameRecordOnOneCoreAndOnAll) {
    Progress progress;
    for (u32 seed = 0; seed < 6; ++seed) {
        const Outcome spread = test::runner().run(
            kernel(seed, 9), {.backend = BackendChoice::Cpu, .depth = Depth::Map, .limits = {.threads_on_one_core = 0}},
            progress);
        EXPECT_EQ(test::difference_between(spread, test::run(kernel(seed, 9))), "") << "seed " << seed;
    }
}

/// THREADMAP_PTXAS names another assembler, such as CUDA 12's.
TEST(RewrittenPtx, IsAssembledAndLinked) {
    const test::ScratchFolder folder;
    Progress progress;
    const char* const other = std::getenv("THREADMAP_PTXAS");
    const gpu::RecorderCompiler compiler = std::bind_front(&Compiler::to_ptx, &test::runner().compiler());
    const auto assemble = [&](const std::string& name, const std::string& ptx) {
        const test::Finished done =
            test::run_process({other != nullptr ? other : test::cuda_tool("ptxas"), "-arch=sm_80", "--compile-only",
                               folder.write(name + ".ptx", ptx), "-o", folder.path(name + ".cubin")});
        EXPECT_EQ(done.status, 0) << done.err;
        return folder.path(name + ".cubin");
    };
    assemble("totals", gpu::compile_totals(compiler, progress));
    for (u32 seed = 0; const recorder::Variant variant :
                       {recorder::Direct, recorder::Placed, recorder::LiveOnly, recorder::Screen, recorder::Count}) {
        const gpu::RecorderCode code(compiler, variant, variant % 2 == 0, progress);
        const std::string library = assemble("library", code.library());
        for (const u32 end = seed + 2; seed < end; ++seed) {
            const Plan plan = *test::runner().prepare(kernel(seed, 9), {}, progress).plan;
            const test::Finished linked = test::run_process(
                {test::cuda_tool("nvlink"), "-arch=sm_80", library, "-o", folder.path("linked.cubin"),
                 assemble("kernel", gpu::instrument(plan, plan.code->kernels[0].function, code, {}))});
            EXPECT_EQ(linked.status, 0) << linked.err;
        }
    }
}

} // namespace
} // namespace threadmap
