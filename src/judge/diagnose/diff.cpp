#include "judge/diagnose/diff.hpp"

#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "base/lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

namespace threadmap {
namespace {

/// With the byte-order mark and the line endings that reading took away. Code that is in no file is as it is.
std::string bytes_on_disk(const Source& source) {
    std::error_code error;
    if (std::filesystem::file_size(source.path, error) > max_text_file_bytes || error) return source.text;
    try {
        const std::string bytes = read_file(source.path, max_text_file_bytes);
        return with_plain_line_endings(bytes) == source.text ? bytes : source.text;
    } catch (const Refusal&) {
        return source.text;
    }
}

/// As patch and git read a name: a tab ends one with spaces, and C's quotes hold anything worse.
std::string name_in_header(const std::string& path) {
    std::string name = path;
    while (name.starts_with("./")) name.erase(0, name.find_first_not_of('/', 1));
    const auto needs_escape = [](char c) { return static_cast<u8>(c) < ' ' || c == '"' || c == '\\'; };
    if (std::ranges::none_of(name, needs_escape) && trim(name) == name) return name.contains(' ') ? name + '\t' : name;
    std::string quoted;
    for (const char c : name)
        quoted += needs_escape(c) ? fmt::format("\\{:03o}", static_cast<u8>(c)) : std::string(1, c);
    return '"' + quoted + '"';
}

std::string range_text(LineSpan span) {
    return fmt::format("{},{}", span.count > 0 ? span.first + 1 : span.first, span.count);
}

std::string marked_lines(char mark, const std::vector<std::string_view>& lines, LineSpan span) {
    std::string text;
    for (std::size_t i = span.first; i < span.first + span.count; ++i)
        text +=
            fmt::format("{}{}{}", mark, lines[i], lines[i].ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    return text;
}

std::string source_diff(const Source& before, const std::string& changed_text) {
    if (before.text == changed_text) return "";
    const std::string old_bytes = bytes_on_disk(before);
    const std::string new_bytes = in_form_of(old_bytes, changed_text);
    const std::vector<std::string_view> old_lines = lines_of(old_bytes);
    const std::vector<std::string_view> new_lines = lines_of(new_bytes);
    std::string diff = fmt::format("--- {0}\n+++ {0}\n", name_in_header(before.path));
    for (const auto& [removed, added] : line_changes(old_bytes, new_bytes)) {
        diff += fmt::format("@@ -{} +{} @@\n", range_text(removed), range_text(added));
        diff += marked_lines('-', old_lines, removed) + marked_lines('+', new_lines, added);
    }
    return diff;
}

} // namespace

std::string diff_between(const Job& before, const Job& after) {
    std::string diff = source_diff(before.source, after.source.text);
    for (const auto& [flag, member] :
         {std::pair{"--grid", &LaunchSpec::grid}, {"--block", &LaunchSpec::block}, {"--shared", &LaunchSpec::shared}}) {
        if (before.launch.*member == after.launch.*member) continue;
        if (!(before.launch.*member).empty()) diff += fmt::format("- {} '{}'\n", flag, before.launch.*member);
        diff += fmt::format("+ {} '{}'\n", flag, after.launch.*member);
    }
    return diff;
}

std::vector<DiffLine> lines_to_show(std::string_view diff) {
    std::vector<DiffLine> lines;
    std::ptrdiff_t hunk = 0;
    for (const std::string_view line : split(diff, '\n') | std::views::drop(diff.starts_with("--- ") ? 2 : 0)) {
        if (line.starts_with("@@")) hunk = std::ssize(lines);
        if (!line.starts_with('+') && !line.starts_with('-')) continue;
        DiffLine shown{line[0], std::string(trim(line.substr(1)))};
        if (const auto removed = std::find(lines.begin() + hunk, lines.end(), DiffLine{'-', shown.text});
            shown.mark == '+' && removed != lines.end()) {
            lines.erase(removed);
            shown.mark = ' ';
        }
        lines.push_back(std::move(shown));
    }
    return lines;
}

TextEdit edit_between(std::string_view before, std::string_view after) {
    const std::size_t start = std::ranges::mismatch(before, after).in1 - before.begin();
    before.remove_prefix(start);
    after.remove_prefix(start);
    const std::size_t tail =
        std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first - before.rbegin();
    return {start, before.size() - tail, std::string(after.substr(0, after.size() - tail))};
}

} // namespace threadmap
