#include "code/source/probe.hpp"

#include "base/diagnostic.hpp"
#include "code/source/fragment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace threadmap {
namespace {

std::vector<std::size_t> statements_on(const Outline& outline, int line) {
    std::vector<std::size_t> found;
    for (const Declaration& function : outline.declarations)
        for (const std::size_t start : outline.statements(function))
            if (outline.tokens[start].line == line) found.push_back(start);
    return found;
}

/// With no `number`, the first statement of the line, or the body that follows its `if` or `for` there. 0 for none.
std::size_t statement_on(const Outline& outline, int line, std::optional<std::size_t> number) {
    const std::vector<std::size_t> starts = statements_on(outline, line);
    if (number) return *number - 1 < starts.size() ? starts[*number - 1] : 0;
    for (const std::size_t start : starts)
        if (start == starts.back() || !Names{"if", "for", "while"}.contains(outline[start])) return start;
    return 0;
}

bool sets_a_name_of(const Outline& outline, std::size_t first, std::size_t end, std::string_view expression) {
    const std::vector<Token> used = code_tokens(expression);
    if (outline[first] == "for" || outline[first] == "if" || outline[first] == "while") return false;
    for (std::size_t i = first; i < end; ++i)
        if (outline[i + 1] == "=" && outline.is_identifier(i) && std::ranges::contains(used, outline[i], &Token::text))
            return true;
    return false;
}

} // namespace

std::vector<TextEdit> probe_edits(const Source& source, const Outline& outline, std::string_view probe) {
    const std::size_t colon = std::min(probe.find(':'), probe.size());
    const std::string_view rest = probe.substr(colon);
    const std::vector<std::string_view> place = split(probe.substr(0, colon), '.');
    const int line = number_from<int>(place.front()).value_or(-1);
    const auto number = place.size() == 2 ? number_from<std::size_t>(place.back()) : std::nullopt;
    if (line < 0 || (place.size() > 1 && !number) || trim(rest).size() < 2 || rest.contains('\n'))
        throw Refusal(fmt::format("--probe takes LINE:EXPR, not '{}'", probe), "For example: --probe 9:i");
    const std::size_t first = statement_on(outline, line, number);
    if (first == 0)
        throw Refusal(Diagnostic{.message = "--probe: no statement starts on this line",
                                 .file = source.path,
                                 .line = line,
                                 .excerpt = std::string(line_text(source.text, line))});
    const std::size_t end = outline.end_of_statement(first);
    const std::string write = fmt::format(" ((volatile int*){})[({})] = 1; ", probe_symbol, rest.substr(1));
    const bool comes_after = sets_a_name_of(outline, first, end, rest.substr(1));
    const bool needs_braces = outline.is_lone_body(first);
    return {{outline.tokens[first].offset, 0, (needs_braces ? "{" : "") + (comes_after ? "" : write)},
            {outline.tokens[end - 1].end(), 0, (comes_after ? write : "") + (needs_braces ? "}" : "")}};
}

std::string place_of_statement(const std::string& text, int line, std::size_t offset) {
    const std::string code = without_magic(text);
    const bool is_loose = is_fragment(Outline(code));
    const std::string body = is_loose ? as_kernel_body(text) : code;
    Outline outline(body);
    if (is_loose) outline.wrap_in_a_function();
    const auto is_no_later = [&](std::size_t first) { return outline.tokens[first].offset <= offset; };
    return fmt::format("{}.{}", line,
                       std::max<s64>(1, std::ranges::count_if(statements_on(outline, line), is_no_later)));
}

} // namespace threadmap
