#include "code/compile/kernel_types.hpp"

#include "code/compile/unit.hpp"
#include "code/debug/symbols.hpp"
#include "code/source/probe.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using ptx::Opcode;
using Operand = ptx::Operand;

debug::TypeId add(Compiled& code, debug::Type type) {
    code.debug.types.push_back(std::move(type));
    return static_cast<debug::TypeId>(code.debug.types.size() - 1);
}

Scalar scalar_of(ptx::Type type) {
    switch (type) {
    case ptx::Type::F16: return Scalar::F16;
    case ptx::Type::F32: return Scalar::F32;
    case ptx::Type::F64: return Scalar::F64;
    default: break;
    }
    switch (size_of(type)) {
    case 1: return Scalar::U8;
    case 2: return Scalar::S16;
    case 4: return Scalar::S32;
    default: return Scalar::S64;
    }
}

debug::TypeId words_of(Compiled& code, u64 size, u32 alignment) {
    const debug::Type word = debug::scalar_type(alignment % 4 == 0 && size % 4 == 0 ? Scalar::U32 : Scalar::U8);
    return add(code, debug::array_type(word, add(code, word), size / word.size));
}

/// The type of the first access whose address comes from this parameter; None if there is no such access.
ptx::Type type_accessed_through(const ptx::Function& function, int parameter) {
    std::vector<bool> holds(function.registers.size());
    const auto is_held = [&](const Operand& operand) {
        return operand.kind == Operand::Kind::Register && holds[operand.index];
    };
    for (const ptx::Instruction& instruction : function.body) {
        const std::vector<Operand>& operands = instruction.operands;
        bool passes_on = (instruction.opcode == Opcode::Mov || instruction.opcode == Opcode::Cvta ||
                          instruction.opcode == Opcode::Add) &&
                         std::ranges::any_of(operands, is_held);
        for (const Operand& operand : operands) {
            if (operand.kind != Operand::Kind::Address) continue;
            if (is_held(operand.parts[0])) return instruction.type();
            passes_on |= operand.parts[0].kind == Operand::Kind::Local && operand.parts[0].index == parameter;
        }
        if (passes_on && operands[0].kind == Operand::Kind::Register) holds[operands[0].index] = true;
    }
    return ptx::Type::None;
}

debug::TypeId type_from_use(Compiled& code, const ptx::Function& function, int parameter) {
    const ptx::Variable& variable = function.variables[parameter];
    if (variable.size != size_of(variable.type) || variable.size > 8)
        return words_of(code, variable.size, variable.alignment);
    const ptx::Type accessed = variable.size == 8 ? type_accessed_through(function, parameter) : ptx::Type::None;
    if (accessed == ptx::Type::None) return add(code, debug::scalar_type(scalar_of(variable.type)));
    const debug::Type element = debug::scalar_type(scalar_of(accessed));
    return add(code, {.kind = debug::Type::Kind::Pointer,
                      .name = element.name + "*",
                      .size = 8,
                      .scalar = Scalar::Pointer,
                      .element = add(code, element)});
}

debug::TypeId exposed_type(const Compiled& code, const ptx::Variable& shared, const std::string& name) {
    debug::TypeId best = 0;
    for (std::size_t i = 0; i < code.debug.functions.size(); ++i)
        for (const debug::Variable& local : code.debug.functions[i].locals) {
            const debug::TypeId type = code.debug.types[local.type].element;
            if (local.name != std::string(shared_type_prefix) + name || code.debug.types[type].size != shared.size)
                continue;
            if (best == 0 || shared.name.contains(code.module.functions[i].name.substr(2))) best = type;
        }
    return best;
}

