#include "work/scene/section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

namespace threadmap {

Section::Section(const TomlFile& file, const toml::table* table, std::string name)
    : file_(&file), table_(table), name_(std::move(name)) {}

const toml::node* Section::take(std::string_view key) {
    known_.emplace_back(key);
    return table_ == nullptr ? nullptr : table_->get(key);
}

void Section::refuse(std::string_view key, const std::string& message, std::string hint) const {
    const auto found = table_->find(key);
    file_->refuse(found != table_->end() ? found->first.source().begin : table_->source().begin, message,
                  std::move(hint));
}

Section Section::section(std::string_view key) {
    const toml::node* node = take(key);
    const std::string name = name_.empty() ? std::string(key) : fmt::format("{}.{}", name_, key);
    if (node != nullptr && !node->is_table()) refuse(key, fmt::format("'{}' must be a table, [{}]", key, name));
    return {*file_, node == nullptr ? nullptr : node->as_table(), name};
}

std::vector<Section> Section::sections(std::string_view key) {
    std::vector<Section> all;
    const toml::node* node = take(key);
    if (node == nullptr) return all;
    const toml::array* list = node->as_array();
    if (list == nullptr || !(list->empty() || list->is_array_of_tables()))
        refuse(key, fmt::format("'{}' must be a list of tables, such as [{{ n = 5 }}, {{ n = 33 }}]", key));
    for (const toml::node& table : *list) all.emplace_back(*file_, table.as_table(), std::string(key));
    return all;
}

std::string Section::text_of(std::string_view key, const toml::node& node) const {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
    if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
    if (const auto* number = node.as_floating_point()) {
        const std::string text = fmt::format("{}", number->get());
        return with_point(text);
    }
    const toml::array* list = node.as_array();
    if (list == nullptr) refuse(key, fmt::format("'{}' must be a number, text or a list", key));
    std::vector<std::string> items;
    for (const toml::node& item : *list) items.push_back(text_of(key, item));
    return join(items, ",");
}

void Section::read(std::string_view key, std::string& value) {
    if (const toml::node* node = take(key)) value = text_of(key, *node);
}

void Section::read(std::string_view key, bool& value) {
    const toml::node* node = take(key);
    if (node == nullptr) return;
    if (!node->is_boolean()) refuse(key, fmt::format("'{}' must be true or false", key));
    value = node->as_boolean()->get();
}

void Section::read(std::string_view key, s64& value) {
    const toml::node* node = take(key);
    if (node == nullptr) return;
    if (!node->is_integer()) refuse(key, fmt::format("'{}' must be a whole number, without quotes", key));
    value = node->as_integer()->get();
}

void Section::read(std::string_view key, double& value) {
    const toml::node* node = take(key);
    if (node == nullptr) return;
    value = node->is_integer() ? static_cast<double>(node->as_integer()->get()) : node->value_or(value);
    if (!node->is_number() || std::isnan(value)) refuse(key, fmt::format("'{}' must be a number, without quotes", key));
}

void Section::read(std::string_view key, std::vector<std::string>& value) {
    const toml::node* node = take(key);
    if (node == nullptr) return;
    value.clear();
    if (!node->is_array()) return value.push_back(text_of(key, *node));
    for (const toml::node& item : *node->as_array()) value.push_back(text_of(key, item));
}

std::optional<std::vector<s64>> Section::integers(std::string_view key, std::size_t most) {
    const toml::node* node = take(key);
    if (node == nullptr) return std::nullopt;
    if (node->is_integer()) return std::vector{node->as_integer()->get()};
    const toml::array* list = node->as_array();
    if (list == nullptr || list->size() > most || !list->is_homogeneous(toml::node_type::integer))
        refuse(key, fmt::format("'{}' must be a list of 1 to {} whole numbers, such as [8, 4]", key, most));
    std::vector<s64> values;
    for (const toml::node& item : *list) values.push_back(item.as_integer()->get());
    return values;
}

std::vector<Setting> Section::settings() {
    if (table_ == nullptr) return {};
    std::vector<const toml::key*> keys;
    for (const auto& [key, node] : *table_) keys.push_back(&key);
    std::ranges::sort(keys,
                      [](const toml::key* a, const toml::key* b) { return a->source().begin < b->source().begin; });

    std::vector<Setting> all;
    for (const toml::key* key : keys) {
        const std::string name(key->str());
        // A struct's member typed without quotes, dims.x = 4, is a table to TOML.
        if (table_->get(name)->is_table()) {
            for (const Setting& member : section(name).settings())
                all.push_back({name + "." + member.name, member.value});
        } else {
            all.push_back({name, text_of(name, *take(name))});
        }
    }
    std::set<std::string> names;
    for (const Setting& setting : all)
        if (!names.insert(setting.name).second) refuse(setting.name, fmt::format("'{}' is given twice", setting.name));
    return all;
}

std::vector<Setting> Section::other_values() const {
    std::vector<Setting> all;
    if (table_ == nullptr) return all;
    for (const auto& [key, node] : *table_) {
        if (std::ranges::contains(known_, key.str())) continue;
        std::ostringstream text;
        text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings |
                                               toml::format_flags::relaxed_float_precision);
        all.push_back({std::string(key.str()), text.str()});
    }
    return all;
}

void Section::warn_unused(std::string_view key, std::string_view condition, std::vector<Diagnostic>& warnings) const {
    if (!has(key)) return;
    warnings.push_back({.message = fmt::format("'{}' has no effect unless {}", key, condition),
                        .file = file_->path,
                        .line = static_cast<int>(table_->find(key)->first.source().begin.line),
                        .is_warning = true});
}

void Section::finish() const {
    if (table_ == nullptr) return;
    for (const auto& [key, node] : *table_)
        if (!std::ranges::contains(known_, key.str()))
            refuse(key.str(), fmt::format("unknown key '{}'{}", key.str(), name_.empty() ? "" : " in [" + name_ + "]"),
                   "The keys here are " + join(known_, ", ") + ".");
}

} // namespace threadmap
