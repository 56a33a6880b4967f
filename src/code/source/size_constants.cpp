#include "code/source/size_constants.hpp"

#include "base/diagnostic.hpp"
#include "base/expression.hpp"
#include "base/text.hpp"
#include "code/source/outline.hpp"

#include <algorithm>

namespace threadmap {
namespace {

struct Definition {
    std::string_view name;
    std::span<const Token> value;

    TextEdit place() const { return {value.front().offset, value.back().end() - value.front().offset}; }
};

/// The macros, and the integer variables outside device code that have an initialiser.
std::vector<Definition> definitions_in(const Outline& at) {
    std::vector<Definition> found;
    for (const Macro& macro : at.macros)
        if (!macro.body.empty()) found.push_back({macro.name, macro.body});
    bool declares_integers = false;
    for (std::size_t i = 0; i < at.tokens.size(); ++i) {
        if (integer_words.contains(at[i])) declares_integers = at[i - 1] != "(";
        if (at[i] == ";" || at[i] == ")" || at[i] == "{") declares_integers = false;
        if (!declares_integers || !at.is_identifier(i) || at[i + 1] != "=") continue;
        const Declaration* const owner = at.declaration_at(at.tokens[i].offset);
        std::size_t end = i + 2;
        for (; end < at.tokens.size() && at[end] != "," && at[end] != ";" && at[end] != ")"; ++end)
            if (at[end] == "(" || at[end] == "{") end = std::min(closing_bracket(at.tokens, end), at.tokens.size() - 1);
        if (owner != nullptr && !at.is_marked(*owner, {"__global__", "__device__"}) && end > i + 2 && at[i - 1] != "*")
            found.push_back({at[i], std::span(at.tokens).subspan(i + 2, end - i - 2)});
        i = end - 1;
    }
    return found;
}

/// If the tokens are an integer expression of literals alone.
std::optional<s64> constant_value(const Source& source, const Definition& definition) {
    try {
        const std::string text = source.text.substr(definition.place().offset, definition.place().length);
        // Any other apostrophe separates digits.
        const bool has_a_character = std::ranges::contains(definition.value, Token::Kind::Character, &Token::kind);
        const Number number = Expression(has_a_character ? text : replace_all(text, "'", "")).evaluate();
        const s64* const whole = std::get_if<s64>(&number);
        return whole == nullptr ? std::nullopt : std::optional(*whole);
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

} // namespace

bool names_a_block_size(std::string_view name) {
    const std::string lower = lower_case(name);
    return lower.contains("block") || lower.contains("thread") || lower.contains("tile") || lower == "tpb";
}

std::vector<SizeConstant> size_constants(const Source& source) {
    const Outline at(source.text);
    std::vector<SizeConstant> found;
    for (const Definition& definition : definitions_in(at)) {
        if (std::ranges::contains(found, definition.name, &SizeConstant::name)) continue;
        if (const std::optional<s64> value = constant_value(source, definition); value > 1)
            found.push_back({std::string(definition.name), *value, definition.value.front().line, definition.place()});
    }
    return found;
}

std::vector<TextEdit> initialisers_of(const Source& source, std::string_view name) {
    const Outline at(source.text);
    std::vector<TextEdit> places;
    for (const Definition& definition : definitions_in(at))
        if (definition.name == name) places.push_back(definition.place());
    return places;
}

} // namespace threadmap
