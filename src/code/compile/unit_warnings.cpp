// What a Unit notices about code that compiles.
#include "code/compile/unit.hpp"
#include "code/source/damage.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {

std::vector<Diagnostic> Unit::warnings() const {
    std::vector<Diagnostic> found;
    for (const UnitFile& file : files_)
        for (Diagnostic& warning : find_swallowed_lines(file.source)) {
            if (&file != &main_file()) warning.remedy = {}; // edits are of the main file
            found.push_back(std::move(warning));
        }
    return found;
}

void Unit::require_defines_to_hold(const std::vector<CompilerMessage>& messages) const {
    for (const CompilerMessage& message : messages) {
        if (!message.text.starts_with("incompatible redefinition of macro")) continue;
        for (const auto& [name, value] : request_.options.defines) {
            if (!message.text.contains("macro \"" + name + "\"")) continue;
            Diagnostic refusal = diagnostic_of(message);
            refusal.message =
                fmt::format("-D {}={} would have no effect, as the source defines {} anew", name, value, name);
            refusal.hint =
                fmt::format("Put the definition between #ifndef {} and #endif, or leave the flag out.", name);
            throw Refusal(refusal);
        }
    }
}

std::vector<std::string> Unit::unused_defines() const {
    std::vector<std::string> unused;
    for (const Setting& define : request_.options.defines) {
        const std::string name = define.name.substr(0, define.name.find('('));
        const bool is_for_a_library =
            name.starts_with('_') || name == "NDEBUG" || name.starts_with("CU") || name.starts_with("CCCL");
        const auto is_in_file = [&](const UnitFile& file) {
            return std::ranges::contains(code_tokens(replace_all(file.code, "#", " ")), name, &Token::text);
        };
        const auto is_in_define = [&](const Setting& other) { return other.value.contains(name); };
        if (!is_for_a_library && std::ranges::none_of(files_, is_in_file) &&
            std::ranges::none_of(request_.options.defines, is_in_define))
            unused.push_back(define.name);
    }
    return unused;
}

} // namespace threadmap
