#include "code/build/program_text.hpp"

#include "base/files.hpp"
#include "code/source/damage.hpp"
#include "code/source/fragment.hpp"
#include "code/source/headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace threadmap {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_headers = 2000;

/// The identifiers of a directive too.
std::vector<Token> words_of(const Token& token) {
    return token.kind == Token::Kind::Directive ? code_tokens(token.text.substr(1)) : std::vector{token};
}

fs::path real_path(const std::string& path) {
    std::error_code ignored;
    return fs::weakly_canonical(path, ignored);
}

} // namespace

ProgramText::ProgramText(const BuildRequest& request) : sources{request.source} {
    sources.insert(sources.end(), request.others.begin(), request.others.end());
    Names seen;
    for (Source& source : sources) {
        source.text = without_magic(with_plain_line_endings(source.text));
        add_includes(source, source, request.options, seen);
    }
}

void ProgramText::add_includes(const Source& file, const Source& source, const CompileOptions& options, Names& seen) {
    for (const Token& token : code_tokens(file.text)) {
        const std::vector<Token> words = words_of(token);
        for (const Token& word : words)
            if (word.kind == Token::Kind::Identifier) identifiers.emplace(word.text);
        has_computed_include |=
            words.size() > 1 && words[0].text == "include" && words[1].kind == Token::Kind::Identifier;
    }
    const Outline outline(file.text);
    launches_from_the_device |= outline.launches_from_the_device();
    for (const Include& include : outline.includes) {
        const std::optional<std::string> path = find_header(include, file.path, source, options);
        if (!path) unfound_includes.insert(include.name);
        if (!path || !seen.insert(real_path(*path)).second) continue;
        if (headers.size() == most_headers)
            throw Refusal(fmt::format("the program includes more than the limit of {} files", grouped(most_headers)));
        const Source header{*path, read_text_file(*path)};
        headers.push_back(header);
        add_includes(header, source, options, seen);
    }
}

const Source* ProgramText::find(const std::string& path) const {
    for (const std::vector<Source>* files : {&sources, &headers})
        for (const Source& file : *files)
            if (file.path == path) return &file;
    const auto header =
        std::ranges::find(headers, real_path(path), [](const Source& file) { return real_path(file.path); });
    return header == headers.end() ? nullptr : &*header;
}

bool ProgramText::is_cuda(std::size_t source) const {
    if (source == 0 || has_ending(sources[source].path, ".cu")) return true;
    return std::ranges::any_of(code_tokens(sources[source].text),
                               [](const Token& token) { return token.text == "__global__" || token.text == "<<<"; });
}

Diagnostic ProgramText::at_first(const std::function<bool(const Token&)>& matches, const std::string& message) const {
    for (const std::vector<Source>* files : {&sources, &headers})
        for (const Source& file : *files)
            for (const Token& token : code_tokens(file.text))
                if (matches(token)) return diagnostic_at(file, token.offset, message);
    return {.message = message, .file = sources.front().path};
}

Diagnostic ProgramText::at_first_use(std::string_view name, const std::string& message) const {
    return at_first([&](const Token& token) { return std::ranges::contains(words_of(token), name, &Token::text); },
                    message);
}

Diagnostic ProgramText::at_include(std::string_view name, const std::string& message) const {
    const auto includes_it = [&](const Token& token) {
        return token.kind == Token::Kind::Directive &&
               std::ranges::contains(Outline(token.text).includes, name, &Include::name);
    };
    return at_first(includes_it, message);
}

} // namespace threadmap
