// From Clang's locations, which lead through macros, to bytes and lines of the main file.
#pragma once

#include "code/clang/parsed.hpp"

#include <clang/Basic/LangOptions.h>
#include <clang/Basic/SourceManager.h>

namespace threadmap {

class Places {
public:
    Places(const clang::SourceManager& sources, const clang::LangOptions& language, clang::FileID main)
        : sources_(sources), language_(language), main_(main) {}

    /// The outermost text that stands for just these tokens: in the file, in a macro's argument, or in its definition.
    Span span_of(clang::SourceRange tokens) const;
    /// Where the one token is spelt.
    Span token_at(clang::SourceLocation token) const;
    Span with_semicolon(Span statement) const;
    /// The macro that gives these tokens and no others; empty if there is none.
    std::string macro_behind(clang::SourceRange tokens) const;
    std::pair<int, int> lines_of(clang::SourceRange tokens) const;
    std::string spelling_of(clang::SourceLocation token) const;
    bool is_the_users(clang::SourceLocation place) const;

private:
    Span in_main(clang::SourceLocation first, clang::SourceLocation last) const;
    /// The token, and each macro or parameter whose expansion it starts (or ends), outwards.
    std::vector<clang::SourceLocation> ways_out(clang::SourceLocation token, bool is_last) const;
    /// Both in one text or one expansion; invalid if there is none.
    clang::SourceRange outermost(clang::SourceRange tokens) const;

    const clang::SourceManager& sources_;
    const clang::LangOptions& language_;
    clang::FileID main_;
};

} // namespace threadmap
