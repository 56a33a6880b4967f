#include "code/debug/symbols.hpp"
#include "code/ptx/marks.hpp"
#include "run/cpu/decoder.hpp"
#include "run/launch/address.hpp"

#include <algorithm>

namespace threadmap::cpu {
namespace {

using ptx::Opcode;
using Kind = ptx::Operand::Kind;
using enum ptx::Type;

} // namespace

void Decoder::jump_to(const Operand& label, Control control, Register condition, bool is_negated) {
    if (label.kind != Kind::Label || label.index < 0) refuse();
    jumps_.emplace_back(program_.ops.size(), label.index);
    emit(control, condition).is_negated = is_negated;
}

u32 Decoder::skip_unless(Register condition, bool wanted) {
    Op& branch = emit(Control::Branch, condition);
    branch.is_negated = wanted;
    branch.is_silent = true;
    return program_.ops.size() - 1;
}

void Decoder::land(u32 branch) {
    Op& jump = emit(Control::Jump);
    jump.target = program_.ops[branch].target = program_.ops.size();
}

void Decoder::decode_memory() {
    const ptx::Instruction& instruction = *instruction_;
    const ptx::Type type = instruction.type();
    const bool has_result = instruction.opcode != Opcode::St && instruction.opcode != Opcode::Red;
    const Operand& address = operand(has_result ? 1 : 0);
    const Operand& data = operand(has_result ? 0 : 1);
    const std::vector<Operand> values = data.kind == Kind::Vector ? data.parts : std::vector{data};
    if (address.kind != Kind::Address || type == None || type == Pred || type == Other || type == B128 ||
        values.empty() || values.size() * size_of(type) > 32 || !std::has_single_bit(values.size()) ||
        instruction.has("async") || instruction.has("bulk"))
        refuse();
    if (instruction.has(ptx::mark::tensor_map) && !plan_.program)
        throw Unsupported("a tensor copy needs the tensor map that a whole program's host code makes");
    const Operand& base = address.parts.front();
    if (base.kind == Kind::Local && module_.functions[function_].variables[base.index].space == ptx::Space::Param)
        return decode_parameter_access(address, values);

    Op op{.inputs = {input(base, U64)}, .offset = address.value, .function = function_, .instruction = instruction_};
    op.is_shared = instruction.space == ptx::Space::Shared ||
                   (base.kind == Kind::Variable && module_.variables[base.index].space == ptx::Space::Shared);
    op.element_bytes = size_of(type);
    op.extends_sign = is_signed(type);
    if (instruction.opcode == Opcode::Atom || instruction.opcode == Opcode::Red) {
        decode_atomic(op);
    } else {
        op.access = has_result ? AccessKind::Read : AccessKind::Write;
        op.polls =
            has_result && (instruction.has("volatile") || instruction.has("acquire") || instruction.has("relaxed"));
        op.is_recorded = !instruction.has(ptx::mark::awaits);
        for (const Operand& value : values) op.values.push_back(has_result ? output(value, type) : input(value, type));
    }
    op.run = handler_for_access(op);
    program_.ops.push_back(std::move(op));
}

void Decoder::decode_atomic(Op& op) {
    static const std::map<std::string, Opcode> computed{{"add", Opcode::Add}, {"min", Opcode::Min},
                                                        {"max", Opcode::Max}, {"and", Opcode::And},
                                                        {"or", Opcode::Or},   {"xor", Opcode::Xor}};
    static const std::map<std::string, Atomic> others{{"exch", Atomic::Exchange},
                                                      {"cas", Atomic::CompareAndSwap},
                                                      {"inc", Atomic::Increment},
                                                      {"dec", Atomic::Decrement}};
    const ptx::Instruction& instruction = *instruction_;
    const ptx::Type type = instruction.type();
    const auto name = std::ranges::find_if(instruction.modifiers, [](const std::string& word) {
        return computed.contains(word) || others.contains(word);
    });
    if (name == instruction.modifiers.end() || instruction.vector_width != 1) refuse();
    op.access = AccessKind::Atomic;
    if (others.contains(*name))
        op.atomic = others.at(*name);
    else
        op.calculation = {.opcode = computed.at(*name), .type = type, .flushes = type == F32};
    const std::size_t first = instruction.opcode == Opcode::Atom ? 2 : 1;
    op.inputs[1] = input(operand(first), type);
    if (op.atomic == Atomic::CompareAndSwap) op.inputs[2] = input(operand(first + 1), type);
    op.values = {first == 2 ? output(operand(0), type) : Register{0, size_of(type) == 8}};
}

void Decoder::decode_parameter_access(const Operand& address, const std::vector<Operand>& values) {
    const std::vector<Register>& words = program_.functions[function_].words[address.parts.front().index];
    const ptx::Type type = instruction_->type();
    const u64 size = size_of(type);
    const bool loads = instruction_->opcode != Opcode::St;
    u64 offset = address.value;
    if (offset % std::min<u64>(size, 4) != 0 || offset > 4 * words.size() ||
        offset + values.size() * size > 4 * words.size())
        refuse();
    for (const Operand& value : values) {
        const Register word = words[offset / 4];
        if (size == 8 && loads) {
            emit_pure(join_words, output(value, type), {word, words[offset / 4 + 1]});
        } else if (size == 8) {
            const Register from = input(value, type);
            emit(split_words, word, {from}).second_result = words[offset / 4 + 1];
        } else if (size == 4) {
            copy(loads ? word : input(value, type), loads ? output(value, type) : word);
        } else if (loads) {
            compute({Opcode::Bfe, is_signed(type) ? S32 : U32}, {word, constant(offset % 4 * 8), constant(size * 8)},
                    output(value, type));
        } else {
            compute({Opcode::Bfi, B32}, {input(value, type), word, constant(offset % 4 * 8), constant(size * 8)}, word);
        }
        offset += size;
    }
}

void Decoder::decode_call() {
    const Call parts = call_of(*instruction_);
    const std::vector<int> targets = graph_.targets(module_.functions[function_], parts);
    if (parts.target->kind == Kind::Function) return call(targets.front(), parts);
    const Register pointer = input(*parts.target, U64);
    std::vector<u32> done;
    for (const int target : targets) {
        const u32 branch = skip_unless(
            compute({Opcode::Setp, U64, U64}, {pointer, constant(address_of_function(target), true)}), true);
        call(target, parts);
        done.push_back(program_.ops.size());
        emit(Control::Jump);
        land(branch);
    }
    emit(raise_fault, {}, {pointer}).offset = static_cast<s64>(Fault::Kind::WildRead);
    emit(Control::Exit);
    for (const u32 jump : done) program_.ops[jump].target = program_.ops.size();
}

void Decoder::call(int index, const Call& parts) {
    const ptx::Function& callee = module_.functions[index];
    const FunctionLayout& own = program_.functions[function_];
    const std::vector<Register> results =
        parts.results.empty() ? std::vector<Register>{} : own.words[parts.results.front().index];
    if (!callee.is_defined) {
        if (callee.name != "vprintf" && callee.name != "__assertfail")
            throw Unsupported(
                callee.name.starts_with(ptx::device_runtime_prefix)
                    ? "cuda" + callee.name.substr(ptx::device_runtime_prefix.size()) + " in a kernel is not supported"
                    : "the function " + debug::qualified_name(callee.name) + " is called, but is not defined here");
        Op& op = emit(call_external, results.empty() ? Register{} : results[0]);

        op.text = callee.name;
        for (const Operand& argument : parts.arguments)
            op.values.insert(op.values.end(), own.words[argument.index].begin(), own.words[argument.index].end());
        if (callee.name == "__assertfail") emit(Control::Exit);
        return;
    }
    // A function's registers have one place each, so a call that can come back to it must save them.
    const bool recurses = graph_.reaches(index, function_);
    std::vector<Register> saved = recurses ? own.registers : std::vector<Register>{};
    for (const std::vector<Register>& words : own.words)
        if (recurses) saved.insert(saved.end(), words.begin(), words.end());
    if (recurses) emit(save_registers).values = saved;
    const FunctionLayout& places = program_.functions[index];
    for (std::size_t i = 0; i < parts.arguments.size(); ++i)
        for (std::size_t word = 0;
             word < places.words[callee.parameters[i]].size() && word < own.words[parts.arguments[i].index].size();
             ++word)
            copy(own.words[parts.arguments[i].index][word], places.words[callee.parameters[i]][word]);
    Op& op = emit(Control::Call);
    op.target = index;
    op.loops = recurses;
    std::vector<Register> returned = results.empty() ? results : places.words[callee.results.front()];
    if (recurses) {
        for (Register& word : returned) word = compute({Opcode::Mov, B32}, {word});
        emit(restore_registers).values = saved;
    }
    for (std::size_t word = 0; word < std::min(results.size(), returned.size()); ++word)
        copy(returned[word], results[word]);
}

void Decoder::decode_barrier() {
    const ptx::Instruction& instruction = *instruction_;
    if (instruction.has("warp")) return decode_warp_sync();
    if (instruction.has("cluster")) refuse();
    const std::size_t reduces = instruction.has("red") ? 1 : 0;
    const bool has_count = instruction.operands.size() > 1 + 2 * reduces;
    const std::array<Register, 4> inputs{input(operand(reduces), U32),
                                         has_count ? input(operand(reduces + 1), U32) : constant(0),
                                         reduces != 0 ? input(instruction.operands.back(), Pred) : constant(0)};
    Op& op = emit(nullptr, reduces != 0 ? output(operand(0), B32) : Register{}, inputs);
    op.control = Control::Barrier;
    op.is_syncthreads = instruction.operands.size() == 1 && operand(0).kind == Kind::Integer && operand(0).value == 0;
}

void Decoder::decode_warp_sync() {
    const ptx::Instruction& instruction = *instruction_;
    const std::size_t count = instruction.operands.size();
    if (!instruction.has("sync") || count == 0 || count > 5 ||
        (instruction.opcode == Opcode::Redux && is_floating(instruction.type())))
        refuse();
    std::array<Register, 4> inputs{};
    for (std::size_t i = 1; i + 1 < count; ++i)
        inputs[i - 1] = input(operand(i), instruction.opcode == Opcode::Match ? instruction.type() : B32);
    inputs[3] = input(operand(count - 1), B32);
    const bool is_pair = operand(0).kind == Kind::Pair;
    const Register result = count == 1 ? Register{} : output(is_pair ? operand(0).parts[0] : operand(0), B32);
    const Register second = is_pair ? output(operand(0).parts[1], Pred) : Register{};
    Op& op = emit(nullptr, result, inputs);
    op.control = Control::WarpSync;
    op.second_result = second;
}

} // namespace threadmap::cpu
