// A node of the source with its links: to what holds it, to what it stands for, and to where it is used.
#pragma once

#include "code/clang/parsed.hpp"
#include "code/source/outline.hpp"

#include <functional>
#include <optional>
#include <span>

namespace threadmap {

/// Bits 0 to 2 stand for threadIdx.x, y and z, and bits 3 to 5 for blockIdx's.
using Terms = unsigned;
constexpr Terms thread_term(int axis) {
    return 1U << static_cast<unsigned>(axis);
}
constexpr Terms block_term(int axis) {
    return thread_term(axis + 3);
}
constexpr Terms block_terms = block_term(0) | block_term(1) | block_term(2);
/// As thread terms, whichever of the two it uses.
constexpr Terms axes_in(Terms terms) {
    return (terms | terms >> 3U) & 7U;
}

struct Node;
using Nodes = std::vector<const Node*>;
using NodeTest = std::function<bool(const Node&)>;

struct Node : ParsedNode {
    const Node* parent = nullptr;
    Nodes children;
    const Node* declaration = nullptr; ///< of a Name or a Member; of a Call or Chevrons, the function
    Nodes uses;                        ///< of a declaration: the Names and Members that stand for it
    /// The coordinates that it is computed from, through variables and calls. A function's are those of its result.
    Terms terms = 0;
    bool is_data = false; ///< it is read from memory, is no whole number, or has an effect

    /// A child, or a node of kind Nothing.
    const Node& operator[](std::size_t child) const;
    bool operator==(const Node& other) const { return this == &other; }
    explicit operator bool() const { return kind != Kind::Nothing; }

    bool is(Kind wanted) const { return kind == wanted; }
    bool is(Kind wanted, std::string_view with_name) const { return kind == wanted && name == with_name; }
    bool is_any(Kind wanted, const Names& names) const { return kind == wanted && names.contains(name); }
    bool is_statement() const { return kind >= Kind::Block && kind <= Kind::OtherStatement; }
    bool is_expression() const { return kind >= Kind::Name; }
    bool is_loop() const { return kind == Kind::For || kind == Kind::While || kind == Kind::Do; }
    /// Or of a type that is not known.
    bool is_integer() const { return indirections == 0 && sort != Sort::Real && sort != Sort::Other; }
    /// A whole number that comes from the thread's coordinates, and from no array.
    bool is_index() const { return terms != 0 && !is_data && is_integer(); }
    bool equals(s64 number) const { return has_a_value && value == number; }
    bool spans_line(int wanted) const { return line <= wanted && wanted <= last_line; }
    bool spans_any(const std::set<int>& lines) const {
        return line != 0 && lines.lower_bound(line) != lines.upper_bound(last_line);
    }
    /// "threadIdx" for threadIdx.x, and likewise for the three others; otherwise empty.
    std::string_view built_in() const;
    /// Of a built-in variable; of anything else, the first of its terms'. -1 if it has none.
    int axis() const;

    /// Itself and all inside it.
    std::span<const Node> all() const { return {this, std::size_t{descendants} + 1}; }
    bool holds(const Node& other) const { return this <= &other && &other <= this + descendants; }
    Nodes find(const NodeTest& test) const;
    bool has(const NodeTest& test) const;
    /// Of a Call or a Construct.
    std::span<const Node* const> arguments() const;
    /// Of a function, without its template's.
    Nodes parameters() const;
    /// Of a function, an `if` or a loop.
    const Node& body() const;
    /// Of an `if` or a loop.
    const Node& test() const { return (*this)[kind == Kind::For ? 1 : 0]; }

    /// Without the parentheses and casts around it.
    const Node& plain() const;
    /// With them.
    const Node& enclosed() const;
    /// What takes its value.
    const Node& user() const;
    /// The name at the bottom of `a[i].x`, `*(a + i)` or `&a[i]`; Nothing if there is none.
    const Node& root() const;
    /// The nearest around it that passes; Nothing if none does.
    const Node& around(const NodeTest& test) const;
    const Node& function() const;
    /// The innermost that it is a part of. What a head declares belongs to its `if` or loop.
    const Node& statement() const;
    /// The statement that many places on in the same block.
    const Node& beside(int distance) const;
    /// Whether it is the unbraced body of an if, an else or a loop.
    bool is_lone_body() const;
    /// The `if` with no else that holds nothing but this statement; Nothing if there is none.
    const Node& lone_test() const;
};

NodeTest of_kind(Node::Kind kind);
/// A Name.
NodeTest named(std::string name);
NodeTest calling(Names functions);
/// threadIdx.x, or any of the eleven like it.
bool is_built_in(const Node& node);

/// The operands of `a + b - c`, for "+" and "-". Just the node if it has no such operator. Parentheses are not entered.
Nodes operands_of(const Node& node, const Names& operators);

} // namespace threadmap
