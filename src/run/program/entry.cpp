#include "run/program/entry.hpp"

#include "code/source/outline.hpp"
#include "run/launch/element.hpp"
#include "run/launch/fill.hpp"
#include "run/launch/shape.hpp"

#include <fmt/format.h>
#include <map>

namespace threadmap {
namespace {

/// Managed memory serves a function that expects device pointers, and one that expects the host's.
constexpr std::string_view main_text = R"(
extern "C" void* threadmap_entry_array(const char* name, unsigned long bytes);
struct threadmap_array {{
    const char* name;
    unsigned long count;
    template <class T> operator T*() const {{ return (T*)threadmap_entry_array(name, count * sizeof(T)); }}
}};
int main() {{
    {}({});
    cudaDeviceSynchronize();
    return 0;
}}
)";

struct Declared {
    std::string name;
    std::string element; ///< as set_element names it, if it is a plain scalar or vector
    bool is_pointer = false;
    bool has_a_default = false;
};

Declared declared_in(const Outline& at, std::size_t first, std::size_t end) {
    static const std::map<std::string_view, std::string_view> other_names{
        {"int8_t", "char"},  {"uint8_t", "uchar"}, {"int16_t", "short"},       {"uint16_t", "ushort"},
        {"int32_t", "int"},  {"uint32_t", "uint"}, {"int64_t", "long"},        {"uint64_t", "ulong"},
        {"size_t", "ulong"}, {"__half", "half"},   {"__nv_bfloat16", "bfloat"}};
    Declared parameter;
    std::string sign;
    for (std::size_t i = first; i < end && !parameter.has_a_default; ++i) {
        parameter.has_a_default = at[i] == "=";
        parameter.is_pointer |= at[i] == "*" || at[i] == "[";
        if (at[i] == "[") break;
        if (at[i] == "unsigned") sign = "u";
        if (!at.is_identifier(i) ||
            Names{"const", "volatile", "unsigned", "signed", "__restrict__", "__restrict"}.contains(at[i]))
            continue;
        parameter.element = std::exchange(parameter.name, at[i]);
    }
    const auto other = other_names.find(parameter.element);
    parameter.element = other != other_names.end() ? std::string(other->second)
                                                   : sign + (parameter.element.empty() ? "int" : parameter.element);
    return parameter;
}

std::string literal_of(Number value) {
    return std::holds_alternative<s64>(value) ? std::to_string(std::get<s64>(value))
                                              : with_point(fmt::format("{}", to_double(value)));
}

} // namespace

std::string with_entry_as_main(const std::string& source, const EntryCall& call) {
    const Outline at(source);
    const Declaration* const main = at.function_named("main");
    std::vector<TextEdit> edits;
    if (main != nullptr) edits.push_back({at.tokens[main->parameters - 1].offset, 0, "unused_"});
    return apply_edits(source, edits) + "\n" + call.main;
}

EntryCall call_of_entry(const Source& source, const std::string& function, const LaunchSpec& spec,
                        const CompileOptions& options) {
    const Outline at(source.text);
    const Declaration* const entry = at.function_named(function.substr(function.rfind(':') + 1));
    if (entry == nullptr || at.is_marked(*entry, {"__global__"}))
        throw Refusal(Diagnostic{.message = fmt::format("--entry: there is no host function called '{}'", function),
                                 .file = source.path,
                                 .hint = entry == nullptr ? "" : "That is a kernel, which --kernel chooses."});
    std::vector<Setting> definitions = options.defines;
    definitions.insert(definitions.end(), spec.args.begin(), spec.args.end());
    const Sizes sizes(definitions, {});

    EntryCall call;
    std::vector<std::string> arguments;
    std::vector<std::string> missing;
    for (const auto& [first, end] :
         at.split_at_commas(entry->parameters + 1, closing_bracket(at.tokens, entry->parameters))) {
        if (first == end || (at[first] == "void" && end == first + 1)) continue;
        const Declared parameter = declared_in(at, first, end);
        const std::string* const shape = parameter.is_pointer ? find_setting(spec.arrays, parameter.name) : nullptr;
        const std::optional<Number> value = parameter.is_pointer ? std::nullopt : sizes.find(parameter.name);
        if (shape != nullptr) {
            Array& array = call.arrays.emplace_back(Array{.name = parameter.name});
            const bool is_plain = set_element(array, parameter.element);
            if (!is_plain) set_element(array, "uchar");
            set_shape(array, *shape, {}, sizes);
            const std::string* const fill = find_setting(spec.fills, parameter.name);
            if (fill != nullptr && !is_plain)
                throw Refusal(fmt::format("--fill {}: with --entry, only an array of a built-in type can be filled",
                                          parameter.name));
            if (fill != nullptr) set_fill(array, *fill);
            arguments.push_back(fmt::format(R"(threadmap_array{{"{}", {}}})", parameter.name, array.elements()));
        } else if (value) {
            arguments.push_back(literal_of(*value));
            call.args.push_back(parameter.name);
        } else if (parameter.has_a_default) {
            break;
        } else {
            missing.push_back(fmt::format(fmt::runtime(parameter.is_pointer ? "--array {}=SHAPE" : "--arg {}=VALUE"),
                                          parameter.name));
        }
    }
    if (!missing.empty())
        throw Refusal(Diagnostic{.message = fmt::format("to call {}, give {}", function, join(missing, " ")),
                                 .file = source.path});
    call.main = fmt::format(main_text, entry->scope + *entry->names.begin(), join(arguments, ", "));
    return call;
}

} // namespace threadmap
