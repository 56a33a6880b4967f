#include "work/scene/toml_editor.hpp"

#include "base/diagnostic.hpp"
#include "base/lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace threadmap {
namespace {

constexpr std::size_t nowhere = std::string::npos;

/// Unset unless `written` is a TOML string.
std::optional<std::string> string_in(std::string_view written) {
    try {
        return TomlFile{"", fmt::format("value = {}", written)}.parse()["value"].value<std::string>();
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

/// A string of many lines keeps its kind of quotes, and the spelling of its unchanged lines, where that can be done.
std::string written_like(std::string_view old, const std::string& value) {
    const std::optional<std::string> text = string_in(value);
    if (!text || !(old.starts_with(R"(""")") || old.starts_with("'''"))) return value;
    const std::size_t opening = old[3] == '\n' ? 4 : 3;
    const std::string old_text = *string_in(old);
    const std::vector<std::string_view> old_lines = lines_of(old.substr(opening, old.size() - opening - 3));
    if (old_lines.size() != lines_of(old_text).size()) return value;

    const std::vector<std::string_view> lines = lines_of(*text);
    const std::vector<LineOrigin> origins = line_origins(old_text, *text);
    std::string written(old.substr(0, opening));
    for (std::size_t i = 0; i < lines.size(); ++i) {
        if (origins[i].is_same)
            written += old_lines[origins[i].line];
        else
            written += old.starts_with('"') ? replace_all(std::string(lines[i]), "\\", "\\\\") : lines[i];
    }
    written += old.substr(0, 3);
    return string_in(written) == text ? written : value;
}

std::size_t end_of_line(const std::string& text, std::size_t at) {
    return std::min(text.find('\n', at), text.size());
}

} // namespace

std::string toml_string(const std::string& text) {
    using enum toml::format_flags;
    std::ostringstream out;
    out << toml::toml_formatter(toml::value<std::string>(text),
                                allow_multi_line_strings | allow_real_tabs_in_strings | allow_unicode_strings);
    std::string written = out.str();
    // TOML drops a line break that follows the opening quotes, so the text can start on a line of its own.
    if (written.starts_with(R"(""")")) written.insert(3, "\n");
    return written;
}

std::string toml_value(const std::string& text) {
    return text == std::to_string(number_from<s64>(text).value_or(0)) || text == "true" || text == "false"
               ? text
               : toml_string(text);
}

std::string toml_key(const std::string& key) {
    const bool bare = !key.empty() && std::ranges::all_of(key, is_word_character);
    return bare ? key : toml_string(replace_all(key, "\n", " "));
}

TomlEditor::TomlEditor(TomlFile file) : file_(std::move(file)), root_(file_.parse()) {}

void TomlEditor::set(const std::string& table, const std::string& key, const std::string& value) {
    const toml::node* const old = find(table, key).node;
    if (old == nullptr || old->is_array_of_tables() || (old->is_table() && !old->as_table()->is_inline())) {
        erase(table, key);
        return insert(table, key, value);
    }
    const std::size_t begin = offset_of(old->source().begin);
    const std::size_t length = offset_of(old->source().end) - begin;
    apply({begin, length, written_like(std::string_view(text()).substr(begin, length), value)});
}

void TomlEditor::erase(const std::string& table, const std::string& key) {
    for (Found found = find(table, key); found.node != nullptr; found = find(table, key)) apply(removal_of(found));
}

TomlEditor::Found TomlEditor::find(const std::string& table, const std::string& key) const {
    return find_in(root_, root_, table.empty() ? key : table + "." + key);
}

TomlEditor::Found TomlEditor::find_in(const toml::table& table, const toml::table& holder, std::string_view key) const {
    if (const toml::node* const node = table.get(key)) return {node, &holder};
    for (std::size_t dot = key.find('.'); dot != nowhere; dot = key.find('.', dot + 1)) {
        const toml::table* const inner = table.get_as<toml::table>(key.substr(0, dot));
        if (inner == nullptr) continue;
        const Found found = find_in(*inner, is_dotted(*inner) ? holder : *inner, key.substr(dot + 1));
        if (found.node != nullptr) return found;
    }
    return {};
}

/// The heading [a.b] makes the table a too, and toml++ gives both its place.
bool TomlEditor::has_heading(const toml::table& table) const {
    const toml::source_position begin = table.source().begin;
    for (const auto& [key, node] : table)
        if (node.source().begin == begin) return false;
    return text()[offset_of(begin)] == '[';
}

/// Whether it is a table that only the dots of a key have made.
bool TomlEditor::is_dotted(const toml::node& node) const {
    return node.is_table() && !node.as_table()->is_inline() && text()[offset_of(node.source().begin)] != '[';
}

/// Of the values written under the table's own heading or in its braces. 0 if none ends by `limit`.
std::size_t TomlEditor::end_of_value_before(const toml::table& table, std::size_t limit) const {
    std::size_t last = 0;
    for (const auto& [key, node] : table) {
        const toml::node* const first_item = node.is_array_of_tables() ? node.as_array()->get(0) : &node;
        const bool is_elsewhere = first_item->is_table() && !first_item->as_table()->is_inline();
        if (is_dotted(node))
            last = std::max(last, end_of_value_before(*node.as_table(), limit));
        else if (const std::size_t end = offset_of(node.source().end); !is_elsewhere && end <= limit)
            last = std::max(last, end);
    }
    return last;
}

/// toml++ counts columns in characters.
std::size_t TomlEditor::offset_of(toml::source_position position) const {
    std::size_t at = 0;
    for (u32 line = 1; line < position.line; ++line) at = std::min(end_of_line(text(), at) + 1, text().size());
    const auto continues_a_character = [&] { return (static_cast<u8>(text()[at]) & 0xC0U) == 0x80U; };
    for (u32 column = 1; column < position.column && at < text().size(); ++column) {
        ++at;
        while (continues_a_character()) ++at;
    }
    return at;
}

void TomlEditor::insert(const std::string& table, const std::string& key, const std::string& value) {
    // The key is written under the deepest heading or braces on the way to its table, with dots for the rest.
    const toml::table* holder = &root_;
    const toml::table* deepest = &root_;
    std::string dots;
    bool is_there = true;
    for (const std::string& name : split_list(table, '.')) {
        is_there = is_there && deepest->get_as<toml::table>(name) != nullptr;
        dots += name + ".";
        if (!is_there) continue;
        deepest = deepest->get_as<toml::table>(name);
        if (!deepest->is_inline() && !has_heading(*deepest)) continue;
        holder = deepest;
        dots.clear();
    }
    const std::string pair = toml_key(key) + " = " + value;
    const std::size_t last_value = end_of_value_before(*holder, nowhere);
    const std::size_t holder_begin = offset_of(holder->source().begin);
    if (holder->is_inline() && last_value == 0)
        apply({holder_begin + 1, 0, " " + dots + pair + " "});
    else if (holder->is_inline())
        apply({last_value, 0, ", " + dots + pair});
    else if (dots.empty() || (deepest != &root_ && is_dotted(*deepest)))
        apply({end_of_line(text(), std::max(last_value, holder_begin)), 0, "\n" + dots + pair});
    else
        apply({text().size() - (text().ends_with('\n') ? 1 : 0), 0, fmt::format("\n\n[{}]\n{}", table, pair)});
}

/// Takes out one value or one heading: the first that is within `found`, or `found` itself.
TextEdit TomlEditor::removal_of(Found found) const {
    const toml::node& node =
        found.node->is_array_of_tables() && !found.node->as_array()->front().as_table()->is_inline()
            ? found.node->as_array()->front()
            : *found.node;
    const toml::table* const table = node.as_table();
    const bool is_a_value = table == nullptr || table->is_inline();
    if (!is_a_value && !table->empty())
        return removal_of({&table->begin()->second, is_dotted(node) ? found.holder : table});

    const std::size_t begin = offset_of(node.source().begin);
    const std::size_t end =
        is_a_value ? offset_of(node.source().end) : text().find_first_not_of(']', text().find(']', begin));
    const std::size_t next = std::min(text().find_first_not_of(" \t", end), text().size());
    if (found.holder->is_inline()) {
        if (const std::size_t before = end_of_value_before(*found.holder, begin)) return {before, end - before};
        const std::size_t inside = offset_of(found.holder->source().begin) + 1;
        return {inside, (text()[next] == ',' ? next + 1 : end) - inside};
    }
    const std::size_t line = text().rfind('\n', begin) + 1;
    if (text()[next] == '#' || line == 0) return {line, next - line};
    return {line - 1, next - line + 1};
}

void TomlEditor::apply(const TextEdit& edit) {
    file_.text = apply_edits(file_.text, {edit});
    root_ = file_.parse();
}

} // namespace threadmap
