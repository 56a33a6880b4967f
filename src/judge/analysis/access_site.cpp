#include "judge/analysis/access_site.hpp"

#include "code/module/compiled.hpp"
#include "code/ptx/marks.hpp"

#include <ranges>

namespace threadmap {
namespace {

using cpu::AccessKind;
using Kind = ptx::Operand::Kind;

/// Whether a thread's index flows into the address, as far as the function's own registers show.
bool address_uses_thread(const ptx::Function& function, const ptx::Instruction& store, bool is_shared) {
    std::vector<bool> feeds(function.registers.size());
    bool has_grown = false;
    bool uses_thread = false;
    const auto take = [&](const ptx::Operand& operand) {
        const ptx::Operand& value = operand.kind == Kind::Address ? operand.parts[0] : operand;
        if (value.kind == Kind::Register && !feeds[value.index]) has_grown = feeds[value.index] = true;
        uses_thread |= value.kind == Kind::Special &&
                       (value.name.starts_with("%tid") || (!is_shared && value.name.starts_with("%ctaid")));
    };
    for (take(store.operands[0]); std::exchange(has_grown, false);)
        for (auto at = function.body.rbegin(); at != function.body.rend(); ++at)
            if (!at->operands.empty() && at->operands[0].kind == Kind::Register && feeds[at->operands[0].index])
                std::ranges::for_each(at->operands, take);
    return uses_thread;
}

/// Whether the loaded value reaches a comparison, or may do so in a caller.
bool is_tested(const ptx::Function& function, const ptx::Instruction& load) {
    std::vector<bool> holds(function.registers.size());
    bool has_grown = false;
    const auto take = [&](const ptx::Operand& result) {
        for (const ptx::Operand& part : result.kind == Kind::Vector ? std::span(result.parts) : std::span(&result, 1))
            if (part.kind == Kind::Register && !holds[part.index]) has_grown = holds[part.index] = true;
    };
    const auto holds_it = [&](const ptx::Operand& input) { return input.kind == Kind::Register && holds[input.index]; };
    for (take(load.operands[0]); std::exchange(has_grown, false);)
        for (const ptx::Instruction& instruction : function.body) {
            if (std::ranges::none_of(instruction.operands | std::views::drop(1), holds_it)) continue;
            if (instruction.opcode == ptx::Opcode::Setp ||
                (instruction.space == ptx::Space::Param && !function.is_kernel))
                return true;
            take(instruction.operands[0]);
        }
    return false;
}

} // namespace

Scope scope_of(const ptx::Instruction& instruction) {
    return instruction.has("cta") ? Scope::Block : Scope::Device;
}

AccessSite::AccessSite(const Plan& plan, const cpu::WarpStep& step, const cpu::Access& access)
    : line(step.line), kind(access.kind), scope(scope_of(*step.instruction)) {
    const ptx::Instruction& instruction = *step.instruction;
    const ptx::Function& function = plan.code->module.functions[step.frames().back().function];
    const Array& array = plan.arrays[access.array];
    is_volatile = instruction.has("volatile");
    releases = instruction.has("release") || instruction.has("acq_rel");
    acquires = instruction.has("acquire") || instruction.has("acq_rel");
    is_strong = kind == AccessKind::Atomic || releases || acquires || instruction.has("relaxed");
    is_in_flight = instruction.has(ptx::mark::in_flight);
    swaps = instruction.has("cas");
    polls = is_volatile && kind == AccessKind::Read && is_tested(function, instruction);
    is_flag = kind == AccessKind::Write && !address_uses_thread(function, instruction, array.space == Space::Shared) &&
              array.name != "probe";
}

} // namespace threadmap
