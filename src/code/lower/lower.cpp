#include "code/lower/lower.hpp"

#include "base/resources.hpp"
#include "code/lower/local_casts.hpp"
#include "code/lower/rewrite.hpp"
#include "code/ptx/marks.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace threadmap::ptx {
namespace {

/// The lowest lane that takes part leads.
void lower_elect(Rewrite& r) {
    const std::vector<std::string> results = r.parts_of(0);
    require(results.size() == 2);
    const std::string lane = r.make("b32", "mov.u32", {"%laneid"});
    const std::string present =
        r.make("b32", "vote.sync.ballot.b32", {r.make("pred", "setp.eq.u32", {lane, lane}), r.text_of(1)});
    const std::string leader = r.make("b32", "clz.b32", {r.make("b32", "brev.b32", {present})});
    r.add("setp.eq.u32 {}, {}, {};", results[1], leader, lane);
    if (results[0] != "_") r.add("mov.b32 {}, {};", results[0], leader);
}

bool is_only_a_hint(std::string_view name) {
    // Launches run one after another here, so none has to wait for the one before.
    return name == "prefetchu" || name == "applypriority" || name == "setmaxnreg" || name == "griddepcontrol";
}

/// It orders a thread's own accesses before those of the copy engine, and nothing between threads.
bool is_a_proxy_fence(const Instruction& instruction) {
    return instruction.opcode == Opcode::Fence &&
           (instruction.spelling.contains(".proxy.") || instruction.has("mbarrier_init"));
}

bool reads_reserved_memory(const Instruction& instruction) {
    return instruction.opcode == Opcode::Mov && instruction.operands.size() == 2 &&
           instruction.operands[1].name == "%reserved_smem_offset_1";
}

/// The definitions of what it calls in CUDA's device runtime.
std::string runtime_for(const Module& module) {
    const auto calls = [&](const std::function<bool(const std::string&)>& is_named) {
        return std::ranges::any_of(module.functions, [&](const Function& function) {
            return !function.is_defined && is_named(function.name);
        });
    };
    std::string text;
    if (calls([](const std::string& name) { return name == "malloc" || name == "free"; }))
        text += resource("kernels/device_runtime/heap.ptx");
    if (calls([](const std::string& name) { return name.starts_with(device_runtime_prefix); }))
        text += resource("kernels/device_runtime/launches.ptx");
    return text;
}

bool may_be_lowered(const Instruction& instruction) {
    using enum Opcode;
    return std::ranges::contains(std::array{Unknown, Ldmatrix, Wmma, Mma, Cp, Mbarrier}, instruction.opcode) ||
           reads_reserved_memory(instruction) || is_a_proxy_fence(instruction) ||
           (instruction.opcode == Cvt && std::ranges::contains(instruction.types, Type::Other));
}

struct ModuleFacts {
    bool is_optimized = false;
    /// Every cooperative group of a block asks where the driver's shared memory is, but only these use it.
    bool has_tiles_of_several_warps = false;
};

void lower(Rewrite& r, const ModuleFacts& facts) {
    const std::string_view name = r.words.front();
    if (name == "ldmatrix" || name == "stmatrix") return lower_matrix_rows(r, facts.is_optimized);
    if (name == "movmatrix") return lower_movmatrix(r);
    if (name == "wmma") return lower_wmma(r, facts.is_optimized);
    if (name == "wgmma") return lower_wgmma(r);
    if (name == "mma") return lower_mma(r);
    if (name == "cp") return lower_copy(r);
    if (name == "mbarrier") return lower_mbarrier(r);
    if (name == "cvt") return lower_conversion(r);
    if (name == "elect") return lower_elect(r);
    if (name == "createpolicy") return r.add("mov.b64 {}, 0;", r.text_of(0));
    if (name == "mov" && !facts.has_tiles_of_several_warps) return r.add("mov.b32 {}, 0;", r.text_of(0));
    require(is_only_a_hint(name) || is_a_proxy_fence(r.instruction));
}

} // namespace

Module parse_and_lower(std::string text, std::string_view main_file) {
    Module module = parse(std::move(text), main_file);
    std::vector<std::pair<Span, std::string>> changes;
    std::optional<ModuleFacts> facts;
    int target = module.target;
    for (const Function& function : module.functions) {
        const LocalCasts casts(function);
        for (const Instruction& instruction : function.body) {
            const bool is_a_cast = casts.needs_splitting(instruction);
            if (!is_a_cast && !may_be_lowered(instruction)) continue;
            if (!facts)
                facts = {!module.text.contains(", debug"), module.text.contains("__multi_warp_thread_block_tileIL")};
            Rewrite rewrite(module, function, instruction);
            try {
                is_a_cast ? casts.split(rewrite) : lower(rewrite, *facts);
            } catch (const Rewrite::UnknownForm&) {
                continue;
            }
            changes.emplace_back(instruction.span, rewrite.finish());
            target = std::max(target, rewrite.target);
        }
    }
    const std::string runtime = runtime_for(module);
    if (changes.empty() && runtime.empty()) return module;

    std::ranges::sort(changes, {}, [](const auto& change) { return change.first.begin; });
    std::string lowered;
    u32 done = 0;
    for (const auto& [span, replacement] : changes) {
        lowered += module.text_of({done, span.begin});
        lowered += replacement;
        done = span.end;
    }
    lowered.append(module.text, done).append("\n").append(runtime);
    module = parse(std::move(lowered), main_file);
    module.target = target;
    return module;
}

} // namespace threadmap::ptx
