#include "code/source/fragment.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace threadmap {

std::string without_magic(std::string text) {
    bool at_top = true;
    for (const std::string_view line : split(text, '\n')) {
        const std::string_view words = trim(line);
        if (words.starts_with("```") || (at_top && (words.starts_with('%') || words.starts_with('!'))))
            blank(text, line.data() - text.data(), line.size());
        else if (!words.empty() && !words.starts_with("//") && !words.starts_with("#@"))
            at_top = false;
    }
    return text;
}

bool is_fragment(const Outline& outline, const Names& kernel_marks) {
    const auto is_a_function = [&](const Declaration& declaration) {
        return outline.is_marked(declaration, kernel_marks) ||
               (outline.is_marked(declaration, {"void", "__device__", "main"}) &&
                !outline[declaration.begin].starts_with("cuda"));
    };
    const auto is_an_index = [](const Token& token) { return token.text == "threadIdx" || token.text == "blockIdx"; };
    return std::ranges::none_of(outline.declarations, is_a_function) &&
           std::ranges::any_of(outline.tokens, is_an_index);
}

std::string as_kernel_body(const std::string& text) {
    const std::string closed = without_magic(text) + "\n;";
    Outline at(closed);
    at.wrap_in_a_function();
    std::string body = closed;
    // A formula may end a sentence, and the body of a helper returns its index.
    if (const Token& last = at.tokens[at.tokens.size() - 3]; last.text == "?" || last.text == ".")
        blank(body, last.offset, 1);
    const std::vector<std::size_t> statements = at.statements(at.declarations.front());
    if (!statements.empty() && at[statements.back()] == "return" && !at.is_lone_body(statements.back()))
        blank(body, at.tokens[statements.back()].offset, at[statements.back()].size());
    for (const std::size_t first : statements) {
        const std::size_t last = std::min(at.end_of_statement(first), at.tokens.size() - 1) - 1;
        bool is_the_hosts = at[first].starts_with("cuda") && at[first + 1] == "(";
        for (std::size_t i = first; i < last; ++i)
            is_the_hosts |= at[i] == "<<<" || (at[first] == "dim3" && i == first);
        for (std::size_t i = first; i < last && at[first] == "dim3"; ++i)
            is_the_hosts &= at[i] != "threadIdx" && at[i] != "blockIdx";
        if (is_the_hosts && at[last] == ";")
            blank(body, at.tokens[first].offset, at.tokens[last].offset - at.tokens[first].offset);
    }
    return body;
}

} // namespace threadmap
