// Every supported arithmetic instruction, at every pair of 32 edge values.
#include "engines/confirmed.hpp"
#include "support/plain_run.hpp"
#include "support/runs.hpp"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>

namespace threadmap {
namespace {

constexpr std::size_t edges = 32;

/// "SPELLING RESULT OPERANDS", where {a,b} stands for each of a and b. The letters are types: j, i and k are
/// integers of 16, 32 and 64 bits; e, b, f and d are half, bfloat16, float and double; E and B are pairs of the
/// first two; n is a small count, z is never 0 or -1 (and Z likewise, in 64 bits), and p is a predicate.
constexpr auto exact = R"(
{add,sub,mul.lo,mul.hi,min,max}.{s16,u16} j jj
{add,sub,mul.lo,mul.hi,min,max,mul24.lo,mul24.hi}.{s32,u32} i ii
{add,sub,mul.lo,mul.hi,min,max}.{s64,u64} k kk
{add,sub}.sat.s32 i ii
{div,rem}.{s32,u32} i iz
{div,rem}.{s64,u64} k kZ
mul.wide.{s16,u16} i jj
mul.wide.{s32,u32} k ii
{mad.lo,mad.hi,mad24.lo,mad24.hi,sad}.{s32,u32} i iii
{mad.lo,mad.hi,sad}.{s64,u64} k kkk
mad.wide.{s32,u32} k iik
{abs,neg}.s16 j j
{abs,neg}.s32 i i
{abs,neg}.s64 k k
{and,or,xor}.b16 j jj
{and,or,xor}.b32 i ii
{and,or,xor}.b64 k kk
{not,cnot,popc,clz,brev}.b32 i i
{not,cnot,brev}.b64 k k
{popc,clz}.b64 i k
bfind{,.shiftamt}.{s32,u32} i i
bfind{,.shiftamt}.{s64,u64} i k
{shl.b16,shr.s16,shr.u16} j jn
{shl.b32,shr.s32,shr.u32} i i{n,i}
{shl.b64,shr.s64,shr.u64} k k{n,i}
shf.{l,r}.{wrap,clamp}.b32 i iin
bfe.{s32,u32} i inn
bfe.{s64,u64} k knn
bfi.b32 i iinn
bfi.b64 k kknn
prmt.b32 i iii
bmsk.{clamp,wrap}.b32 i nn
szext.{clamp,wrap}.{s32,u32} i in
{dp4a,dp2a.lo,dp2a.hi}.{s32,u32}.{s32,u32} i iii
setp.{eq,ne,lt,le,gt,ge}.{s32,u32} p ii
setp.{eq,lt,ge}.{s64,u64} p kk
setp.{lt,ge}.{s16,u16} p jj
setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.f32 p ff
setp.{eq,ne,lt,geu,nan}.f64 p dd
setp.{eq,lt,geu}.f16 p ee
setp.{eq,lt,geu}.bf16 p bb
setp.{eq,lt}.ftz.f32 p ff
set.{lt,neu}.{u32,f32}.f32 i ff
slct.b32.s32 i iii
slct.b32.f32 i iif
testp.{finite,infinite,number,notanumber,normal,subnormal}.f32 p f
testp.{finite,normal,subnormal}.f64 p d
{add,sub,mul,div}.{rn,rz,rm,rp}{,.ftz}.f32 f ff
{add,sub,mul,div}.{rn,rz,rm,rp}.f64 d dd
{add,mul}.rn.sat.f32 f ff
fma.{rn,rz,rm,rp}{,.ftz,.sat}.f32 f fff
fma.{rn,rz,rm,rp}.f64 d ddd
{sqrt,rcp}.{rn,rz,rm,rp}.f32 f f
{sqrt,rcp}.{rn,rz,rm,rp}.f64 d d
{abs,neg}{,.ftz}.f32 f f
{abs,neg}.f64 d d
{min,max}{,.ftz,.NaN}.f32 f ff
{min,max,copysign}.f64 d dd
copysign.f32 f ff
{add.rn,sub.rn,mul.rn,min,max,add.rn.sat}.f16 e ee
{add.rn,sub.rn,mul.rn,min,max}.f16x2 E EE
{add.rn,sub.rn,mul.rn,min,max}.bf16 b bb
{add.rn,mul.rn,max}.bf16x2 B BB
fma.rn{,.relu}.f16 e eee
fma.rn.f16x2 E EEE
fma.rn.bf16 b bbb
{abs,neg}.f16 e e
cvt.{rni,rzi,rmi,rpi}.{s32,u32}.f32 i f
cvt.{rni,rzi,rmi,rpi}.{s32,u32}.f64 i d
cvt.{rni,rzi}.{s64,u64}.f32 k f
cvt.{rni,rzi}.{s64,u64}.f64 k d
cvt.rzi.{s16,u16}.f32 j f
cvt.{rni,rzi}.{s32,u32}.f16 i e
cvt.{rni,rzi,rmi,rpi,sat,ftz}.f32.f32 f f
cvt.{rni,rzi,rmi,rpi}.f64.f64 d d
cvt.{rn,rz,rm,rp}.f32.{s32,u32} f i
cvt.{rn,rz,rm,rp}.f32.{s64,u64} f k
cvt.{rn,rz,rm,rp}.f64.{s64,u64} d k
cvt.rn.f64.{s32,u32} d i
cvt.{rn,rz}.f16.{s32,u32} e i
cvt.{rn,rz,rm,rp}.f32.f64 f d
cvt.{rn,rz,rm,rp}.f16.f32 e f
cvt.rn.f16.f64 e d
cvt.{rn,rz}.bf16.f32 b f
cvt.rn.f16x2.f32 E ff
cvt.rn.bf16x2.f32 B ff
cvt.f64.f32 d f
cvt.f32.f16 f e
cvt.f32.bf16 f b
cvt.{s64,u64}.{s32,u32} k i
cvt.{s32,u32}.{s64,u64} i k
cvt.{s32,u32}.{s16,u16,s8,u8} i j
cvt.sat.{s16,u16}.s32 j i
cvt.sat.{s32.u32,u32.s32} i i
cvt.sat.{s32.s64,u32.u64} i k
)";
constexpr auto approximate = R"(
{rcp,sqrt,rsqrt,ex2,lg2}.approx{,.ftz}.f32 f f
{sin,cos,tanh}.approx.f32 f f
div.{approx,full}.f32 f ff
{rsqrt.approx,rcp.approx.ftz}.f64 d d
)";

