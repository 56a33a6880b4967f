#include "base/diagnostic.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

/// Keeps tabs and skips UTF-8 continuation bytes, so that the caret lines up on a terminal.
std::string indent_under(std::string_view text) {
    std::string indent;
    for (const char c : text)
        if ((static_cast<u8>(c) & 0xC0U) != 0x80U) indent += c == '\t' ? '\t' : ' ';
    return indent;
}

} // namespace

std::string to_string(const Diagnostic& diagnostic) {
    std::string text = diagnostic.file;
    if (diagnostic.line > 0) text += fmt::format("{}{}", text.empty() ? "line " : ":", diagnostic.line);
    if (diagnostic.line > 0 && diagnostic.column > 0) text += fmt::format(":{}", diagnostic.column);
    if (!text.empty()) text += ": ";
    text += fmt::format("{}: {}", diagnostic.is_warning ? "warning" : "error", diagnostic.message);
    if (!diagnostic.excerpt.empty()) {
        text += fmt::format("\n{:>5} | {}", diagnostic.line, diagnostic.excerpt);
        if (diagnostic.column > 0)
            text += fmt::format("\n      | {}^", indent_under(diagnostic.excerpt.substr(0, diagnostic.column - 1)));
    }
    if (!diagnostic.hint.empty()) text += "\n  " + diagnostic.hint;
    return text;
}

Refusal::Refusal(std::string message, std::string hint)
    : Refusal(Diagnostic{.message = std::move(message), .hint = std::move(hint)}) {}

Refusal::Refusal(Diagnostic diagnostic) : Refusal(std::vector{std::move(diagnostic)}) {}

Refusal::Refusal(std::vector<Diagnostic> diagnostics)
    : std::runtime_error(to_string(diagnostics.front())), diagnostics_(std::move(diagnostics)) {}

} // namespace threadmap
