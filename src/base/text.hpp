// Small text helpers. Lines count from 1; offsets are bytes.
#pragma once

#include "base/numbers.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace threadmap {

/// NAME=VALUE, as a flag or a scene gives it.
struct Setting {
    std::string name;
    std::string value;
    bool operator==(const Setting&) const = default;
};
const std::string* find_setting(const std::vector<Setting>& settings, std::string_view name);
/// Replaces the value of `name`, or appends it.
void put_setting(std::vector<Setting>& settings, std::string_view name, std::string value);

struct TextEdit {
    std::size_t offset = 0;
    std::size_t length = 0;
    std::string replacement;
    bool operator==(const TextEdit&) const = default;
};
/// The edits address the original text and must not overlap.
std::string apply_edits(std::string_view text, std::vector<TextEdit> edits);

int line_at(std::string_view text, std::size_t offset);
/// Without its line ending; empty if there is no such line.
std::string_view line_text(std::string_view text, int line);

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
/// Splits only outside (), [] and {}, and trims each piece. Blank text has no pieces.
std::vector<std::string> split_list(std::string_view text, char separator = ',');
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string lower_case(std::string_view text);
std::string capitalised(std::string sentence);
/// A sentence as it stands inside another. An initialism keeps its capitals.
std::string uncapitalised(std::string sentence);
/// In any case. `ending` is lower case: ".toml".
bool has_ending(std::string_view path, std::string_view ending);

/// With U+FFFD for each byte that is not UTF-8 and a space for each control character but a line feed.
std::string valid_utf8(const std::string& text);

/// "4,096"
std::string grouped(u64 number);
/// "1 cell", "4,096 cells"
std::string counted(u64 number, std::string_view noun);
/// "512 bytes", "1.5 GiB"
std::string byte_size(u64 bytes);

} // namespace threadmap