struct Instruction {
    std::string line, spelling, operands;
    char result = 'i';
};

void expand(const std::string& line, std::vector<Instruction>& into) {
    const std::size_t open = line.find('{'), close = line.find('}');
    if (open == std::string::npos) {
        const std::vector<std::string_view> words = split(line, ' ');
        into.push_back({line, std::string(words[0]), std::string(words[2]), words[1][0]});
        return;
    }
    const std::string choices = line.substr(open + 1, close - open - 1);
    for (const std::string_view choice : split(choices, ','))
        expand(line.substr(0, open) + std::string(choice) + line.substr(close + 1), into);
}

std::vector<Instruction> instructions_in(std::string_view table) {
    std::vector<Instruction> all;
    for (const std::string_view line : split(trim(table), '\n')) expand(std::string(line), all);
    return all;
}

Scalar scalar_of(char type) {
    return std::map<char, Scalar>{{'e', Scalar::F16},  {'E', Scalar::F16}, {'b', Scalar::BF16},
                                  {'B', Scalar::BF16}, {'f', Scalar::F32}, {'d', Scalar::F64}}
        .try_emplace(type, Scalar::U64)
        .first->second;
}

int bits_of(char type) {
    return std::string_view("jeb").contains(type) ? 16 : (std::string_view("kdZ").contains(type) ? 64 : 32);
}

