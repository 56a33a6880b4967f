#include "code/ptx/declarations.hpp"

#include <bit>

namespace threadmap::ptx {
namespace {

constexpr u64 largest_variable = u64{1} << 40U;

u64 bits_as(Type type, const Operand& number) {
    if (number.kind == Operand::Kind::Float32) {
        const double widened = std::bit_cast<float>(static_cast<u32>(number.value));
        return type == Type::F64 ? std::bit_cast<u64>(widened) : static_cast<u64>(number.value);
    }
    const double value =
        number.kind == Operand::Kind::Integer ? static_cast<double>(number.value) : std::bit_cast<double>(number.value);
    if (type == Type::F32) return std::bit_cast<u32>(static_cast<float>(value));
    return type == Type::F64 ? std::bit_cast<u64>(value) : static_cast<u64>(number.value);
}

Relocation take_relocation(Lexer& lexer, u64 offset) {
    Relocation relocation{.offset = offset, .generic = lexer.take_if("generic")};
    if (relocation.generic) lexer.expect("(");
    relocation.symbol = lexer.take_word();
    if (relocation.generic) lexer.expect(")");
    if (lexer.take_if("+") || lexer.at("-")) relocation.addend = lexer.take_integer();
    return relocation;
}

void take_value(Lexer& lexer, Variable& variable) {
    u64 bits = 0;
    if (lexer.at(Token::Kind::Word)) {
        variable.relocations.push_back(take_relocation(lexer, variable.initial.size()));
    } else {
        bits = bits_as(variable.type, lexer.take_number());
        // In a packed struct an address is spelled a byte at a time: 0xFF(name), 0xFF00(name), ...
        if (lexer.take_if("(")) {
            Relocation relocation = take_relocation(lexer, variable.initial.size());
            if (bits == 0xFF) variable.relocations.push_back(std::move(relocation));
            lexer.expect(")");
            bits = 0;
        }
    }
    for (u32 i = 0; i < size_of(variable.type); ++i, bits >>= 8U) variable.initial.push_back(static_cast<u8>(bits));
}

void take_initialiser(Lexer& lexer, Variable& variable) {
    int depth = 0;
    do {
        while (lexer.take_if("{")) ++depth;
        take_value(lexer, variable);
        while (depth > 0 && lexer.take_if("}")) --depth;
        if (depth > 0) lexer.expect(",");
    } while (depth > 0);
}

/// A nameless variable of one element.
Variable take_head(Lexer& lexer) {
    if (!at_declaration(lexer)) lexer.refuse_next("a state space such as .param");
    Variable head{.space = *space_named(lexer.take().text.substr(1)), .type = Type::None, .alignment = 0};
    u32 width = 1;
    bool describes_pointee = false;
    while (lexer.at(Token::Kind::Directive)) {
        const std::string_view name = lexer.take().text.substr(1);
        if (name == "align") {
            const auto alignment = static_cast<u32>(lexer.take_integer());
            if (!std::has_single_bit(alignment)) lexer.refuse("an alignment is a power of two", lexer.end_of_taken());
            if (!describes_pointee) head.alignment = alignment;
        }
        if (name == "attribute") {
            head.is_managed = lexer.take_if("(") && lexer.at(".managed");
            lexer.skip_through(")");
        }
        if (name == "ptr") describes_pointee = true;
        if (name == "v2" || name == "v4") width = name == "v2" ? 2 : 4;
        if (type_named(name) != Type::None) head.type = type_named(name);
    }
    if (head.type == Type::None) lexer.refuse_next("a type");
    head.size = u64{size_of(head.type)} * width;
    if (head.alignment == 0) head.alignment = static_cast<u32>(head.size);
    return head;
}

Variable take_declarator(Lexer& lexer, Variable variable) {
    const u32 begin = lexer.peek().begin;
    variable.name = lexer.take_word();
    while (lexer.take_if("[")) {
        const u64 extent = lexer.at("]") ? 0 : static_cast<u64>(lexer.take_integer());
        if (extent != 0 && variable.size > largest_variable / extent)
            lexer.refuse("'" + variable.name + "' is larger than 1 TiB", begin);
        variable.size *= extent;
        lexer.expect("]");
    }
    if (lexer.take_if("=")) take_initialiser(lexer, variable);
    if (variable.size == 0) variable.size = variable.initial.size();
    if (variable.initial.size() > variable.size) lexer.refuse("'" + variable.name + "' has too many values", begin);
    for (const Relocation& relocation : variable.relocations)
        if (relocation.offset + sizeof(u64) > variable.size)
            lexer.refuse("an address does not fit in '" + variable.name + "'", begin);
    return variable;
}

} // namespace

std::optional<Space> space_named(std::string_view name) {
    name = name.substr(0, name.find(':'));
    if (name == "global") return Space::Global;
    if (name == "shared") return Space::Shared;
    if (name == "const") return Space::Const;
    if (name == "local") return Space::Local;
    if (name == "param") return Space::Param;
    return std::nullopt;
}

bool at_declaration(const Lexer& lexer) {
    return lexer.at(Token::Kind::Directive) && space_named(lexer.peek().text.substr(1));
}

Variable take_variable(Lexer& lexer) {
    const u32 begin = lexer.peek().begin;
    Variable variable = take_declarator(lexer, take_head(lexer));
    variable.span = {begin, lexer.end_of_taken()};
    return variable;
}

std::vector<Variable> take_variables(Lexer& lexer, u32 begin) {
    const Variable head = take_head(lexer);
    std::vector<Variable> variables;
    do variables.push_back(take_declarator(lexer, head));
    while (lexer.take_if(","));
    lexer.expect(";");
    for (Variable& variable : variables) variable.span = {begin, lexer.end_of_taken()};
    return variables;
}

} // namespace threadmap::ptx
