#include "code/compile/link.hpp"

#include "code/compile/kernel_types.hpp"
#include "code/debug/symbols.hpp"
#include "code/lower/lower.hpp"
#include "code/ptx/marks.hpp"

#include <algorithm>
#include <map>

namespace threadmap {
namespace {

bool have_the_same_code(const ptx::Function& a, const ptx::Function& b) {
    return std::ranges::equal(a.body, b.body, {}, &ptx::Instruction::spelling, &ptx::Instruction::spelling);
}

/// Adds one part to the code, with its indices changed to the code's.
class PartAdder {
public:
    PartAdder(Compiled& code, const LinkedPart& part, std::size_t number)
        : code_(code), part_(ptx::parse_and_lower(part.ptx, part.file)), debug_(debug::read_debug_info(part_)),
          first_line_(part.first_line), suffix_(std::string(repeated_name_mark) + std::to_string(number)),
          types_before_(static_cast<int>(code.debug.types.size()) - 1) {}

    void add() {
        code_.module.text += part_.text;
        code_.module.version = std::max(code_.module.version, part_.version);
        code_.module.target = std::max(code_.module.target, part_.target);
        add_types();
        for (ptx::Variable& variable : part_.variables) variables_.push_back(place_of(variable));
        for (ptx::Function& function : part_.functions) functions_.push_back(place_of(function));
        for (std::size_t i = 0; i < part_.variables.size(); ++i) add_variable(i);
        for (std::size_t i = 0; i < part_.functions.size(); ++i) add_function(i);
    }

private:
    /// Where something of the part goes, and whether it is to be put there.
    struct Place {
        int index = 0;
        bool is_taken_from_part = true;
    };

    debug::TypeId moved(debug::TypeId type) const { return type == 0 ? 0 : type + types_before_; }
    int moved_line(int line) const { return line == 0 ? 0 : line + first_line_; }

    void add_types() {
        for (debug::Type& type : std::span(debug_.types).subspan(1)) {
            type.element = moved(type.element);
            for (debug::Member& member : type.members) member.type = moved(member.type);
            code_.debug.types.push_back(std::move(type));
        }
    }

    void rename(std::string& name) { name = new_names_[name] = name + suffix_; }

    Place place_of(ptx::Variable& variable) {
        const int known = code_.module.find_variable(variable.name);
        if (known >= 0 && (variable.is_extern || code_.module.variables[known].is_extern))
            return {known, !variable.is_extern};
        if (known >= 0 && variable.name.starts_with(ptx::runtime_prefix)) return {known, false};
        if (known >= 0) rename(variable.name);
        code_.module.variables.emplace_back();
        code_.debug.variables.emplace_back();
        return {static_cast<int>(code_.module.variables.size()) - 1};
    }

    Place place_of(ptx::Function& function) {
        if (const int known = code_.module.find_function(function.name); known >= 0) {
            const ptx::Function& earlier = code_.module.functions[known];
            if (!function.is_defined || !earlier.is_defined) return {known, function.is_defined};
            if (function.is_kernel && have_the_same_code(earlier, function)) return {known, false};
            if (function.is_kernel)
                throw Refusal("two sources have different kernels called " + debug::qualified_name(function.name),
                              "Rename one of them.");
            rename(function.name);
        }
        code_.module.functions.emplace_back();
        code_.debug.functions.emplace_back();
        return {static_cast<int>(code_.module.functions.size()) - 1};
    }

    void move_descriptions(std::span<debug::Variable> variables) const {
        for (debug::Variable& variable : variables) {
            variable.type = moved(variable.type);
            variable.line = moved_line(variable.line);
        }
    }

    void move_operands(std::vector<ptx::Operand>& operands) const {
        for (ptx::Operand& operand : operands) {
            if (operand.kind == ptx::Operand::Kind::Variable) operand.index = variables_[operand.index].index;
            if (operand.kind == ptx::Operand::Kind::Function) operand.index = functions_[operand.index].index;
            move_operands(operand.parts);
        }
    }

    void add_variable(std::size_t i) {
        if (!variables_[i].is_taken_from_part) return;
        for (ptx::Relocation& relocation : part_.variables[i].relocations)
            if (const auto renamed = new_names_.find(relocation.symbol); renamed != new_names_.end())
                relocation.symbol = renamed->second;
        move_descriptions({&debug_.variables[i], 1});
        code_.module.variables[variables_[i].index] = std::move(part_.variables[i]);
        code_.debug.variables[variables_[i].index] = std::move(debug_.variables[i]);
    }

    void add_function(std::size_t i) {
        if (!functions_[i].is_taken_from_part) return;
        for (ptx::Instruction& instruction : part_.functions[i].body) {
            instruction.line = moved_line(instruction.line);
            move_operands(instruction.operands);
        }
        debug::Function& described = debug_.functions[i];
        described.line = moved_line(described.line);
        move_descriptions(described.parameters);
        move_descriptions(described.locals);
        code_.module.functions[functions_[i].index] = std::move(part_.functions[i]);
        code_.debug.functions[functions_[i].index] = std::move(described);
    }

    Compiled& code_;
    ptx::Module part_;
    debug::DebugInfo debug_;
    int first_line_;
    std::string suffix_;
    int types_before_;
    std::vector<Place> variables_;
    std::vector<Place> functions_;
    std::map<std::string, std::string> new_names_;
};

} // namespace

std::shared_ptr<const Compiled> link(const CompileRequest& request, const std::vector<LinkedPart>& parts,
                                     const Compiled* debug_build) {
    auto code = std::make_shared<Compiled>(Compiled{.request = request, .is_linked = true, .has_main = true});
    for (std::size_t i = 0; i < parts.size(); ++i) PartAdder(*code, parts[i], i).add();
    describe_kernels(*code, debug_build);
    return code;
}

} // namespace threadmap