void describe_variables(Compiled& code) {
    for (std::size_t i = 0; i < code.module.variables.size(); ++i) {
        const ptx::Variable& variable = code.module.variables[i];
        debug::Variable& described = code.debug.variables[i];
        if (described.name == probe_symbol) described.name = "probe";
        if (!described.name.empty()) continue;
        const bool is_literal = variable.name.starts_with('$') || variable.name.starts_with("__");
        if (!is_literal) described.name = debug::plain_name(variable.name);
        if (variable.space == ptx::Space::Shared) described.type = exposed_type(code, variable, described.name);
        if (described.type == 0) described.type = words_of(code, variable.size, variable.alignment);
    }
    for (debug::Function& function : code.debug.functions)
        std::erase_if(function.locals,
                      [](const debug::Variable& local) { return local.name.starts_with(shared_type_prefix); });
}

void borrow_descriptions(Compiled& code, const Compiled& from) {
    code.debug.types = from.debug.types;
    for (std::size_t i = 0; i < code.module.variables.size(); ++i)
        if (const int same = from.module.find_variable(code.module.variables[i].name); same >= 0)
            code.debug.variables[i] = from.debug.variables[same];
    for (std::size_t i = 0; i < code.module.functions.size(); ++i) {
        const int same = from.module.find_function(code.module.functions[i].name);
        if (same < 0) continue;
        debug::Function& function = code.debug.functions[i] = from.debug.functions[same];
        function.locals.clear();
        for (debug::Variable& parameter : function.parameters) parameter.locations.clear();
    }
}

debug::TypeId type_named(Compiled& code, const std::string& name) {
    if (name.ends_with('*'))
        return add(code, {.kind = debug::Type::Kind::Pointer,
                          .name = name,
                          .size = 8,
                          .scalar = Scalar::Pointer,
                          .element = name == "void*" ? 0 : type_named(code, name.substr(0, name.size() - 1))});
    for (u8 scalar = 0; scalar < std::to_underlying(Scalar::Pointer); ++scalar)
        if (name_of(Scalar{scalar}) == name) return add(code, debug::scalar_type(Scalar{scalar}));
    throw Refusal(fmt::format("--param: '{}' is no scalar type, such as int, float or unsigned char", name));
}

} // namespace

void declare_parameters(Compiled& code) {
    const std::vector<Setting>& declared = code.request.options.parameters;
    for (Kernel& kernel : declared.empty() ? std::span<Kernel>{} : std::span(code.kernels)) {
        if (kernel.parameters.size() != declared.size())
            throw Refusal(fmt::format("{} has {}, and --param declares {}", kernel.name,
                                      counted(kernel.parameters.size(), "parameter"), declared.size()));
        const ptx::Function& function = code.module.functions[kernel.function];
        for (std::size_t i = 0; i < declared.size(); ++i) {
            kernel.parameters[i] = {declared[i].name, type_named(code, declared[i].value)};
            if (const u64 size = function.variables[function.parameters[i]].size;
                size != code.debug.types[kernel.parameters[i].type].size)
                throw Refusal(fmt::format("--param {}: it takes {}, and so is no {}", declared[i].name,
                                          counted(size, "byte"), declared[i].value));
        }
    }
}

void describe_kernels(Compiled& code, const Compiled* debug_build) {
    if (debug_build != nullptr) borrow_descriptions(code, *debug_build);
    describe_variables(code);
    for (int index = 0; index < std::ssize(code.module.functions); ++index) {
        const ptx::Function& function = code.module.functions[index];
        if (!function.is_kernel || !function.is_defined) continue;
        Kernel kernel{debug::qualified_name(function.name), index, code.debug.functions[index].line};
        kernel.is_of_a_library = kernel.name.starts_with("cub::") || kernel.name.starts_with("thrust::");
        if (kernel.is_of_a_library && !code.is_linked) continue;
        const std::vector<debug::Variable>& described = code.debug.functions[index].parameters;
        for (std::size_t i = 0; i < function.parameters.size(); ++i) {
            const bool is_described = described.size() == function.parameters.size();
            const std::string name =
                is_described && !described[i].name.empty() ? described[i].name : "arg" + std::to_string(i + 1);
            kernel.parameters.push_back(
                {name, is_described ? described[i].type : type_from_use(code, function, function.parameters[i])});
        }
        code.kernels.push_back(std::move(kernel));
    }
    std::ranges::stable_sort(code.kernels, {}, &Kernel::line);
}

} // namespace threadmap
