#include "code/clang/places.hpp"

#include <clang/Lex/Lexer.h>

#include <ranges>

namespace threadmap {

using clang::SourceLocation;
using clang::SourceRange;

Span Places::in_main(SourceLocation first, SourceLocation last) const {
    const auto [file, begin] = sources_.getDecomposedSpellingLoc(first);
    const auto [last_file, last_begin] = sources_.getDecomposedSpellingLoc(last);
    if (file != main_ || last_file != main_ || last_begin < begin) return {};
    return {begin, last_begin + clang::Lexer::MeasureTokenLength(sources_.getSpellingLoc(last), sources_, language_)};
}

std::vector<SourceLocation> Places::ways_out(SourceLocation token, bool is_last) const {
    std::vector<SourceLocation> ways{token};
    while (token.isMacroID()) {
        const auto length =
            static_cast<int>(clang::Lexer::MeasureTokenLength(sources_.getSpellingLoc(token), sources_, language_));
        SourceLocation outer;
        if (is_last ? !sources_.isAtEndOfImmediateMacroExpansion(token.getLocWithOffset(length), &outer)
                    : !sources_.isAtStartOfImmediateMacroExpansion(token, &outer))
            break;
        ways.push_back(token = outer);
    }
    return ways;
}

SourceRange Places::outermost(SourceRange tokens) const {
    if (tokens.isInvalid()) return {};
    const SourceLocation first = tokens.getBegin(), last = tokens.getEnd();
    const auto parameter_of = [&](SourceLocation token) {
        return sources_.isMacroArgExpansion(token) ? sources_.getImmediateExpansionRange(token).getBegin()
                                                   : SourceLocation();
    };
    if (parameter_of(first).isValid() && parameter_of(first) == parameter_of(last))
        return outermost({sources_.getImmediateSpellingLoc(first), sources_.getImmediateSpellingLoc(last)});
    const std::vector<SourceLocation> starts = ways_out(first, false), ends = ways_out(last, true);
    for (const SourceLocation start : std::views::reverse(starts))
        for (const SourceLocation end : std::views::reverse(ends)) {
            const bool is_an_argument = parameter_of(start).isValid() && parameter_of(start) == parameter_of(end);
            if (is_an_argument) return outermost({start, end});
            if (sources_.getFileID(start) == sources_.getFileID(end)) return {start, end};
        }
    return {};
}

Span Places::span_of(SourceRange tokens) const {
    const SourceRange written = outermost(tokens);
    return written.isValid() ? in_main(written.getBegin(), written.getEnd()) : Span{};
}

Span Places::token_at(SourceLocation token) const {
    return token.isValid() ? in_main(token, token) : Span{};
}

Span Places::with_semicolon(Span statement) const {
    if (statement.empty()) return statement;
    const llvm::StringRef text = sources_.getBufferData(main_);
    clang::Lexer lexer(sources_.getLocForStartOfFile(main_), language_, text.begin(), text.begin() + statement.end,
                       text.end());
    clang::Token next{};
    lexer.LexFromRawLexer(next);
    if (text[statement.end - 1] == ';' || !next.is(clang::tok::semi)) return statement;
    return {statement.begin, sources_.getFileOffset(next.getEndLoc())};
}

std::string Places::macro_behind(SourceRange tokens) const {
    const SourceRange written = outermost(tokens);
    if (written.isInvalid()) return {};
    // Its own first token, or that of a macro's expansion within it, is spelt elsewhere.
    const auto is_expanded = [&](SourceLocation own, SourceLocation outer) {
        return sources_.getSpellingLoc(own) != sources_.getSpellingLoc(outer);
    };
    if (!is_expanded(tokens.getBegin(), written.getBegin()) || !is_expanded(tokens.getEnd(), written.getEnd()))
        return {};
    const bool is_one_macro = written.getBegin() == written.getEnd();
    return is_one_macro ? spelling_of(written.getBegin()) : "";
}

std::pair<int, int> Places::lines_of(SourceRange tokens) const {
    const auto line_of = [&](SourceLocation place) {
        const auto [file, offset] = sources_.getDecomposedLoc(place);
        return file == main_ ? static_cast<int>(sources_.getLineNumber(file, offset)) : 0;
    };
    if (tokens.isInvalid()) return {};
    const clang::CharSourceRange used = sources_.getExpansionRange(tokens);
    return {line_of(used.getBegin()), line_of(used.getEnd())};
}

std::string Places::spelling_of(SourceLocation token) const {
    llvm::SmallString<32> buffer;
    return clang::Lexer::getSpelling(sources_.getSpellingLoc(token), buffer, sources_, language_).str();
}

bool Places::is_the_users(SourceLocation place) const {
    return place.isValid() && !sources_.isInSystemHeader(sources_.getExpansionLoc(place));
}

} // namespace threadmap
