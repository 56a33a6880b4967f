// Changes single keys in a TOML text, and leaves every other byte where it is. toml++ says where each value lies.
#pragma once

#include "base/text.hpp"
#include "work/scene/parse_toml.hpp"

#include <algorithm>

namespace threadmap {

std::string toml_string(const std::string& text);
/// Whole numbers and switches lose their quotes, as they read back to the same text.
std::string toml_value(const std::string& text);
template <typename Items, typename Format> std::string toml_list(const Items& items, Format format) {
    std::vector<std::string> pieces(items.size());
    std::ranges::transform(items, pieces.begin(), format);
    return "[" + join(pieces, ", ") + "]";
}
/// In quotes if it needs them.
std::string toml_key(const std::string& key);

/// `table` is a dotted name, or empty for the top. A `key` with dots is found whether it was written in quotes or not.
class TomlEditor {
public:
    explicit TomlEditor(TomlFile file);

    const std::string& text() const { return file_.text; }
    bool has(const std::string& table, const std::string& key) const { return find(table, key).node != nullptr; }
    /// `value` is TOML. A new key follows the last one of its table.
    void set(const std::string& table, const std::string& key, const std::string& value);
    /// A table goes with all that is in it. Comments stay.
    void erase(const std::string& table, const std::string& key);

private:
    struct Found {
        const toml::node* node = nullptr;
        /// The table whose heading or braces the node is written under.
        const toml::table* holder = nullptr;
    };
    Found find(const std::string& table, const std::string& key) const;
    Found find_in(const toml::table& table, const toml::table& holder, std::string_view key) const;
    bool has_heading(const toml::table& table) const;
    bool is_dotted(const toml::node& node) const;
    std::size_t end_of_value_before(const toml::table& table, std::size_t limit) const;
    std::size_t offset_of(toml::source_position position) const;

    void insert(const std::string& table, const std::string& key, const std::string& value);
    TextEdit removal_of(Found found) const;
    void apply(const TextEdit& edit);

    TomlFile file_;
    toml::table root_;
};

} // namespace threadmap
