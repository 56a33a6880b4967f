#include "code/ptx/marks.hpp"
#include "run/cpu/decoder.hpp"
#include "run/cpu/matrix_product.hpp"
#include "run/cpu/specials.hpp"
#include "run/launch/address.hpp"
#include "run/record/tiles.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace threadmap::cpu {
namespace {

using ptx::Opcode;
using Kind = ptx::Operand::Kind;
using enum ptx::Type;

constexpr u32 most_file_bytes = 1U << 28U;

bool is_wide(ptx::Type type) {
    return size_of(type) == 8;
}

} // namespace

Program decode(const Plan& plan, int kernel, DecodeOptions options) {
    return Decoder(plan, kernel, options).finish();
}

Decoder::Decoder(const Plan& plan, int kernel, DecodeOptions options)
    : plan_(plan), module_(plan.code->module), options_(options), graph_(*plan.code, kernel),
      program_{.module = &module_, .kernel = kernel} {
    new_register(true);
    carry_ = new_register(false);
}

Program Decoder::finish() {
    for (const int function : graph_.functions()) allocate(function);
    for (const int function : graph_.functions()) decode_function(function);
    for (const int variable : ptx::reach_of(module_, program_.kernel).variables)
        if (module_.variables[variable].space == ptx::Space::Shared)
            program_.shared_arrays.push_back(plan_.array_at(plan_.variable_addresses[variable]));
    std::ranges::sort(program_.shared_arrays);
    for (Op& op : program_.ops)
        if (op.control == Control::Branch) op.test = plain_test();
    if (!options_.keeps_variables && !options_.reports_instructions) simplify(program_, options_.keeps_branches);
    for (Op& op : program_.ops)
        if (options_.follows_values && op.run != nullptr) op.followed = std::exchange(op.run, follow_values);
    return std::move(program_);
}

void Decoder::allocate(int index) {
    const ptx::Function& function = module_.functions[index];
    FunctionLayout& places = program_.functions[index];
    places.frame = frame_layout(function);
    if (places.frame.bytes > max_stack_bytes)
        throw Refusal("a function has " + byte_size(places.frame.bytes) + " of local variables, and the limit is " +
                      byte_size(max_stack_bytes));
    places.registers.resize(function.registers.size());
    for (const ptx::Variable& variable : function.variables) {
        std::vector<Register>& words = places.words.emplace_back();
        for (u64 byte = 0; variable.space == ptx::Space::Param && byte < variable.size; byte += 4)
            words.push_back(new_register(false));
    }
    for (std::size_t i = 0; i < function.registers.size(); ++i)
        places.registers[i] = new_register(is_wide(function.registers[i].type));
}

void Decoder::decode_function(int index) {
    static const ptx::Instruction implicit{.opcode = Opcode::Ret, .spelling = "ret"};
    const ptx::Function& function = module_.functions[index];
    FunctionLayout& places = program_.functions[index];
    std::vector<Op>& ops = program_.ops;
    function_ = index;
    instruction_ = function.body.empty() ? &implicit : &function.body.front();
    places.entry = ops.size();
    for (const int parameter : function.parameters)
        for (std::size_t word = 0; places.frame.offsets[parameter] && word < places.words[parameter].size(); ++word) {
            const Register address = new_register(true);
            emit(take_local_address, address).offset = static_cast<s64>(*places.frame.offsets[parameter] + 4 * word);
            Op& store = emit(access_memory, {}, {address});
            store.access = AccessKind::Write;
            store.element_bytes = 4;
            store.values = {places.words[parameter][word]};
            store.run = handler_for_access(store);
        }

    std::set<int> targets;
    for (const ptx::Instruction& instruction : function.body)
        for (const Operand& label : instruction.operands) {
            if (label.kind == Kind::Label) targets.insert(label.index);
            for (const Operand& part : label.parts)
                if (part.kind == Kind::Label) targets.insert(part.index);
        }
    std::vector<u32> first_op;
    jumps_.clear();
    for (int i = 0; i <= std::ssize(function.body); ++i) {
        const bool falls_in = ops.size() == places.entry ||
                              (ops.back().control != Control::Jump && ops.back().control != Control::Branch);
        if (targets.contains(i) && falls_in) jump_to({.kind = Kind::Label, .index = i}, Control::Jump, {}, false);
        first_op.push_back(ops.size());
        if (i == std::ssize(function.body)) break;
        instruction_ = &function.body[i];
        decode_instruction();
    }
    emit(function.is_kernel ? Control::Exit : Control::Return);
    for (const auto& [op, instruction] : jumps_) ops[op].target = first_op[instruction];
    rank_ops(ops, places.entry, ops.size());
}

