#include "run/program/entry.hpp"

#include "code/syntax/syntax.hpp"
#include "run/launch/element.hpp"
#include "run/launch/fill.hpp"
#include "run/launch/shape.hpp"

#include <fmt/format.h>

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
    const auto syntax = syntax_of(source, options);
    const Node* const entry = syntax->function_named(function);
    if (entry == nullptr || entry->role == Node::Role::Kernel)
        throw Refusal(Diagnostic{.message = fmt::format("--entry: there is no host function called '{}'", function),
                                 .file = source.path,
                                 .hint = entry == nullptr ? "" : "That is a kernel, which --kernel chooses."});
    std::vector<Setting> definitions = options.defines;
    definitions.insert(definitions.end(), spec.args.begin(), spec.args.end());
    const Sizes sizes(definitions, {});

    EntryCall call;
    std::vector<std::string> arguments;
    std::vector<std::string> missing;
    for (const Node* const each : entry->parameters()) {
        const Node& parameter = *each;
        const bool is_pointer = parameter.indirections > 0;
        const std::string* const shape = is_pointer ? find_setting(spec.arrays, parameter.name) : nullptr;
        const std::optional<Number> value = is_pointer ? std::nullopt : sizes.find(parameter.name);
        if (shape != nullptr) {
            Array& array = call.arrays.emplace_back(Array{.name = parameter.name});
            const bool is_plain = set_element(array, short_name_of(parameter.type));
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
        } else if (parameter[1]) {
            break;
        } else {
            missing.push_back(
                fmt::format(fmt::runtime(is_pointer ? "--array {}=SHAPE" : "--arg {}=VALUE"), parameter.name));
        }
    }
    if (!missing.empty())
        throw Refusal(Diagnostic{.message = fmt::format("to call {}, give {}", function, join(missing, " ")),
                                 .file = source.path});
    call.main = fmt::format(main_text, entry->scope + entry->name, join(arguments, ", "));
    return call;
}

} // namespace threadmap
