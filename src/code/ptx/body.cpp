#include "code/ptx/body.hpp"

#include "base/text.hpp"
#include "code/ptx/declarations.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace threadmap::ptx {
namespace {

using Kind = Operand::Kind;

constexpr s64 most_registers = 1 << 20;
constexpr int deepest_nesting = 64;

struct Scope {
    int parent = -1;
    int depth = 0;
    Symbols symbols;
};

void spell(Instruction& instruction) {
    const std::vector<std::string_view> pieces = split(instruction.spelling, '.');
    instruction.opcode = opcode_named(pieces.front());
    for (std::size_t i = 1; i < pieces.size(); ++i) {
        const std::string_view piece = pieces[i];
        if (const Type type = type_named(piece); type != Type::None) {
            instruction.types.push_back(type);
        } else if (const std::optional<Space> space = space_named(piece)) {
            if (instruction.space == Space::Generic) instruction.space = *space;
        } else if (piece == "v2" || piece == "v4" || piece == "v8") {
            instruction.vector_width = static_cast<u32>(piece[1] - '0');
        } else {
            instruction.modifiers.emplace_back(piece);
        }
    }
}

class BodyParser {
public:
    BodyParser(ModuleContext& context, Function& function)
        : context_(context), lexer_(context.lexer), function_(function), scopes_(1) {
        for (std::size_t i = 0; i < function.variables.size(); ++i)
            declare(function.variables[i].name, {Kind::Local, static_cast<int>(i)});
    }

    void parse() {
        function_.body_span.begin = lexer_.peek().begin;
        lexer_.expect("{");
        while (scope_ >= 0) take_statement();
        function_.body_span.end = lexer_.end_of_taken();
        for (std::size_t i = 0; i < function_.body.size(); ++i) {
            scope_ = scope_of_instruction_[i];
            for (Operand& operand : function_.body[i].operands) resolve_label(operand);
        }
    }

private:
    void declare(std::string name, Symbol symbol) { scopes_[scope_].symbols[std::move(name)] = symbol; }

    const Symbol* find(const std::string& name) const {
        for (int scope = scope_; scope >= 0; scope = scopes_[scope].parent)
            if (const auto found = scopes_[scope].symbols.find(name); found != scopes_[scope].symbols.end())
                return &found->second;
        const auto found = context_.symbols.find(name);
        return found == context_.symbols.end() ? nullptr : &found->second;
    }

    void take_statement() {
        const u32 begin = lexer_.peek().begin;
        if (lexer_.take_if("{")) {
            if (scopes_[scope_].depth == deepest_nesting) lexer_.refuse("braces are nested too deeply", begin);
            scopes_.push_back({scope_, scopes_[scope_].depth + 1});
            scope_ = static_cast<int>(scopes_.size()) - 1;
        } else if (lexer_.take_if("}")) {
            scope_ = scopes_[scope_].parent;
        } else if (lexer_.take_if(".loc")) {
            take_location(begin);
        } else if (lexer_.take_if(".reg")) {
            take_registers();
        } else if (lexer_.take_if(".pragma")) {
            lexer_.skip_through(";");
        } else if (at_declaration(lexer_)) {
            for (Variable& variable : take_variables(lexer_, begin)) add(std::move(variable));
        } else if (!lexer_.take_if(";")) {
            take_label_or_instruction();
        }
    }

    void add(Variable variable) {
        const bool is_local = variable.space == Space::Local || variable.space == Space::Param;
        std::vector<Variable>& home = is_local ? function_.variables : context_.module.variables;
        declare(variable.name, {is_local ? Kind::Local : Kind::Variable, static_cast<int>(home.size())});
        home.push_back(std::move(variable));
    }

    Location take_place() {
        const auto next = [&] { return static_cast<int>(lexer_.take_integer()); };
        return {next(), next(), next()};
    }