u64 edge(char type, std::size_t i) {
    const int bits = bits_of(type);
    const u64 top = u64{1} << (bits - 1);
    if (type == 'n')
        return std::array{0,  1,  2,  3,  4,  5,  7,  8,  9,  12, 15, 16, 17,  20,  23,  24,
                          28, 30, 31, 32, 33, 40, 47, 48, 62, 63, 64, 65, 100, 127, 128, 255}[i];
    if (type == 'E' || type == 'B')
        return edge(static_cast<char>(type + 'a' - 'A'), i) << 16U |
               edge(static_cast<char>(type + 'a' - 'A'), (i * 5 + 3) % edges);
    if (const Scalar scalar = scalar_of(type); is_float(scalar)) {
        const u64 infinity = from_double(scalar, INFINITY), least_normal = infinity & -infinity,
                  one = from_double(scalar, 1);
        const std::array<u64, 11> special{0,
                                          top,
                                          1,
                                          top | 1,
                                          least_normal - 1,
                                          least_normal,
                                          infinity - 1,
                                          infinity,
                                          top | infinity,
                                          infinity | least_normal >> 1U,
                                          one + 1};
        constexpr std::array ordinary{1.0,        -1.0,         0.5,           -0.5,         1.5,    2.5,     -2.5,
                                      3.0,        0.1,          -0.7,          1.0 / 3,      255.5,  65504.0, 65520.0,
                                      16777217.0, 2147483648.0, -2147483649.0, 4294967296.0, 9.3e18, -1e19,   1e-20};
        return i < special.size() ? special[i] : from_double(scalar, ordinary[i - special.size()]);
    }
    const std::array<u64, 20> special{0,   1,   2,   3,   7,     ~u64{0}, ~u64{1},  top,      top - 1,   top + 1,
                                      127, 128, 255, 256, 32767, 65535,   0x7FFFFF, 0x800000, 0x1000001, 0xFFFFFFFF};
    const u64 value =
        (i < special.size() ? special[i] : cell_digest(static_cast<s64>(i), {}) >> (i % 3 * 7)) & (top | (top - 1));
    return (type == 'z' || type == 'Z') && (value == 0 || value == (top | (top - 1))) ? 5 : value;
}

std::size_t edge_for(std::size_t operand, std::size_t thread) {
    return std::array{thread, thread / edges, thread * 7 + thread / edges * 3,
                      thread * 3 + thread / edges * 11}[operand] %
           edges;
}

Job job_for(const std::vector<Instruction>& instructions) {
    std::string tables, body;
    for (const char type : std::string_view("jikebfdEBnzZ")) {
        std::array<u64, edges> values{};
        for (std::size_t i = 0; i < edges; ++i) values[i] = edge(type, i);
        tables +=
            fmt::format("__constant__ unsigned long long edges_{}[] = {{{:#x}}};\n", type, fmt::join(values, ", "));
    }
    const auto constraint = [](char type) { return bits_of(type) == 16 ? 'h' : (bits_of(type) == 32 ? 'r' : 'l'); };
    for (std::size_t row = 0; row < instructions.size(); ++row) {
        const Instruction& instruction = instructions[row];
        std::string operands, inputs;
        for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
            operands += fmt::format(", %{}", i + 1);
            inputs += fmt::format("{}\"{}\"((uint{}_t)edges_{}[at{}])", i > 0 ? ", " : "",
                                  constraint(instruction.operands[i]), bits_of(instruction.operands[i]),
                                  instruction.operands[i], i);
        }
        const std::string text =
            instruction.result == 'p'
                ? fmt::format("{{.reg .pred p; {} p{}; selp.u32 %0, 1, 0, p;}}", instruction.spelling, operands)
                : fmt::format("{} %0{};", instruction.spelling, operands);
        body +=
            fmt::format("{{ uint{}_t r; asm(\"{}\" : \"={}\"(r) : {}); out[{} + t] = r; }}\n",
                        bits_of(instruction.result), text, constraint(instruction.result), inputs, row * edges * edges);
    }
    return {.source = {"edges.cu", tables +
                                       "__global__ void k(unsigned long long* out) {\nint t = blockIdx.x * 32 + "
                                       "threadIdx.x, at0 = threadIdx.x, at1 = blockIdx.x, "
                                       "at2 = (t * 7 + at1 * 3) % 32, at3 = (t * 3 + at1 * 11) % 32;\n" +
                                       body + "}\n"},
            .compiler = {.arch = "sm_90"},
            .launch = {.grid = "32", .block = "32", .arrays = {{"out", fmt::format("{},1024", instructions.size())}}}};
}

/// PTX leaves open which NaN a result is.
std::vector<u64> results_of(const std::vector<u8>& bytes, std::size_t row, char type) {
    std::vector<u64> values(edges * edges);
    std::memcpy(values.data(), &bytes[row * values.size() * 8], values.size() * 8);
    const Scalar scalar = scalar_of(type);
    const u32 width = size_of(scalar) * 8;
    const u64 mask = ~u64{0} >> (64 - width);
    for (u64& value : values)
        for (u32 shift = 0; is_float(scalar) && shift < static_cast<u32>(bits_of(type)); shift += width)
            if (std::isnan(to_double(scalar, value >> shift & mask))) value |= mask << shift;
    return values;
}

/// In batches, as the driver takes long over one large kernel.
template <typename Visit> void each_batch(std::string_view table, const Visit& visit) {
    const std::vector<Instruction> all = instructions_in(table);
    for (std::size_t first = 0; first < all.size(); first += 64) {
        const std::vector batch(all.data() + first, all.data() + std::min(first + 64, all.size()));
        visit(batch, job_for(batch));
    }
}

