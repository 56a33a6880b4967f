#include "code/ptx/module.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace threadmap::ptx {
namespace {

struct TypeInfo {
    std::string_view name;
    u32 size;
};

constexpr auto types = std::to_array<TypeInfo>({
    {"", 0},      {"pred", 1}, {"b8", 1},     {"b16", 2}, {"b32", 4}, {"b64", 8},   {"b128", 16}, {"u8", 1},
    {"u16", 2},   {"u32", 4},  {"u64", 8},    {"s8", 1},  {"s16", 2}, {"s32", 4},   {"s64", 8},   {"f16", 2},
    {"f16x2", 4}, {"bf16", 2}, {"bf16x2", 4}, {"f32", 4}, {"f64", 8}, {"other", 8},
});

constexpr auto other_types = std::to_array<std::string_view>(
    {"tf32",  "e4m3",  "e5m2", "e4m3x2", "e5m2x2", "e2m1x2", "e2m3x2", "e3m2x2", "ue8m0x2", "u16x2",
     "s16x2", "f32x2", "u4",   "s4",     "u2",     "s2",     "b1",     "texref", "surfref", "samplerref"});

template <typename Named> int index_named(const std::vector<Named>& all, std::string_view name) {
    const auto found = std::ranges::find(all, name, &Named::name);
    return found == all.end() ? -1 : static_cast<int>(found - all.begin());
}

class ReachFinder {
public:
    explicit ReachFinder(const Module& module) : module_(module) {}

    Reach from(int function) {
        add_function(function);
        while (!new_functions_.empty() || !new_variables_.empty()) {
            for (const int index : std::exchange(new_functions_, {}))
                for (const Instruction& instruction : module_.functions[index].body) {
                    visit(instruction.operands);
                    if (instruction.opcode == Opcode::Call &&
                        std::ranges::contains(instruction.operands, Operand::Kind::Register, &Operand::kind))
                        add_targets_of_pointers();
                }
            for (const int index : std::exchange(new_variables_, {}))
                for (const Relocation& relocation : module_.variables[index].relocations) {
                    add_variable(module_.find_variable(relocation.symbol));
                    add_function(module_.find_function(relocation.symbol));
                }
        }
        return {{functions_.begin(), functions_.end()}, {variables_.begin(), variables_.end()}};
    }

private:
    /// The pointer may have been made by another kernel, as an object's is by the one that constructs it.
    void add_targets_of_pointers() {
        if (std::exchange(has_targets_of_pointers_, true)) return;
        const auto add = [&](int index) {
            if (index >= 0 && !module_.functions[index].is_kernel) add_function(index);
        };
        for (const Variable& variable : module_.variables)
            for (const Relocation& relocation : variable.relocations) add(module_.find_function(relocation.symbol));
        for (const Function& function : module_.functions)
            for (const Instruction& instruction : function.body)
                for (const Operand& operand : instruction.operands)
                    if (instruction.opcode != Opcode::Call && operand.kind == Operand::Kind::Function)
                        add(operand.index);
    }

    void add_function(int index) {
        if (index >= 0 && functions_.insert(index).second) new_functions_.push_back(index);
    }
    void add_variable(int index) {
        if (index >= 0 && variables_.insert(index).second) new_variables_.push_back(index);
    }
    void visit(const std::vector<Operand>& operands) {
        for (const Operand& operand : operands) {
            if (operand.kind == Operand::Kind::Function) add_function(operand.index);
            if (operand.kind == Operand::Kind::Variable) add_variable(operand.index);
            visit(operand.parts);
        }
    }

    const Module& module_;
    std::set<int> functions_, variables_;
    std::vector<int> new_functions_, new_variables_;
    bool has_targets_of_pointers_ = false;
};

} // namespace

u32 size_of(Type type) {
    return types[static_cast<std::size_t>(type)].size;
}

std::string_view name_of(Type type) {
    return types[static_cast<std::size_t>(type)].name;
}

Type type_named(std::string_view name) {
    const auto* const found = std::ranges::find(types, name, &TypeInfo::name);
    if (found != types.end()) return static_cast<Type>(found - types.begin());
    return std::ranges::contains(other_types, name) ? Type::Other : Type::None;
}

bool Instruction::has(std::string_view modifier) const {
    return std::ranges::contains(modifiers, modifier);
}

int Module::find_function(std::string_view name) const {
    return index_named(functions, name);
}

int Module::find_variable(std::string_view name) const {
    return index_named(variables, name);
}

Reach reach_of(const Module& module, int function) {
    return ReachFinder(module).from(function);
}

} // namespace threadmap::ptx
