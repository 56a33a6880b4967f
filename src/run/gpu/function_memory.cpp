// How a FunctionWriter sends memory instructions through the recorder.
#include "run/gpu/function_writer.hpp"

#include "code/ptx/marks.hpp"
#include "recorder/layout.h"

#include <set>

namespace threadmap::gpu {
namespace {

bool is_cache_hint(const std::string& modifier) {
    static const std::set<std::string> hints{"nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"};
    return hints.contains(modifier) || modifier.starts_with("L1::") || modifier.starts_with("L2::");
}

} // namespace

void FunctionWriter::write_address_conversion() {
    const ptx::Instruction& instruction = *instruction_;
    load_bits(instruction.operands[1], ptx::Type::U64);
    if (instruction.opcode == Opcode::Isspacep) {
        paste_recorder("space_of", {"64 %t64"});
        return line("setp.eq.u64 {}, %t64, {};", operand_text(instruction.operands[0]),
                    static_cast<int>(instruction.space));
    }
    if (instruction.space == ptx::Space::Shared)
        paste_recorder(instruction.has("to") ? "generic_to_shared" : "shared_to_generic", {"64 %t64"});
    store_bits(instruction.operands[0]);
}

void FunctionWriter::write_parameter_access(const Operand& address, const std::vector<Operand>& values) {
    const Words words = words_of(address.parts[0].index);
    const ptx::Type type = instruction_->type();
    const u64 size = size_of(type);
    for (u64 offset = address.value; const Operand& value : values) {
        const std::string& word = words[offset / 4];
        if (instruction_->opcode == Opcode::St) {
            load_bits(value, type);
            if (size == 8)
                line("mov.b64 {{{}, {}}}, %t64;", word, words[offset / 4 + 1]);
            else if (size == 4)
                line("cvt.u32.u64 {}, %t64;", word);
            else
                line("cvt.u32.u64 %t32, %t64; bfi.b32 {0}, %t32, {0}, {1}, {2};", word, offset % 4 * 8, size * 8);
        } else {
            const char sign = type >= ptx::Type::S8 && type <= ptx::Type::S64 ? 's' : 'u';
            if (size == 8)
                line("mov.b64 %t64, {{{}, {}}};", word, words[offset / 4 + 1]);
            else
                line("shr.b32 %t32, {0}, {1}; cvt.{2}64.{2}{3} %t64, %t32;", word, offset % 4 * 8, sign, size * 8);
            store_bits(value);
        }
        offset += size;
    }
}

int FunctionWriter::shared_origin_of(const Operand& operand) const {
    if (operand.kind == Kind::Register) return shared_origins_[operand.index];
    const bool is_shared =
        operand.kind == Kind::Variable && plan_.code->module.variables[operand.index].space == ptx::Space::Shared;
    return is_shared ? operand.index : -1;
}

void FunctionWriter::find_shared_origins() {
    constexpr std::array keeps_an_address{Opcode::Mov, Opcode::Cvt, Opcode::Cvta,
                                          Opcode::Add, Opcode::Sub, Opcode::Mad};
    shared_origins_.assign(function_.registers.size(), -1);
    for (const ptx::Instruction& instruction : function_.body) {
        if (!std::ranges::contains(keeps_an_address, instruction.opcode) ||
            instruction.operands[0].kind != Kind::Register)
            continue;
        int& origin = shared_origins_[instruction.operands[0].index];
        for (const Operand& input : std::span(instruction.operands).subspan(1))
            if (origin < 0) origin = shared_origin_of(input);
    }
}

void FunctionWriter::write_memory() {
    const ptx::Instruction& instruction = *instruction_;
    const bool has_result = instruction.opcode != Opcode::St && instruction.opcode != Opcode::Red;
    const bool is_atomic = instruction.opcode == Opcode::Atom || instruction.opcode == Opcode::Red;
    const Operand& address = instruction.operands[has_result ? 1 : 0];
    const Operand& data = instruction.operands[has_result ? 0 : 1];
    const Operand& base = address.parts[0];
    if (base.kind == Kind::Local && function_.variables[base.index].space == ptx::Space::Param)
        return write_parameter_access(address, data.kind == Kind::Vector ? data.parts : std::vector{data});

    const u32 bytes = size_of(instruction.type()) * (data.kind == Kind::Vector ? data.parts.size() : 1);
    const bool is_shared =
        instruction.space == ptx::Space::Shared ||
        (base.kind == Kind::Variable && plan_.code->module.variables[base.index].space == ptx::Space::Shared);
    // The compiler's own temporaries need no check.
    const bool is_temporary = !has_ending(plan_.code->request.source.path, ".ptx") &&
                              plan_.code->request.options.ptx.empty() && base.kind == Kind::Register &&
                              function_.registers[base.index].name == "%SP" && !is_atomic &&
                              address.value % bytes == 0 && static_cast<u64>(address.value) < frame_.bytes;
    load_bits(base, ptx::Type::U64);
    line("add.u64 %t64, %t64, {};", address.value);
    const u32 mode =
        bytes + recorder::kind_mode * (is_atomic ? recorder::Atomic : (has_result ? recorder::Read : recorder::Write)) +
        (is_shared ? recorder::shared_mode : 0) + (instruction.has(ptx::mark::awaits) ? recorder::unrecorded_mode : 0);
    std::vector<std::string> arguments{"64 %state", "64 %t64", fmt::format("32 {}", mode), source_line(),
                                       "32 %frame_end"};
    if (is(recorder::Count) && !is_temporary && instruction.space != ptx::Space::Local &&
        !instruction.has(ptx::mark::no_request))
        paste_recorder("count_request", {"64 %state", "64 %t64", arguments[2], source_line(), "32 " + lanes_here()});
    if (is_temporary) {
        line("add.u64 %t64, %t64, %to_real;");
    } else if (const int origin = shared_origin_of(base); origin >= 0 && setting_.pastes_shared_accesses) {
        arguments.push_back(fmt::format("64 {:#x}", plan_.variable_addresses[origin]));
        paste_recorder("access_shared", arguments);
    } else {
        paste_recorder(setting_.pastes_other_accesses ? "access" : "access_by_call", arguments);
    }

    std::string spelling =
        instruction.opcode == Opcode::Ldu ? "ld" : instruction.spelling.substr(0, instruction.spelling.find('.'));
    for (const std::string& modifier : instruction.modifiers)
        spelling += is_cache_hint(modifier) || modifier.starts_with(ptx::mark::prefix) ? "" : "." + modifier;
    if (instruction.vector_width > 1) spelling += fmt::format(".v{}", instruction.vector_width);
    std::vector<std::string> operands;
    for (const Operand& operand : std::span(instruction.operands)
                                      .first(instruction.operands.size() - (instruction.has("L2::cache_hint") ? 1 : 0)))
        operands.push_back(&operand == &address ? "[%t64]" : operand_text(operand));
    line("{}.{} {};", spelling, name_of(instruction.type()), join(operands, ", "));
    if (instruction.opcode != Opcode::Atom || data.kind != Kind::Register) return;
    line("ld.const.u64 %u64, [threadmap_launch+{}]; add.u64 %u64, %u64, {}; setp.eq.u64 %tp, %t64, %u64; @%tp mov.b{} "
         "%v{}, 0;",
         offsetof(recorder::Launch, results), offsetof(recorder::Results, dump), bits_of(data), data.index);
}

} // namespace threadmap::gpu