std::string operands_text(const Instruction& instruction, std::size_t thread) {
    std::string text = instruction.line + " of";
    for (std::size_t i = 0; i < instruction.operands.size(); ++i)
        text += fmt::format(" {:#x}", edge(instruction.operands[i], edge_for(i, thread)));
    return text;
}

TEST(Instructions, GiveOnTheCpuWhatAGpuGave) {
    test::Digests known = test::confirmed("instructions.txt");
    each_batch(exact, [&](const std::vector<Instruction>& batch, const Job& job) {
        const std::vector<u8> bytes = test::contents_of(test::run(job, BackendChoice::Cpu, Depth::Map), "out");
        for (std::size_t row = 0; row < batch.size(); ++row)
            EXPECT_EQ(test::digest_of(results_of(bytes, row, batch[row].result)), known[batch[row].line])
                << batch[row].line;
    });
}

TEST(Instructions, AreTheSameOnBothEnginesAndWithoutTheRecorder) {
    SKIP_WITHOUT_GPU();
    if (test::runner().gpu().info().compute_capability < 90) GTEST_SKIP() << "bfloat16 arithmetic needs sm_90";
    test::Digests digests;
    each_batch(exact, [&](const std::vector<Instruction>& batch, const Job& job) {
        const Outcome gpu = test::run(job, BackendChoice::Cuda, Depth::Map);
        const std::vector<u8> plain = test::run_plain(*gpu.plan).contents[0], recorded = test::contents_of(gpu, "out");
        const std::vector<u8> cpu = test::contents_of(test::run(job, BackendChoice::Cpu, Depth::Map), "out");
        for (std::size_t row = 0; row < batch.size(); ++row) {
            const std::vector<u64> wanted = results_of(plain, row, batch[row].result);
            digests[batch[row].line] = test::digest_of(wanted);
            for (const std::vector<u8>* const bytes : {&cpu, &recorded}) {
                const std::vector<u64> got = results_of(*bytes, row, batch[row].result);
                if (const auto [ours, theirs] = std::ranges::mismatch(got, wanted); ours != got.end())
                    ADD_FAILURE() << fmt::format("{} {} is {:#x}, not {:#x}", bytes == &cpu ? "CPU:" : "GPU:",
                                                 operands_text(batch[row], ours - got.begin()), *ours, *theirs);
            }
        }
    });
    test::confirm("instructions.txt", digests);
}

TEST(Instructions, ThatAreApproximateStayWithinTheirStatedError) {
    SKIP_WITHOUT_GPU();
    each_batch(approximate, [&](const std::vector<Instruction>& batch, const Job& job) {
        const Outcome cpu = test::run(job, BackendChoice::Cpu, Depth::Map);
        const std::vector<u8> plain = test::run_plain(*cpu.plan).contents[0], bytes = test::contents_of(cpu, "out");
        for (std::size_t row = 0; row < batch.size(); ++row) {
            const Instruction& instruction = batch[row];
            const Scalar type = scalar_of(instruction.result);
            const std::vector<u64> ours = results_of(bytes, row, instruction.result),
                                   theirs = results_of(plain, row, instruction.result);
            const bool is_wave = instruction.spelling.starts_with("sin") || instruction.spelling.starts_with("cos");
            const double absolute = is_wave || instruction.spelling.starts_with("lg2") ? 0x1p-20 : 0x1p-147;
            const double relative = instruction.spelling.starts_with("tanh") ? 0x1p-11 : 0x1p-19;
            for (std::size_t thread = 0; thread < ours.size(); ++thread) {
                const auto operand = [&](std::size_t i) {
                    return std::abs(to_double(type, edge(instruction.result, edge_for(i, thread))));
                };
                // PTX states no bound out there.
                if ((is_wave && operand(0) > M_PI) ||
                    (instruction.spelling.starts_with("div.approx") && (operand(1) > 0x1p126 || operand(1) < 0x1p-126)))
                    continue;
                const double a = to_double(type, ours[thread]), b = to_double(type, theirs[thread]);
                if (ours[thread] == theirs[thread] ||
                    std::abs(a - b) <= absolute + relative * std::min(std::abs(a), std::abs(b)))
                    continue;
                ADD_FAILURE() << operands_text(instruction, thread) << " is " << a << ", not " << b;
                break;
            }
        }
    });
}

} // namespace
} // namespace threadmap