void Decoder::decode_instruction() {
    const ptx::Instruction& instruction = *instruction_;
    if (options_.reports_instructions) emit(report_instruction);

    try {
        if (!instruction.guard) return decode_unguarded();
        const Register guard = program_.functions[function_].registers[instruction.guard->index];
        if (instruction.opcode == Opcode::Bra)
            return jump_to(operand(0), Control::Branch, guard, instruction.guard->negated);
        const u32 branch = skip_unless(guard, !instruction.guard->negated);
        decode_unguarded();
        land(branch);
    } catch (const Unsupported& unsupported) {
        throw graph_.refusal(function_, instruction, unsupported.what());
    }
}

void Decoder::decode_unguarded() {
    widenings_.clear();
    switch (instruction_->opcode) {
    case Opcode::Mov: decode_move(); break;
    case Opcode::Cvta:
    case Opcode::Isspacep: decode_address_conversion(); break;
    case Opcode::Ld:
    case Opcode::Ldu:
    case Opcode::St:
    case Opcode::Atom:
    case Opcode::Red: decode_memory(); break;
    case Opcode::Call: decode_call(); break;
    case Opcode::Bar:
    case Opcode::Barrier: decode_barrier(); break;
    case Opcode::Shfl:
    case Opcode::Vote:
    case Opcode::Match:
    case Opcode::Redux: decode_warp_sync(); break;
    case Opcode::Mma: decode_product(); break;
    case Opcode::Cp:
        if (!is_a_copy_step(*instruction_)) refuse();
        emit(report_copy_step);
        break;
    case Opcode::Activemask: emit(read_active_mask, output(operand(0), B32)); break;
    case Opcode::Fence:
    case Opcode::Membar: emit(report_fence); break;
    case Opcode::Nanosleep:
    case Opcode::Prefetch: break; // neither has any effect on results
    case Opcode::Bra: jump_to(operand(0), Control::Jump, {}, false); break;
    case Opcode::Brx:
        for (u64 i = 0; i < operand(1).parts.size(); ++i)
            jump_to(operand(1).parts[i], Control::Branch,
                    compute({Opcode::Setp, U32, U32}, {input(operand(0), U32), constant(i)}), false);
        [[fallthrough]];
    case Opcode::Trap:
    case Opcode::Brkpt: emit(raise_fault).offset = static_cast<s64>(Fault::Kind::Assertion); [[fallthrough]];
    case Opcode::Exit: emit(Control::Exit); break;
    case Opcode::Ret: emit(module_.functions[function_].is_kernel ? Control::Exit : Control::Return); break;
    default: decode_calculation();
    }
    for (const Widening& widening : std::exchange(widenings_, {}))
        compute({Opcode::Cvt, is_signed(widening.type) ? S64 : U64, is_signed(widening.type) ? S32 : U32},
                {widening.from}, widening.to);
}

Register Decoder::new_register(bool is_wide) {
    const Register place{program_.file_bytes, is_wide};
    program_.file_bytes += narrow_register_bytes * (is_wide ? 2 : 1);
    if (program_.file_bytes > most_file_bytes) throw Refusal("the kernel has too many registers for the CPU engine");
    return place;
}

Register Decoder::constant(u64 bits, bool is_wide) {
    const auto [entry, is_new] = constants_.try_emplace({bits, is_wide});
    if (is_new) program_.constants.emplace_back(entry->second = new_register(is_wide), bits);
    return entry->second;
}