    /// LLVM numbers the lines of one piece of inline assembly on from its statement's, as if the source had them.
    bool continues_inline_assembly(u32 begin) {
        const u32 from = std::exchange(last_location_at_, begin);
        const std::string_view passed = context_.module.text_of({from == 0 ? begin : from, begin});
        const std::size_t mark = passed.rfind(" inline asm");
        if (mark == std::string_view::npos) return is_in_inline_assembly_;
        is_in_inline_assembly_ = passed.substr(0, mark).ends_with("begin");
        return false;
    }

    void take_location(u32 begin) {
        location_ = take_place();
        int line = location_.file == context_.main_file ? location_.line : 0;
        while (lexer_.take_if(",")) {
            if (lexer_.take_if("inlined_at")) {
                const Location site = take_place();
                if (line == 0) line = site.file == context_.main_file ? site.line : line_of_site_[key_of(site)];
            } else {
                lexer_.expect("function_name");
                lexer_.take();
                if (lexer_.take_if("+")) lexer_.take_integer();
            }
        }
        // Code inlined from a header with no call site named belongs to the line that led into it.
        if (!continues_inline_assembly(begin) && line != 0) line_ = line;
        line_of_site_[key_of(location_)] = line_;
        context_.module.debug_spans.push_back({begin, lexer_.end_of_taken()});
    }

    static std::tuple<int, int, int> key_of(Location place) { return {place.file, place.line, place.column}; }

    void take_registers() {
        const Type type = lexer_.at(Token::Kind::Directive) ? type_named(lexer_.peek().text.substr(1)) : Type::None;
        if (type == Type::None) lexer_.refuse_next("a scalar type");
        lexer_.take();
        const auto add_register = [&](const std::string& name) {
            if (std::ssize(function_.registers) == most_registers)
                lexer_.refuse("the function has over a million registers", lexer_.end_of_taken());
            declare(name, {Kind::Register, static_cast<int>(function_.registers.size())});
            function_.registers.push_back({name, type});
        };
        do {
            const std::string name(lexer_.take_word());
            if (lexer_.take_if("<")) {
                const s64 count = lexer_.take_integer();
                for (s64 i = 0; i < count; ++i) add_register(name + std::to_string(i));
                lexer_.expect(">");
            } else {
                add_register(name);
            }
        } while (lexer_.take_if(","));
        lexer_.expect(";");
    }

    void take_label(const std::string& name) {
        if (lexer_.take_if(".callprototype") || lexer_.take_if(".calltargets")) {
            lexer_.skip_through(";");
            declare(name, {Kind::Label, -1});
        } else if (lexer_.take_if(".branchtargets")) {
            declare(name, {Kind::List, static_cast<int>(branch_targets_.size())});
            branch_targets_.push_back(take_operands(";", 0));
        } else {
            declare(name, {Kind::Label, static_cast<int>(function_.body.size())});
            function_.labels.push_back({name, static_cast<int>(function_.body.size())});
        }
    }

    void take_label_or_instruction() {
        Instruction instruction{.location = location_, .line = line_, .span = {lexer_.peek().begin}};
        if (lexer_.take_if("@")) {
            instruction.guard = take_name();
            if (instruction.guard->kind != Kind::Register)
                lexer_.refuse("a guard must be a register", instruction.span.begin);
        }
        if (!lexer_.at(Token::Kind::Word)) lexer_.refuse_next("an instruction");
        instruction.spelling = lexer_.take().text;
        if (!instruction.guard && lexer_.take_if(":")) return take_label(instruction.spelling);
        while (lexer_.at(Token::Kind::Directive)) instruction.spelling += lexer_.take().text;
        spell(instruction);
        instruction.operands = take_operands(";", 0);
        instruction.span.end = lexer_.end_of_taken();
        if (context_.counts_ptx_lines) {
            const Span uncounted{std::exchange(context_.counted_offset, instruction.span.begin),
                                 instruction.span.begin};
            context_.counted_line += static_cast<int>(std::ranges::count(context_.module.text_of(uncounted), '\n'));
            instruction.line = context_.counted_line;
        }
        function_.body.push_back(std::move(instruction));
        scope_of_instruction_.push_back(scope_);
    }

