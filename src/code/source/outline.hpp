// A file's declarations, found by matching brackets: enough to tell device code from host code.
#pragma once

#include "code/source/tokens.hpp"

#include <set>
#include <string>

namespace threadmap {

using Names = std::set<std::string, std::less<>>;

/// What the name of an integer type is made of.
inline const Names integer_words{"int",     "unsigned", "long",    "short",    "size_t", "uint",
                                 "int32_t", "uint32_t", "int64_t", "uint64_t", "auto"};

struct Declaration {
    enum class Kind : u8 { Function, Variable, Type, Other };
    Kind kind = Kind::Other;
    Names names;           ///< that it declares
    std::string scope;     ///< "ops::"
    std::size_t begin = 0; ///< tokens
    std::size_t end = 0;
    std::size_t parameters = 0; ///< a function's opening parenthesis
    std::size_t body = 0;       ///< a function's opening brace; 0 if it has none
    bool is_template = false;
    bool is_member = false; ///< it follows its class's own Declaration
    bool is_constant = false;
};

struct Macro {
    std::string name;
    std::vector<Token> body; ///< with its parameters; offsets and lines are the file's
};

struct Include {
    std::string name;
    bool is_quoted = false;
};

/// Holds views of the text.
struct Outline {
    explicit Outline(std::string_view text);

    std::vector<Token> tokens; ///< without comments and directives
    std::vector<Declaration> declarations;
    std::vector<Macro> macros;
    std::vector<Include> includes;

    /// For loose statements: makes them the body of one function, between braces that are not in the text.
    void wrap_in_a_function();
    /// The tokens [first, end) on one line, without comments.
    std::string text_of(std::size_t first, std::size_t end) const;
    /// The pieces of [first, end) between its outermost commas, each as [first, end).
    std::vector<std::pair<std::size_t, std::size_t>> split_at_commas(std::size_t first, std::size_t end) const;

    /// The first definition of a function that is no member; null if there is none.
    const Declaration* function_named(std::string_view name) const;
    /// The innermost declaration that holds this byte; null if there is none.
    const Declaration* declaration_at(std::size_t offset) const;
    /// Whether one of `words` stands before the declaration's body or initialiser.
    bool is_marked(const Declaration& declaration, const Names& words) const;
    /// Whether a kernel or a device function holds a launch.
    bool launches_from_the_device() const;
    /// The token's text, or nothing beyond the ends.
    std::string_view operator[](std::size_t index) const { return index < tokens.size() ? tokens[index].text : ""; }
    bool is_identifier(std::size_t index) const {
        return index < tokens.size() && tokens[index].kind == Token::Kind::Identifier;
    }

    /// One past the last token of the statement that starts at `first`.
    std::size_t end_of_statement(std::size_t first) const;
    /// The first token of every statement in a function, nested ones too, ascending.
    std::vector<std::size_t> statements(const Declaration& function) const;
    /// Whether the statement at `first` is the unbraced body of an if, an else or a loop.
    bool is_lone_body(std::size_t first) const;
    /// The token after the > that closes the < at `open`; tokens.size() if there is none.
    std::size_t after_angles(std::size_t open) const;
};

} // namespace threadmap