Register Decoder::special(const std::string& name) {
    if (name.starts_with("%clock") || name.starts_with("%globaltimer"))
        return emit(read_clock, new_register(true)).result;
    if (name.starts_with(ptx::tile_register)) return constant(tile_address(plan_, program_.kernel, name));
    if (!is_special_register(name)) throw Unsupported("the register " + name + " is not supported");
    const auto found = std::ranges::find(program_.specials, name, &Special::name);
    if (found != program_.specials.end()) return found->place;
    const bool is_a_size = name.starts_with("%ntid") || name.starts_with("%nctaid");
    return program_.specials.emplace_back(name, new_register(false), is_a_size).place;
}

Register Decoder::input(const Operand& from, ptx::Type type) {
    const bool wide = is_wide(type);
    const FunctionLayout& places = program_.functions[function_];
    Register place;
    switch (from.kind) {
    case Kind::Register: place = places.registers[from.index]; break;
    case Kind::Special: place = special(from.name); break;
    case Kind::Integer: return constant(type == Pred ? from.value != 0 : from.value, wide);
    case Kind::Float32:
        return constant(type == F64 ? std::bit_cast<u64>(real_value(F32, from.value, false)) : from.value, wide);
    case Kind::Float64:
        return constant(type == F32 ? convert({Opcode::Cvt, F32, F64}, {static_cast<u64>(from.value)}) : from.value,
                        wide);
    case Kind::Function: return constant(address_of_function(from.index), wide);
    case Kind::Variable: {
        const u64 address = plan_.variable_addresses[from.index] + from.value;
        return constant(
            module_.variables[from.index].space == ptx::Space::Shared ? generic_to_shared(address) : address, wide);
    }
    case Kind::Local:
        if (!places.frame.offsets[from.index] || !wide) refuse();
        if (function_ == program_.kernel)
            return constant(local_base + *places.frame.offsets[from.index] + from.value, true);
        emit(take_local_address, place = new_register(true)).offset =
            static_cast<s64>(*places.frame.offsets[from.index] + from.value);
        break;
    default: refuse();
    }
    if (from.negated) return compute({Opcode::Not, Pred}, {place});
    return place.is_wide == wide ? place : compute({Opcode::Cvt, wide ? U64 : U32, wide ? U32 : U64}, {place});
}

Register Decoder::output(const Operand& to, ptx::Type type) {
    if (to.kind == Kind::Sink) return {0, is_wide(type)};
    if (to.kind != Kind::Register) refuse();
    const Register place = program_.functions[function_].registers[to.index];
    if (place.is_wide == is_wide(type)) return place;
    if (!place.is_wide) refuse();
    return widenings_.emplace_back(new_register(false), place, type).from;
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
    if (index >= instruction_->operands.size())
        throw Unsupported("the instruction " + instruction_->spelling + " has too few operands");
    return instruction_->operands[index];
}

void Decoder::refuse() const {
    throw Unsupported("the instruction " + instruction_->spelling + " is not supported");
}

Op& Decoder::emit(Handler run, Register result, std::array<Register, 4> inputs) {
    return program_.ops.emplace_back(
        Op{.run = run, .result = result, .inputs = inputs, .function = function_, .instruction = instruction_});
}

Op& Decoder::emit(Control control, Register condition) {
    Op& op = emit(nullptr, {}, {condition});
    op.control = control;
    return op;
}

Register Decoder::compute(const Calculation& calculation, std::array<Register, 4> inputs,
                          std::optional<Register> result) {
    if (!result) result = new_register(is_wide(operand_types(calculation).front()));
    Op& op = emit(handler_for(calculation, false), *result, inputs);
    op.calculation = calculation;
    op.is_pure = true;
    return *result;
}

void Decoder::emit_pure(Handler run, Register result, std::array<Register, 4> inputs) {
    Op& op = emit(run, result, inputs);
    op.calculation.opcode = Opcode::Unknown;
    op.is_pure = true;
}

void Decoder::copy(Register from, Register to) {
    compute({Opcode::Mov, to.is_wide ? B64 : B32}, {from}, to);
}