    std::vector<Operand> take_operands(std::string_view closer, int depth) {
        if (depth > 3) lexer_.refuse("operands are nested too deeply", lexer_.peek().begin);
        std::vector<Operand> operands;
        if (lexer_.take_if(closer)) return operands;
        do operands.push_back(take_operand(depth));
        while (lexer_.take_if(","));
        lexer_.expect(closer);
        return operands;
    }

    Operand take_operand(int depth) {
        const u32 begin = lexer_.peek().begin;
        Operand operand;
        if (lexer_.take_if("{")) {
            operand = {.kind = Kind::Vector, .parts = take_operands("}", depth + 1)};
        } else if (lexer_.take_if("(")) {
            operand = {.kind = Kind::List, .parts = take_operands(")", depth + 1)};
        } else if (lexer_.take_if("[")) {
            operand = take_address(depth);
        } else if (lexer_.at(Token::Kind::Number) || lexer_.at("-")) {
            operand = lexer_.take_number();
        } else {
            operand = take_name();
            if (operand.kind == Kind::Variable || operand.kind == Kind::Local) operand.value = take_offset();
        }
        operand.span = {begin, lexer_.end_of_taken()};
        if (lexer_.take_if("|"))
            operand = {.kind = Kind::Pair, .parts = {operand, take_name()}, .span = {begin, lexer_.end_of_taken()}};
        return operand;
    }

    s64 take_offset() {
        u64 offset = 0;
        while (lexer_.take_if("+") || lexer_.at("-")) offset += static_cast<u64>(lexer_.take_integer());
        return static_cast<s64>(offset);
    }

    Operand take_address(int depth) {
        const u32 begin = lexer_.peek().begin;
        Operand address{.kind = Kind::Address};
        address.parts.push_back(lexer_.at(Token::Kind::Number) ? lexer_.take_number() : take_name());
        address.parts.front().span = {begin, lexer_.end_of_taken()};
        address.value = take_offset();
        if (!lexer_.take_if(",")) {
            lexer_.expect("]");
            return address;
        }
        for (Operand& part : take_operands("]", depth + 1)) address.parts.push_back(std::move(part));
        return address;
    }

    /// A name that is not known yet can only be a label.
    Operand take_name() {
        Operand operand{.kind = Kind::Label, .span = {lexer_.peek().begin}};
        operand.negated = lexer_.take_if("!");
        operand.name = lexer_.take_word();
        operand.span.end = lexer_.end_of_taken();
        const Symbol* const symbol = find(operand.name);
        if (symbol != nullptr && symbol->kind != Kind::List) {
            operand.kind = symbol->kind;
            operand.index = symbol->index;
        } else if (operand.name == "_") {
            operand.kind = Kind::Sink;
        } else if (operand.name.starts_with('%') || operand.name == "WARP_SZ") {
            operand.kind = Kind::Special;
        }
        return operand;
    }

    void resolve_label(Operand& operand) const {
        if (operand.kind == Kind::Label) {
            const Symbol* const symbol = find(operand.name);
            if (symbol == nullptr || (symbol->kind != Kind::Label && symbol->kind != Kind::List))
                lexer_.refuse("'" + operand.name + "' is not declared", operand.span.begin);
            operand.kind = symbol->kind;
            operand.index = symbol->index;
            if (symbol->kind == Kind::List) operand.parts = branch_targets_[symbol->index];
        }
        for (Operand& part : operand.parts) {
            if (const Symbol* const symbol = find(part.name); symbol != nullptr && symbol->kind == Kind::List)
                lexer_.refuse("'" + part.name + "' is not a label", part.span.begin);
            resolve_label(part);
        }
    }

    ModuleContext& context_;
    Lexer& lexer_;
    Function& function_;
    std::vector<Scope> scopes_;
    int scope_ = 0;
    std::vector<int> scope_of_instruction_;
    std::vector<std::vector<Operand>> branch_targets_;
    Location location_;
    u32 last_location_at_ = 0;
    bool is_in_inline_assembly_ = false;
    int line_ = 0;
    std::map<std::tuple<int, int, int>, int> line_of_site_;
};

} // namespace

void take_body(ModuleContext& context, Function& function) {
    BodyParser(context, function).parse();
}

} // namespace threadmap::ptx
