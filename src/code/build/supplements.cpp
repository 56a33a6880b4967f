#include "code/build/supplements.hpp"

#include "base/resources.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using Kind = BuildMessage::Kind;

constexpr std::size_t most_missing_headers = 24;
constexpr std::string_view removed_calls = "threadmap/removed.h";

/// Empty if none is known to. Each line of the table is a header, then names; one that ends in * is a prefix.
std::string header_declaring(std::string_view name) {
    for (const std::string_view line : split(resource("kernels/programs/threadmap/names.txt"), '\n')) {
        const std::vector<std::string_view> words = split(line, ' ');
        const auto matches = [&](std::string_view word) {
            return word.ends_with('*') ? name.starts_with(word.substr(0, word.size() - 1)) : name == word;
        };
        if (!line.starts_with('#') && words.size() > 1 && std::any_of(words.begin() + 1, words.end(), matches))
            return std::string(words.front());
    }
    return {};
}

/// The name that an error finds wanting.
std::string wanted_by(const BuildMessage& error, const ProgramText& text) {
    if (error.kind == Kind::UndefinedName) return error.subject;
    if (error.kind == Kind::MissingMember && (error.text.contains("std") || error.text.contains("cudaDeviceProp")))
        return error.subject;
    // These errors name only what follows from the lack: `std::chrono::` is no scope, and a device is no location.
    const Source* const file = text.find(error.place.path);
    if (file == nullptr) return {};
    const std::vector<Token> tokens = code_tokens(line_text(file->text, error.place.line));
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const std::string_view word = tokens[i].text;
        if (word == "cudaMemPrefetchAsync" || word == "cudaMemAdvise") return std::string(word);
        const bool is_scope = i + 1 < tokens.size() && tokens[i + 1].text == "::" && error.text.contains("::");
        if ((is_scope || error.text.contains("incomplete type")) && !header_declaring(word).empty())
            return std::string(word);
    }
    return {};
}

bool looks_like_cpp20(const ProgramText& text) {
    static const Names words{"concept",  "requires",    "consteval", "constinit",      "span",
                             "ranges",   "numbers",     "format",    "bit_cast",       "jthread",
                             "contains", "starts_with", "ssize",     "source_location"};
    return std::ranges::any_of(words, [&](const std::string& word) { return text.identifiers.contains(word); });
}

bool uses_images(const ProgramText& text) {
    return std::ranges::any_of(text.identifiers, [](const std::string& name) {
        static const Names starts{"tex1D", "tex2D", "tex3D", "surf1D", "surf2D", "surf3D"};
        return std::ranges::any_of(starts, [&](const std::string& start) { return name.starts_with(start); });
    });
}

Diagnostic as_warning(Diagnostic diagnostic) {
    diagnostic.is_warning = true;
    return diagnostic;
}

} // namespace

std::string with_standard_main(const std::string& text) {
    const Outline at(text);
    std::vector<TextEdit> edits;
    for (const Declaration& function : at.declarations) {
        if (function.body == 0 || function.is_member || !function.scope.empty() || function.parameters < 2) continue;
        const std::size_t type = function.parameters - 2;
        if (at[type] != "void" || at[type + 1] != "main") continue;
        edits.push_back({at.tokens[type].offset, at[type].size(), "int "});
        for (std::size_t i = function.body; i < function.end; ++i) {
            const bool opens_lambda = at[i] == "[" && (at[i - 1] == "=" || at[i - 1] == "(" || at[i - 1] == ",");
            if (opens_lambda) {
                while (i < function.end && at[i] != "{") ++i;
                if (i < function.end) i = closing_bracket(at.tokens, i);
            } else if (at[i] == "return" && at[i + 1] == ";") {
                edits.push_back({at.tokens[i].end(), 0, " 0"});
            }
        }
    }
    return apply_edits(text, edits);
}

bool Supplements::learn_from(const std::vector<BuildMessage>& errors, const ProgramText& text) {
    bool has_learnt = false;
    for (const BuildMessage& error : errors) {
        if (error.kind == Kind::MissingHeader) {
            if (std::ranges::contains(missing_headers, error.subject, &BuildMessage::subject)) continue;
            if (missing_headers.size() == most_missing_headers) return false;
            missing_headers.push_back(error);
            has_learnt = true;
            continue;
        }
        const std::string name = wanted_by(error, text);
        if (const std::string header = header_declaring(name); !header.empty())
            has_learnt |= headers_for_names.emplace(header, name).second;
    }
    if (has_learnt || needs_cpp20 || !looks_like_cpp20(text)) return has_learnt;
    needs_cpp20 = std::ranges::any_of(errors, [](const BuildMessage& error) {
        return error.kind == Kind::Other || error.kind == Kind::UndefinedName || error.kind == Kind::MissingMember;
    });
    return needs_cpp20;
}

std::string Supplements::prelude(const ProgramText& text, const std::vector<Setting>& sizes, bool is_cuda) const {
    std::string lines;
    if (is_cuda && uses_images(text)) lines += "#include <threadmap/images.h>\n";
    for (const auto& [header, name] : headers_for_names)
        if (is_cuda || header != "threadmap/legacy.h") lines += fmt::format("#include <{}>\n", header);
    for (const auto& [name, value] : sizes) lines += fmt::format("constexpr auto {} = {};\n", name, value);
    return "#ifdef __cplusplus\n" + lines + "#endif\n";
}

std::vector<Diagnostic> Supplements::warnings(const ProgramText& text) const {
    std::vector<Diagnostic> found;
    for (const BuildMessage& missing : missing_headers) {
        const std::string message =
            fmt::format("{} was not found, and the program compiles without it", missing.subject);
        found.push_back(as_warning(text.at_include(missing.subject, message)));
    }
    for (const std::string& name : text.unfound_includes) {
        const std::string path = std::string(stand_in_folder) + name;
        if (!name.starts_with("cublas") && std::ranges::contains(resources_under(path), path, &Resource::path))
            found.push_back(
                as_warning(text.at_include(name, name + " was not found, so threadmap's own stands in for it")));
    }
    for (const auto& [header, name] : headers_for_names) {
        std::string message = fmt::format("{} needs #include <{}>, which was supplied", name, header);
        if (header == removed_calls || header == "threadmap/legacy.h")
            message = fmt::format("CUDA 13 no longer has {} in this form, so it was supplied", name);
        found.push_back(as_warning(text.at_first_use(name, message)));
    }
    if (with_standard_main(text.sources.front().text) != text.sources.front().text)
        found.push_back(as_warning(text.at_first_use("main", "main must return int, and was compiled so")));
    return found;
}

} // namespace threadmap