void Decoder::decode_calculation() {
    const std::optional<Calculation> calculation = calculation_of(*instruction_);
    if (class_of(instruction_->opcode) != ptx::OpcodeClass::Compute || !calculation) refuse();
    const std::vector<ptx::Type> types = operand_types(*calculation);
    if (types.size() != instruction_->operands.size() ||
        (calculation->part == Part::Wide && (is_wide(calculation->type) || is_floating(calculation->type))))
        refuse();
    std::array<Register, 4> inputs{};
    for (std::size_t i = 1; i < types.size(); ++i) inputs[i - 1] = input(operand(i), types[i]);
    if (calculation->opcode == Opcode::Addc || calculation->opcode == Opcode::Subc ||
        calculation->opcode == Opcode::Madc)
        inputs[3] = carry_;
    const bool is_pair = operand(0).kind == Kind::Pair;
    const Register result = output(is_pair ? operand(0).parts[0] : operand(0), types[0]);
    const Register second =
        is_pair ? output(operand(0).parts[1], Pred) : (calculation->sets_carry ? carry_ : Register{});
    Op& op = emit(handler_for(*calculation, is_pair || calculation->sets_carry), result, inputs);
    op.second_result = second;
    op.is_pure = !is_pair && !calculation->sets_carry;
    op.calculation = *calculation;
}

void Decoder::decode_product() {
    const std::optional<ProductForm> form = product_form_of(*instruction_);
    if (!form) refuse();
    const ptx::Type type = form->sum == ProductForm::Element::F64 ? F64 : B32;
    const std::array counts{form->registers_of_sum(), form->registers_of_first(), form->registers_of_second(),
                            form->registers_of_sum()};
    std::vector<Register> values;
    for (std::size_t i = 0; i < counts.size(); ++i) {
        if (operand(i).kind != Kind::Vector || operand(i).parts.size() != counts[i]) refuse();
        for (const Operand& part : operand(i).parts)
            if (i > 0) values.push_back(input(part, type));
    }
    const Register made = new_register(false); // it only shows what depends on what
    Op& product = emit(multiply_matrices, made);
    product.values = std::move(values);
    product.offset = as_offset(*form);
    for (s64 i = 0; const Operand& part : operand(0).parts) emit(take_product, output(part, type), {made}).offset = i++;
}

void Decoder::decode_move() {
    const bool packs = operand(1).kind == Kind::Vector;
    if (!packs && operand(0).kind != Kind::Vector) return decode_calculation();
    const std::vector<Operand>& parts = operand(packs ? 1 : 0).parts;
    const ptx::Type whole = instruction_->type();
    if (parts.empty() || size_of(whole) > 8 || size_of(whole) % parts.size() != 0) refuse();
    const u64 bits = 8 * size_of(whole) / parts.size();
    if (bits == 32 && parts.size() == 2) {
        if (packs) {
            const std::array<Register, 4> halves{input(parts[0], B32), input(parts[1], B32)};
            emit_pure(join_words, output(operand(0), whole), halves);
        } else {
            const Register from = input(operand(1), whole);
            const Register high = output(parts[1], B32);
            emit(split_words, output(parts[0], B32), {from}).second_result = high;
        }
        return;
    }
    const ptx::Type type = is_wide(whole) ? U64 : U32;
    Register value = packs ? constant(0, is_wide(whole)) : input(operand(1), type);
    for (u64 i = 0; i < parts.size(); ++i) {
        if (packs)
            value = compute({Opcode::Bfi, type}, {input(parts[i], type), value, constant(i * bits), constant(bits)});
        else
            compute({Opcode::Bfe, type}, {value, constant(i * bits), constant(bits)}, output(parts[i], B32));
    }
    if (packs) copy(value, output(operand(0), whole));
}

void Decoder::decode_address_conversion() {
    const Register address = input(operand(1), U64);
    if (instruction_->opcode == Opcode::Isspacep)
        emit(test_space, output(operand(0), Pred), {address});
    else if (instruction_->space != ptx::Space::Shared)
        copy(address, output(operand(0), U64));
    else
        emit_pure(instruction_->has("to") ? convert_generic_to_shared : convert_shared_to_generic,
                  output(operand(0), U64), {address});
}

} // namespace threadmap::cpu
