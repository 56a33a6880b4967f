#include "code/source/tokens.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace threadmap {
namespace {

using Kind = Token::Kind;
constexpr std::size_t npos = std::string_view::npos;

// Each function below gives the length of what starts `text`, or 0 if that is something else.

std::size_t blank_length(std::string_view text) {
    if (text.starts_with("\\\n")) return 2;
    if (text.starts_with("\\\r\n")) return 3;
    return std::string_view(" \t\r\n\f\v").contains(text[0]) ? 1 : 0;
}

std::size_t comment_length(std::string_view text) {
    if (text.starts_with("/*")) {
        const std::size_t end = text.find("*/", 2);
        return end == npos ? text.size() : end + 2;
    }
    if (!text.starts_with("//")) return 0;
    std::size_t i = 2;
    while (i < text.size() && text[i] != '\n') i += std::max<std::size_t>(1, blank_length(text.substr(i)));
    return i;
}

/// An unclosed quote is no literal: it is usually an apostrophe in prose.
std::size_t quoted_length(std::string_view text) {
    if (text[0] != '"' && text[0] != '\'') return 0;
    for (std::size_t i = 1; i < text.size() && text[i] != '\n'; i += text[i] == '\\' ? 2 : 1)
        if (text[i] == text[0]) return i + 1;
    return 0;
}

/// From the quote of R"delimiter( on.
std::size_t raw_string_length(std::string_view text) {
    const std::size_t open = text.substr(0, 18).find('(');
    if (open == npos) return 0;
    const std::string close = ")" + std::string(text.substr(1, open - 1)) + "\"";
    const std::size_t end = text.find(close, open);
    return end == npos ? text.size() : end + close.size();
}

std::size_t number_length(std::string_view text) {
    if (!is_digit(text[0]) && !(text[0] == '.' && text.size() > 1 && is_digit(text[1]))) return 0;
    std::size_t i = 1;
    for (; i < text.size(); ++i) {
        const bool is_sign = (text[i] == '+' || text[i] == '-') && std::string_view("eEpP").contains(text[i - 1]);
        const bool is_separator = text[i] == '\'' && i + 1 < text.size() && is_name_character(text[i + 1]);
        if (!is_name_character(text[i]) && text[i] != '.' && !is_sign && !is_separator) break;
    }
    return i;
}

std::size_t directive_length(std::string_view text) {
    std::size_t i = 1;
    while (i < text.size() && text[i] != '\n') {
        const std::string_view rest = text.substr(i);
        i += std::max({std::size_t{1}, blank_length(rest), comment_length(rest), quoted_length(rest)});
    }
    return i;
}

std::size_t punctuation_length(std::string_view text) {
    static constexpr auto long_operators =
        std::to_array<std::string_view>({"<<<", ">>>", "<<=", ">>=", "...", "->*", "::", "->", "++",
                                         "--",  "<<",  ">>",  "<=",  ">=",  "==",  "!=", "&&", "||",
                                         "+=",  "-=",  "*=",  "/=",  "%=",  "&=",  "|=", "^=", "##"});
    if (!std::string_view("()[]{}<>+-*/%&|^~!=?:;,.#").contains(text[0])) return 0;
    for (const std::string_view spelling : long_operators)
        if (text.starts_with(spelling)) return spelling.size();
    return 1;
}

std::pair<Kind, std::size_t> word_or_prefixed_literal(std::string_view text) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_name_character) - text.begin());
    const std::string_view word = text.substr(0, length);
    const std::string_view rest = text.substr(length);
    const bool is_raw = word.ends_with('R') && rest.starts_with('"');
    const std::string_view encoding = word.substr(0, length - (is_raw ? 1 : 0));
    if (!rest.empty() &&
        (encoding.empty() || encoding == "L" || encoding == "u" || encoding == "U" || encoding == "u8"))
        if (const std::size_t literal = is_raw ? raw_string_length(rest) : quoted_length(rest))
            return {rest[0] == '"' ? Kind::String : Kind::Character, length + literal};
    return {Kind::Identifier, length};
}

std::pair<Kind, std::size_t> next_token(std::string_view text, bool starts_line) {
    if (starts_line && text[0] == '#') return {Kind::Directive, directive_length(text)};
    if (const std::size_t length = comment_length(text)) return {Kind::Comment, length};
    if (const std::size_t length = number_length(text)) return {Kind::Numeral, length};
    if (const std::size_t length = quoted_length(text))
        return {text[0] == '"' ? Kind::String : Kind::Character, length};
    if (is_name_character(text[0])) return word_or_prefixed_literal(text);
    if (const std::size_t length = punctuation_length(text)) return {Kind::Punctuation, length};
    std::size_t length = 1; // one whole UTF-8 character
    while (length < std::min<std::size_t>(text.size(), 4) && (static_cast<u8>(text[length]) & 0xC0U) == 0x80U) ++length;
    return {Kind::Stray, length};
}

} // namespace

std::vector<Token> tokenize(std::string_view text) {
    std::vector<Token> tokens;
    int line = 1;
    bool starts_line = true;
    for (std::size_t offset = 0; offset < text.size();) {
        const std::string_view rest = text.substr(offset);
        std::size_t length = blank_length(rest);
        if (length == 0) {
            const auto [kind, token_length] = next_token(rest, starts_line);
            length = token_length;
            tokens.push_back({kind, rest.substr(0, length), offset, line});
            starts_line = starts_line && kind == Kind::Comment;
        }
        starts_line = starts_line || rest[0] == '\n';
        line += static_cast<int>(std::ranges::count(rest.substr(0, length), '\n'));
        offset += length;
    }
    return tokens;
}

std::vector<Token> code_tokens(std::string_view text) {
    std::vector<Token> tokens = tokenize(text);
    std::erase_if(tokens, [](const Token& token) { return token.kind == Kind::Comment; });
    return tokens;
}

std::string on_one_line(std::string_view text) {
    std::string line;
    std::size_t end = 0;
    for (const Token& token : code_tokens(text)) {
        line.append(line.empty() || token.offset == end ? "" : " ").append(token.text);
        end = token.end();
    }
    return line;
}

std::size_t closing_bracket(const std::vector<Token>& tokens, std::size_t open) {
    if (open >= tokens.size()) return tokens.size();
    const std::string_view opener = tokens[open].text;
    const std::string_view closer = opener == "(" ? ")" : (opener == "[" ? "]" : "}");
    std::size_t depth = 1;
    for (std::size_t i = open + 1; i < tokens.size(); ++i) {
        if (tokens[i].text == opener) ++depth;
        if (tokens[i].text == closer && --depth == 0) return i;
    }
    return tokens.size();
}

} // namespace threadmap
