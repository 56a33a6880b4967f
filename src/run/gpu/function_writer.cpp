#include "run/gpu/function_writer.hpp"

#include "code/ptx/marks.hpp"
#include "recorder/layout.h"
#include "run/launch/address.hpp"
#include "run/record/tiles.hpp"

#include <algorithm>
#include <set>

namespace threadmap::gpu {

FunctionWriter::FunctionWriter(const KernelSetting& setting, int index)
    : setting_(setting), plan_(setting.plan), graph_(setting.graph), index_(index),
      function_(plan_.code->module.functions[index]), frame_(frame_layout(function_)) {
    find_shared_origins();
    if (is(recorder::Count)) rank_blocks();
    for (int i = 0; i < std::ssize(function_.body); ++i) has_loops_ |= jumps_back(function_.body[i], i);
}

FunctionWriter::Words FunctionWriter::words_of(int variable) const {
    Words words;
    for (u64 byte = 0;
         function_.variables[variable].space == ptx::Space::Param && byte < function_.variables[variable].size;
         byte += 4)
        words.push_back(fmt::format("%w{}_{}", variable, byte));
    return words;
}

FunctionWriter::Words FunctionWriter::words_of(const std::vector<int>& variables) const {
    Words words;
    for (const int variable : variables) std::ranges::move(words_of(variable), std::back_inserter(words));
    return words;
}

u32 FunctionWriter::bits_of(const Operand& reg) const {
    return 8 * size_of(function_.registers[reg.index].type);
}

std::string FunctionWriter::signature() const {
    const u64 bytes = 4 * words_of(function_.parameters).size();
    if (function_.is_kernel)
        return fmt::format(".visible .entry {}(.param .align 8 .b8 arguments[{}])", entry_name,
                           std::max<u64>(bytes, 4));
    return fmt::format(".func (.param .align 4 .b8 results[{}]) function{}(.param .align 8 .b8 arguments[{}])",
                       4 * std::max<u64>(words_of(function_.results).size(), 1), index_, hidden_bytes + bytes);
}

std::string FunctionWriter::source_line() const {
    return instruction_ != nullptr && instruction_->line != 0 ? fmt::format("32 {}", instruction_->line) : "32 %line";
}

void FunctionWriter::call_recorder(std::string_view name, const std::vector<std::string>& arguments) {
    std::vector<std::string> names;
    line("{{");
    for (const std::string& argument : arguments)
        line(".param .b{0} {1}; st.param.b{0} [{1}], {2};", argument.substr(0, 2),
             names.emplace_back(fmt::format("a{}", names.size())), argument.substr(3));
    line("call threadmap_{}, ({});", name, join(names, ", "));
    line("}}");
}

void FunctionWriter::paste_recorder(std::string_view name, const std::vector<std::string>& arguments) {
    for (int i = 0; const std::string& argument : arguments)
        line("{} %in{}, {};", argument.starts_with("64") ? "mov.b64" : "cvt.u64.u32", i++, argument.substr(3));
    line("{}", setting_.recorder.pasted(name));
}

void FunctionWriter::find_site() {
    const auto place = static_cast<u32>(instruction_ - function_.body.data());
    line("add.u32 %site, %calls, {}; mul.lo.u32 %site, %site, 0x9E3779B1;",
         (static_cast<u32>(index_) << 20U) + place + 1);
}

void FunctionWriter::write_prologue() {
    line(".reg .pred %tp; .reg .b16 %t16; .reg .b32 %t32, %frame_end, %depth, %line, %iterations; .reg .b64 %t64, "
         "%u64, %state, %frame, %to_real, %in<6>; .reg .b32 %calls, %site, %scope, %running, %parked, %taken; .reg "
         ".pred %always;");
    for (std::size_t i = 0; i < function_.registers.size(); ++i)
        line(".reg .{} %v{};", name_of(function_.registers[i].type), i);
    for (int i = 0; i < std::ssize(function_.variables); ++i)
        for (const std::string& word : words_of(i)) line(".reg .b32 {};", word);
    if (function_.is_kernel) {
        line(".local .align 32 .b8 state[{}];", sizeof(recorder::Thread) + setting_.stack_bytes);
        line("cvta.local.u64 %state, state; mov.u32 %t32, 0; mov.u32 %depth, 0; mov.u32 %line, 0; mov.u32 %calls, 0; "
             "mov.u32 %scope, -1; mov.u32 %parked, 0;");
        paste_recorder("begin", {"64 %state", fmt::format("32 {}", frame_.bytes)});
    } else {
        line("ld.param.b64 %state, [arguments]; ld.param.b32 %t32, [arguments+8]; ld.param.b32 %depth, [arguments+12]; "
             "ld.param.b32 %line, [arguments+16]; ld.param.b32 %calls, [arguments+20]; ld.param.b32 %scope, "
             "[arguments+24]; ld.param.b32 %parked, [arguments+28];");
    }
    line("add.u32 %frame_end, %t32, {}; cvt.u64.u32 %frame, %t32; add.u64 %frame, %frame, {}; mov.u32 %iterations, 0; "
         "mov.u32 %running, %scope;",
         frame_.bytes, local_base);
    line("add.u64 %to_real, %state, {};", static_cast<s64>(sizeof(recorder::Thread) - local_base));
    u64 offset = function_.is_kernel ? 0 : hidden_bytes;
    for (const int parameter : function_.parameters)
        for (u64 byte = 0; const std::string& word : words_of(parameter)) {
            line("ld.param.b32 {}, [arguments+{}];", word, std::exchange(offset, offset + 4));
            if (frame_.offsets[parameter])
                line("add.u64 %t64, %frame, %to_real; st.b32 [%t64+{}], {};",
                     *frame_.offsets[parameter] + std::exchange(byte, byte + 4), word);
        }
}

std::string FunctionWriter::write() {
    text_ = signature() + "\n{\n";
    write_prologue();
    std::set<int> targets;
    for (const ptx::Label& label : function_.labels) targets.insert(label.instruction);
    for (int i = 0; i <= std::ssize(function_.body); ++i) {
        if (targets.contains(i)) line("$L{}:", i);
        begin_block(i);
        if (i < std::ssize(function_.body)) write_instruction(i);
    }
    write_return();
    return text_ + "}\n";
}

void FunctionWriter::count_iteration() {
    const std::string done = new_label();
    line("add.u32 %iterations, %iterations, 1; setp.lt.u32 %tp, %iterations, {}; @%tp bra {};",
         recorder::iterations_a_tick, done);
    call_recorder("tick", {"64 %state", "32 %iterations", source_line()});
    line("mov.u32 %iterations, 0; {}:", done);
}

void FunctionWriter::write_instruction(int index) {
    const ptx::Instruction& instruction = *(instruction_ = &function_.body[index]);
    if (jumps_back(instruction, index)) count_iteration();
    if (!instruction.guard) return write_unguarded();
    if (instruction.opcode == Opcode::Bra)
        return write_branch(operand_text(*instruction.guard), instruction.operands[0].index);
    // The lanes that skip it would not wait for those that are in another function, or at a barrier.
    const bool may_wait = instruction.opcode == Opcode::Call || instruction.opcode == Opcode::Bar ||
                          instruction.opcode == Opcode::Barrier || instruction.has("sync") ||
                          (instruction.opcode == Opcode::Ret && !function_.is_kernel);
    if (is(recorder::Count) && may_wait)
        throw graph_.refusal(index_, instruction, "a guarded " + instruction.spelling + " cannot be counted");
    const std::string skip = new_label();
    if (is(recorder::Count)) split_lanes(operand_text(*instruction.guard));
    line("@{}%v{} bra {};", instruction.guard->negated ? "" : "!", instruction.guard->index, skip);
    write_unguarded();
    line("{}:", skip);
}

void FunctionWriter::write_unguarded() {
    const ptx::Instruction& instruction = *instruction_;
    switch (instruction.opcode) {
    case Opcode::Ld:
    case Opcode::Ldu:
    case Opcode::St:
    case Opcode::Atom:
    case Opcode::Red: return write_memory();
    case Opcode::Cvta:
    case Opcode::Isspacep: return write_address_conversion();
    case Opcode::Call: return write_call();
    case Opcode::Ret: return write_return();
    case Opcode::Bar:
    case Opcode::Barrier: return instruction.has("warp") ? write_warp_call() : write_barrier();
    case Opcode::Shfl:
    case Opcode::Vote:
    case Opcode::Match:
    case Opcode::Redux: return instruction.has("sync") ? write_warp_call() : write_plain();
    case Opcode::Activemask:
        if (!is(recorder::Count)) break;
        call_recorder("join", {"32 " + lanes_here()});
        return line("setp.eq.u32 %always, 0, 0; vote.sync.ballot.b32 {}, %always, {};",
                    operand_text(instruction.operands[0]), lanes_here());
    case Opcode::Exit: return write_exit();
    case Opcode::Cp:
        if (!is_a_copy_step(instruction)) break;
        return;
    case Opcode::Prefetch: return; // it has no effect on results
    case Opcode::Brx:
        for (std::size_t i = 0; i < instruction.operands[1].parts.size(); ++i) {
            line("setp.eq.u32 %tp, {}, {};", operand_text(instruction.operands[0]), i);
            write_branch("%tp", instruction.operands[1].parts[i].index);
        }
        [[fallthrough]];
    case Opcode::Trap:
    case Opcode::Brkpt:
        return call_recorder("fail", {fmt::format("32 {}", +recorder::Assertion), source_line(), "64 0"});
    default: break;
    }
    if (class_of(instruction.opcode) == ptx::OpcodeClass::Memory || instruction.opcode == Opcode::Unknown)
        throw graph_.refusal(index_, instruction, "the instruction " + instruction.spelling + " cannot be recorded");
    write_plain();
}

void FunctionWriter::write_plain() {
    const ptx::Instruction& instruction = *instruction_;
    std::vector<std::string> operands;
    operands.reserve(instruction.operands.size());
    for (const Operand& operand : instruction.operands) operands.push_back(operand_text(operand));
    std::string spelling =
        instruction.spelling.substr(0, instruction.spelling.find(fmt::format(".{}", ptx::mark::prefix)));
    // At any but an aligned barrier, an H100 lets a warp that the recorder has split through early.
    if (instruction.opcode == Opcode::Barrier) spelling = "bar" + replace_all(spelling, ".aligned", "").substr(7);
    // The driver's optimiser can turn the 1.0 of this form into an integer 1.
    if (instruction.opcode == Opcode::Set && instruction.types.front() == ptx::Type::F32) {
        const std::string result = std::exchange(operands[0], "%tp");
        spelling.erase(spelling.find(".f32"), 4).insert(3, "p");
        return line("{} {}; selp.b32 {}, 0x3F800000, 0, %tp;", spelling, join(operands, ", "), result);
    }
    const bool divides =
        (instruction.opcode == Opcode::Div || instruction.opcode == Opcode::Rem) && instruction.type() < ptx::Type::F16;
    if (divides) line("setp.eq.{} %tp, {}, 0;", name_of(instruction.type()), operands[2]);
    line("{} {};", spelling, join(operands, ", "));
    if (divides) line("@%tp mov.b{} {}, -1;", 8 * size_of(instruction.type()), operands[0]);
}

void FunctionWriter::write_exit() {
    if (is(recorder::Screen)) paste_recorder("leave_block", {"64 %state"});
    line("exit;");
}

void FunctionWriter::write_return() {
    if (function_.is_kernel) return write_exit();
    if (is(recorder::Count)) wait_for_turn(ranks_.size());
    if (has_loops_) call_recorder("tick", {"64 %state", "32 %iterations", "32 %line"});
    for (u64 offset = 0; const std::string& word : words_of(function_.results))
        line("st.param.b32 [results+{}], {};", std::exchange(offset, offset + 4), word);
    line("ret;");
}

std::string FunctionWriter::operand_text(const Operand& operand) {
    const auto parts = [&](std::string_view separator) {
        std::vector<std::string> texts(operand.parts.size());
        std::ranges::transform(operand.parts, texts.begin(), [&](const Operand& part) { return operand_text(part); });
        return join(texts, separator);
    };
    switch (operand.kind) {
    case Kind::Register: return fmt::format("{}%v{}", operand.negated ? "!" : "", operand.index);
    case Kind::Integer:
        return operand.value < 0 && operand.value > -(s64{1} << 62U)
                   ? std::to_string(operand.value)
                   : fmt::format("{:#x}", static_cast<u64>(operand.value));
    case Kind::Float32: return fmt::format("0f{:08X}", static_cast<u32>(operand.value));
    case Kind::Float64: return fmt::format("0d{:016X}", static_cast<u64>(operand.value));
    case Kind::Function: return std::to_string(address_of_function(operand.index));
    case Kind::Label: return fmt::format("$L{}", operand.index);
    case Kind::Vector: return "{" + parts(", ") + "}";
    case Kind::Pair: return parts("|");
    case Kind::Variable: {
        const u64 address = plan_.variable_addresses[operand.index] + operand.value;
        return fmt::format("{:#x}", plan_.code->module.variables[operand.index].space == ptx::Space::Shared
                                        ? generic_to_shared(address)
                                        : address);
    }
    case Kind::Local:
        line("add.u64 %u64, %frame, {};", static_cast<s64>(frame_.offsets[operand.index].value_or(0)) + operand.value);
        return "%u64";
    case Kind::Special:
        if (operand.name.starts_with(ptx::tile_register))
            return std::to_string(tile_address(plan_, graph_.functions().front(), operand.name));
        if (operand.name.starts_with("%envreg"))
            return std::to_string(static_cast<u32>(plan_.grid_workspace >> (operand.name == "%envreg1" ? 32 : 0)));
        // The real grid is only a slice of the launch.
        if (operand.name.starts_with("%ctaid.") || operand.name.starts_with("%nctaid."))
            paste_recorder(operand.name[1] == 'n' ? "grid_size" : "block_index",
                           {fmt::format("32 {}", operand.name.back() - 'x')});
        else if (operand.name == "%dynamic_smem_size")
            paste_recorder("dynamic_shared_bytes", {});
        else
            return operand.name;
        line("cvt.u32.u64 %t32, %t64;");
        return "%t32";
    default: return "_";
    }
}

void FunctionWriter::load_bits(const Operand& from, ptx::Type type) {
    const u32 bits =
        from.kind == Kind::Register ? bits_of(from) : (from.kind == Kind::Float32 || type == ptx::Type::F32 ? 32 : 64);
    const std::string text = operand_text(from);
    if (bits == 8) return line("cvt.u64.u8 %t64, {};", text);
    line("mov.{}{} %t{}, {};", from.kind == Kind::Float32 || from.kind == Kind::Float64 ? 'f' : 'b', bits, bits, text);
    if (bits != 64) line("cvt.u64.u{0} %t64, %t{0};", bits);
}

void FunctionWriter::store_bits(const Operand& to) {
    if (to.kind != Kind::Register) return;
    if (bits_of(to) == 8) return line("cvt.u8.u64 %v{}, %t64;", to.index);
    if (bits_of(to) != 64) line("cvt.u{0}.u64 %t{0}, %t64;", bits_of(to));
    line("mov.b{0} %v{1}, %t{0};", bits_of(to), to.index);
}

} // namespace threadmap::gpu
