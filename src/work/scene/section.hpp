// One table of a scene file, read key by key. Whatever is wrong is a Refusal at its line.
#pragma once

#include "base/diagnostic.hpp"
#include "work/scene/parse_toml.hpp"

#include <optional>
#include <string>
#include <vector>

namespace threadmap {

class Section {
public:
    /// A null table reads as an empty one.
    Section(const TomlFile& file, const toml::table* table, std::string name);

    bool exists() const { return table_ != nullptr; }
    bool has(std::string_view key) const { return table_ != nullptr && table_->contains(key); }

    Section section(std::string_view key);
    /// A list of tables.
    std::vector<Section> sections(std::string_view key);

    // Each leaves `value` alone if the key is absent.
    /// A number, a switch or a list is read as the text that a flag would have.
    void read(std::string_view key, std::string& value);
    void read(std::string_view key, bool& value);
    void read(std::string_view key, s64& value);
    void read(std::string_view key, double& value);
    void read(std::string_view key, std::vector<std::string>& value);
    /// One whole number, or a list of at most `most`.
    std::optional<std::vector<s64>> integers(std::string_view key, std::size_t most);
    /// Every key of this table, in the file's order.
    std::vector<Setting> settings();
    /// The keys that have not been asked for, each with its value as TOML.
    std::vector<Setting> other_values() const;

    /// That the key, if it is there, has no effect unless `condition`.
    void warn_unused(std::string_view key, std::string_view condition, std::vector<Diagnostic>& warnings) const;
    /// Refuses any key that was not asked for.
    void finish() const;
    [[noreturn]] void refuse(std::string_view key, const std::string& message, std::string hint = {}) const;

private:
    const toml::node* take(std::string_view key);
    std::string text_of(std::string_view key, const toml::node& node) const;

    const TomlFile* file_;
    const toml::table* table_;
    std::string name_;
    std::vector<std::string> known_;
};

} // namespace threadmap
