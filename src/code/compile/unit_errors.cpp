// What a Unit makes of the compiler's errors.
#include "code/compile/unit.hpp"

#include "base/resources.hpp"
#include "code/compile/removed_features.hpp"
#include "code/source/damage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace threadmap {
namespace {

using Kind = Declaration::Kind;

constexpr std::size_t most_diagnostics = 8;

/// For a name that a host header would have brought along.
std::string header_declaring(std::string_view name) {
    static const Names traits = [] {
        Names names;
        const std::vector<Token> tokens = code_tokens(resource("kernels/include/threadmap/traits.h"));
        for (std::size_t i = 1; i < tokens.size(); ++i)
            if (tokens[i].text == "," || tokens[i].text == ";") names.emplace(tokens[i - 1].text);
        return names;
    }();
    if (name == "half" || name == "half2" || name.starts_with("__half") || name.contains("2half")) return "cuda_fp16.h";
    if (Names{"__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__any", "__all", "__ballot"}.contains(name))
        return "threadmap/legacy.h";
    if (name.contains("bfloat16")) return "cuda_bf16.h";
    if (name.starts_with("curand")) return "curand_kernel.h";
    if (name.starts_with("cu") && name.ends_with("Complex")) return "threadmap/complex.h";
    return traits.contains(name) ? "threadmap/traits.h" : "";
}

/// Columns can be off where text was inserted, so this stays within the line's own code.
std::size_t offset_of(const UnitFile& file, const CompilerMessage& message) {
    const std::string_view line = line_text(file.code, message.line);
    const std::string_view code = trim(line);
    if (code.empty()) return file.code.size();
    const std::size_t first = code.data() - file.code.data();
    return std::clamp<std::size_t>(line.data() - file.code.data() + std::max(message.column, 1) - 1, first,
                                   first + code.size() - 1);
}

/// Makes a host variable a parameter of the kernel that reads it.
Remedy as_parameter(const Outline& at, const Declaration& variable, const Declaration& kernel,
                    const std::string& name) {
    std::string type;
    std::size_t i = variable.begin;
    for (; i < variable.end && !variable.names.contains(at[i]); ++i)
        if (at[i] != "static" && at[i] != "extern" && at[i] != "*") type += std::string(at[i]) + " ";
    while (i < variable.end && at[i] != name) ++i;
    if (at[i - 1] == "*" || at[i + 1] == "[") type += "*";
    const std::size_t close = closing_bracket(at.tokens, kernel.parameters);
    if (close == at.tokens.size()) return {};
    const bool is_first = close == kernel.parameters + 1 || at[close - 1] == "void";
    const std::size_t from = is_first ? at.tokens[kernel.parameters].end() : at.tokens[close].offset;
    return {.kind = Remedy::Kind::Edit,
            .label = "Make it a parameter",
            .edits = {{from, at.tokens[close].offset - from, (is_first ? "" : ", ") + type + name}}};
}

/// The N of `int N`, after `#define N 1024`; empty if no such name is there.
std::string macro_declared_at(const Outline& outline, std::size_t offset) {
    const std::size_t at = std::ranges::find(outline.tokens, offset, &Token::offset) - outline.tokens.begin();
    const bool follows_a_type =
        integer_words.contains(outline[at - 1]) || Names{"float", "double"}.contains(outline[at - 1]);
    return follows_a_type && std::ranges::contains(outline.macros, outline[at], &Macro::name) ? std::string(outline[at])
                                                                                              : "";
}

} // namespace

bool Unit::may_drop(const UnitFile& file, const Declaration& declaration, const CompilerMessage& error) const {
    if (is_kernel(file, declaration))
        return !request_.kernel.empty() && !declaration.names.empty() &&
               !std::ranges::contains(code_tokens(request_.kernel), *declaration.names.begin(), &Token::text);
    if (declaration.is_member && declaration.kind != Kind::Function) return false; // it would change the layout
    if (!is_needed(file, declaration) || error.text.contains("invalid redeclaration") ||
        error.text.contains("already been de"))
        return true;
    return !is_device_code(file, declaration) && declaration.kind != Kind::Type;
}

bool Unit::drop_cause_of(const CompilerMessage& error) {
    const auto file = std::ranges::find(files_, error.file, &UnitFile::name);
    if (file == files_.end() || (is_fragment_ && file == files_.begin())) return false;
    const Declaration* culprit = file->outline.declaration_at(offset_of(*file, error));
    if (culprit == nullptr) return false;
    if (culprit->is_member && !may_drop(*file, *culprit, error))
        while (culprit->is_member) --culprit;
    if (!may_drop(*file, *culprit, error) || !file->dropped.insert(culprit).second) return false;
    if (is_needed(*file, *culprit) && !is_kernel(*file, *culprit)) errors_in_dropped_code_.push_back(error);
    // A header for the host can hold more errors than the compiler reports in many tries.
    for (const Declaration& other : file->outline.declarations)
        if (file != files_.begin() && !other.is_member && !other.names.empty() && !is_needed(*file, other) &&
            !is_device_code(*file, other))
            file->dropped.insert(&other);
    return true;
}

