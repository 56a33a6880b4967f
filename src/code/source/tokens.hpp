// A forgiving C++ tokeniser: any bytes give tokens, so it serves half-typed code too.
#pragma once

#include "base/numbers.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace threadmap {

struct Token {
    enum class Kind : u8 { Identifier, Numeral, String, Character, Punctuation, Comment, Directive, Stray };
    Kind kind = Kind::Stray;
    /// A view of the tokenised text. A Directive is a whole preprocessor line with its continuations.
    /// Operators are whole ("+=", "<<<", "::").
    std::string_view text;
    std::size_t offset = 0;
    int line = 0;

    std::size_t end() const { return offset + text.size(); }
};

/// All but white space.
std::vector<Token> tokenize(std::string_view text);
/// The same, without comments.
std::vector<Token> code_tokens(std::string_view text);
/// With single spaces, and without comments.
std::string on_one_line(std::string_view text);
/// The index of the bracket that closes the (, [ or { at `open`; tokens.size() if there is none.
std::size_t closing_bracket(const std::vector<Token>& tokens, std::size_t open);

} // namespace threadmap
