#include "code/lower/rewrite.hpp"

#include "base/text.hpp"
#include "code/ptx/marks.hpp"

#include <algorithm>

namespace threadmap::ptx {

using Kind = Operand::Kind;

Rewrite::Rewrite(const Module& module, const Function& function, const Instruction& from)
    : instruction(from), words(split(from.spelling, '.')), target(module.target), module_(module), function_(function) {
}

bool Rewrite::has(std::string_view word) const {
    return std::ranges::contains(words, word);
}

const Operand& Rewrite::operand(std::size_t index) const {
    require(index < instruction.operands.size());
    return instruction.operands[index];
}

std::vector<std::string> Rewrite::parts_of(std::size_t index) const {
    if (operand(index).kind != Kind::Vector && operand(index).kind != Kind::Pair) return {text_of(index)};
    std::vector<std::string> parts;
    for (const Operand& part : operand(index).parts) parts.push_back(text_of(part));
    return parts;
}

bool Rewrite::is_a_predicate(std::size_t index) const {
    return operand(index).kind == Kind::Register && function_.registers[operand(index).index].type == Type::Pred;
}

std::string Rewrite::address_in(std::size_t index) {
    const Operand& address = operand(index);
    require(address.kind == Kind::Address && address.parts.size() == 1);
    const Operand& base = address.parts.front();
    const bool is_narrow = base.kind == Kind::Register && size_of(function_.registers[base.index].type) == 4;
    const std::string start = make("b64", is_narrow ? "cvt.u64.u32" : "mov.u64", {text_of(base)});
    return make("b64", "add.s64", {start, std::to_string(address.value)});
}

std::string Rewrite::shared_address_in(std::size_t index) {
    const std::string address = address_in(index);
    const bool is_generic = instruction.space == Space::Generic && operand(index).parts.front().kind != Kind::Variable;
    return is_generic ? make("b64", "cvta.to.shared.u64", {address}) : address;
}

std::string Rewrite::space() const {
    if (instruction.space == Space::Generic) return "";
    return instruction.space == Space::Shared ? ".shared" : ".global";
}

std::string Rewrite::new_register(std::string_view type) {
    std::string name = fmt::format("%threadmap_{}", names_++);
    add(".reg .{} {};", type, name);
    return name;
}

std::string Rewrite::new_label() {
    return fmt::format("$threadmap_{}", names_++);
}

std::string Rewrite::make(std::string_view type, std::string_view spelling, const std::vector<std::string>& inputs) {
    std::string result = new_register(type);
    add("{} {}, {};", spelling, result, join(inputs, ", "));
    return result;
}

std::string Rewrite::scaled(const std::string& first, u32 factor, const std::string& offset) {
    return make("b32", "mad.lo.u32", {first, std::to_string(factor), offset});
}

void Rewrite::gather_the_warp() {
    add("bar.warp.sync.{} -1;", mark::whole_warp);
}

std::string Rewrite::finish() {
    if (const std::optional<Operand>& guard = instruction.guard) {
        const std::string skip = new_label();
        text_ = fmt::format("@{}{} bra {}; {}{}: ", guard->negated ? "" : "!", guard->name, skip, text_, skip);
    }
    return "{ " + text_ + "}" + std::string(std::ranges::count(module_.text_of(instruction.span), '\n'), '\n');
}

std::string in_braces(const std::vector<std::string>& registers) {
    return "{" + join(registers, ", ") + "}";
}

} // namespace threadmap::ptx