bool Unit::declare_in_fragment(const std::string& name) {
    const Outline& at = main_file().outline;
    const std::size_t first_use = std::ranges::find(at.tokens, name, &Token::text) - at.tokens.begin();
    if (at[first_use + 1] == "=") return fragment_locals_.insert(name).second;
    std::string type = "int ";
    int depth = 0;
    for (std::size_t i = 0; i < at.tokens.size(); ++i) {
        depth += (at[i] == "[" ? 1 : 0) - (at[i] == "]" ? 1 : 0);
        if (at[i] != name) continue;
        if (at[i + 1] == "(" || at[i + 1] == "." || at.is_identifier(i + 1)) return false;
        if (at[i + 1] == "[")
            type = fmt::format("{}{} ", depth > 0 ? "int" : "float",
                               at[closing_bracket(at.tokens, i + 1) + 1] == "[" ? "**" : "*");
    }
    if (std::ranges::contains(fragment_parameters_, type + name)) return false;
    fragment_parameters_.push_back(type + name);
    return true;
}

bool Unit::learn_from(const std::vector<CompilerMessage>& messages) {
    bool supplied = false;
    for (const CompilerMessage& error : messages) {
        const std::string name = error.undefined_name();
        const std::string header = header_declaring(name);
        if (error.text.starts_with("cannot open source file")) {
            if (std::ranges::contains(files_, error.file, &UnitFile::name))
                supplied |= missing_headers_.insert(error.quoted()).second;
        } else if (!header.empty() && !std::ranges::contains(extra_headers_, header) &&
                   !(is_fragment_ && name == "array")) {
            extra_headers_.push_back(header);
            supplied = true;
        } else if (is_fragment_ && !name.empty()) {
            supplied |= declare_in_fragment(name);
        }
    }
    if (supplied) return true;
    bool dropped = false;
    for (const CompilerMessage& error : messages) {
        if (!error.is_error) continue;
        dropped |= drop_cause_of(error);
        // NVRTC numbers the name expressions as the lines of a file of its own.
        if (error.file == "__nv_name_map" && !request_.kernel.contains('<') && !instances_.empty()) {
            const auto failed = instances_.begin() + std::clamp<s64>(error.line - 1, 0, std::ssize(instances_) - 1);
            if (const auto fallback = fallbacks_.extract(*failed))
                guesses_.insert(*failed = fallback.mapped());
            else
                instances_.erase(failed);
            return true;
        }
    }
    return dropped;
}

Diagnostic Unit::diagnostic_of(const CompilerMessage& message) const {
    const auto file = std::ranges::find(files_, message.file, &UnitFile::name);
    if (message.file == "__nv_name_map")
        return {.message = fmt::format("--kernel {}: {}", request_.kernel, message.text), .file = request_.source.path};
    if (file == files_.end()) return {.message = message.text, .file = message.file, .line = message.line};
    const std::size_t offset = offset_of(*file, message);
    Diagnostic diagnostic = diagnostic_at(file->source, offset, message.text);
    const std::string name = message.undefined_name();
    if (const std::string macro = macro_declared_at(file->outline, offset);
        !macro.empty() && message.text.starts_with("expected"))
        diagnostic.hint = fmt::format("{0} is a macro, so its value stands here in place of a name. Give the variable "
                                      "another name, or make {0} a const.",
                                      macro);
    if (name.empty()) return diagnostic;
    if (name == "cudaDeviceSynchronize") return as_a_wait_in_a_kernel(diagnostic);

    const Declaration* user = file->outline.declaration_at(offset);
    for (const Declaration& variable : file->outline.declarations) {
        if (!variable.names.contains(name) || !is_host_variable(*file, variable)) continue;
        if (file->outline.is_marked(variable, {"texture", "surface"}) && file->outline.is_marked(variable, {"<"}))
            return as_a_texture_reference(diagnostic);
        diagnostic.message = fmt::format("identifier \"{}\" is undefined in device code: it is a host variable", name);
        diagnostic.hint = "Pass it to the kernel as a parameter, or declare it __device__ or const.";
        if (user != nullptr && user->body != 0 && is_kernel(*file, *user) && file == files_.begin())
            diagnostic.remedy = as_parameter(file->outline, variable, *user, name);
        diagnostic.remedy.subject = name;
        return diagnostic;
    }
    diagnostic.hint = fmt::format("If it is a macro, give it a value: -D {}=VALUE", name);
    // NVRTC declares all that these would.
    static const Names needless{"cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "device_launch_parameters.h"};
    for (const Include& include : file->outline.includes)
        if (include.is_quoted && missing_headers_.contains(include.name) && !needless.contains(include.name))
            diagnostic.hint += fmt::format("\n  \"{}\" was not found; -I names its folder.", include.name);
    diagnostic.remedy = {.kind = Remedy::Kind::Define, .label = "Define " + name, .subject = name};
    return diagnostic;
}

std::vector<Diagnostic> Unit::errors_in(const std::vector<CompilerMessage>& messages) const {
    std::vector<Diagnostic> found;
    const auto add = [&](const CompilerMessage& message) {
        if (!message.is_error || found.size() == most_diagnostics) return;
        if (message.text.starts_with("attribute \"") && messages.size() > 1) return; // the real error follows
        Diagnostic diagnostic = diagnostic_of(message);
        if (!std::ranges::contains(found, diagnostic.message, &Diagnostic::message))
            found.push_back(std::move(diagnostic));
    };
    std::ranges::for_each(messages, add);
    std::ranges::for_each(errors_in_dropped_code_, add);
    return found;
}

} // namespace threadmap
