// A parsed PTX module. It keeps the text, so that the instrumenter can rewrite instructions in place.
#pragma once

#include "base/numbers.hpp"
#include "code/ptx/opcode.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace threadmap::ptx {

// clang-format off
enum class Type : u8 {
    None, Pred, B8, B16, B32, B64, B128, U8, U16, U32, U64, S8, S16, S32, S64,
    F16, F16x2, BF16, BF16x2, F32, F64, Other,
};
// clang-format on
u32 size_of(Type type);
/// Without the dot: "u32".
std::string_view name_of(Type type);
/// None if `name` is no type.
Type type_named(std::string_view name);

enum class Space : u8 { Generic, Global, Shared, Const, Local, Param };

/// Bytes of Module::text.
struct Span {
    u32 begin = 0;
    u32 end = 0;
};

struct Location {
    int file = 0; ///< Module::files
    int line = 0; ///< 0 if unknown
    int column = 0;
};

struct Operand {
    enum class Kind : u8 {
        Register, ///< Function::registers[index]
        Special,  ///< `name` is "%tid.x" or "WARP_SZ"
        Integer,  ///< `value`
        Float32,  ///< `value` holds the bits
        Float64,  ///< `value` holds the bits; decimal literals too
        Variable, ///< the address of Module::variables[index], plus `value`
        Local,    ///< the address of Function::variables[index], plus `value`
        Function, ///< Module::functions[index]
        Label,    ///< Function::body[index], which may be one past the end; -1 for a call prototype
        Address,  ///< [parts[0] + value]; a texture or surface is [parts[0], parts[1]]
        Vector,   ///< {parts...}
        List,     ///< (parts...) of a call, or the targets of brx.idx
        Pair,     ///< parts[0]|parts[1]
        Sink,     ///< _
    };
    Kind kind = Kind::Sink;
    bool negated = false; ///< !%p1
    int index = 0;
    s64 value = 0;
    std::string name;
    std::vector<Operand> parts;
    Span span;
};

struct Instruction {
    Opcode opcode = Opcode::Unknown;
    std::string spelling;               ///< "ld.global.nc.v4.f32"
    std::vector<std::string> modifiers; ///< in order, without dots: all but the opcode, types, spaces and .vN
    std::vector<Type> types;            ///< in order
    Space space = Space::Generic;       ///< the first one named
    u32 vector_width = 1;
    std::optional<Operand> guard; ///< @%p1
    std::vector<Operand> operands;
    Location location; ///< the innermost .loc
    /// The innermost line of the user's main file that this came from, through inlining. 0 in the functions
    /// of built-ins and headers, whose work belongs to the nearest calling frame that has a line.
    int line = 0;
    Span span; ///< from the guard to the semicolon, inclusive

    bool has(std::string_view modifier) const;
    Type type() const { return types.empty() ? Type::None : types.front(); }
};

/// Eight bytes of an initialiser that hold an address.
struct Relocation {
    u64 offset = 0;
    std::string symbol; ///< a variable or a function
    s64 addend = 0;
    bool generic = false; ///< generic(symbol)
};

struct Variable {
    std::string name;
    Space space = Space::Global;
    Type type = Type::B8;
    u64 size = 0; ///< bytes; 0 for `extern __shared__`
    u32 alignment = 1;
    bool is_extern = false;
    bool is_managed = false;
    std::vector<u8> initial; ///< may be shorter than `size`; the rest is zero
    std::vector<Relocation> relocations;
    Span span;
};

struct Register {
    std::string name; ///< "%r1"; the same name in two { } scopes is two registers
    Type type = Type::B32;
};

struct Label {
    std::string name;
    int instruction = 0;
};

struct Function {
    std::string name;
    bool is_kernel = false;
    bool is_defined = false;
    /// Parameters, results, call arguments (all Space::Param) and local memory.
    std::vector<Variable> variables;
    std::vector<int> parameters; ///< into `variables`
    std::vector<int> results;    ///< into `variables`
    std::vector<Register> registers;
    std::vector<Instruction> body;
    std::vector<Label> labels;
    u64 max_threads = 0;               ///< the volume of .maxntid; 0 if it has none
    std::vector<u64> required_threads; ///< .reqntid
    Span span;                         ///< the whole definition
    Span body_span;                    ///< from { to }, inclusive
};

struct Module {
    std::string text;
    int version = 0; ///< 9.0 is 90
    int target = 0;  ///< sm_75 is 75
    /// Global, constant and shared variables, those declared inside a function too.
    std::vector<Variable> variables;
    std::vector<Function> functions;
    std::vector<std::string> files; ///< by .file number
    /// .loc, .file and .section, and the ", debug" of .target: what to blank before loading.
    std::vector<Span> debug_spans;

    std::string_view text_of(Span span) const {
        return std::string_view(text).substr(span.begin, span.end - span.begin);
    }
    /// -1 if there is none.
    int find_function(std::string_view name) const;
    int find_variable(std::string_view name) const;
};

/// Instruction::line counts lines of the .file that is called `main_file`. If `main_file` is empty, it
/// counts lines of the PTX itself. An unknown opcode is not refused here, but by the engine that meets it.
Module parse(std::string text, std::string_view main_file);

/// Whether the instruction, which is at `index` in its function, may close a loop.
inline bool jumps_back(const Instruction& instruction, int index) {
    return instruction.opcode == Opcode::Brx ||
           (instruction.opcode == Opcode::Bra && instruction.operands[0].index <= index);
}

/// What a kernel can reach through calls, function pointers and initialisers. Ascending indices.
struct Reach {
    std::vector<int> functions;
    std::vector<int> variables;
};
Reach reach_of(const Module& module, int function);

} // namespace threadmap::ptx
