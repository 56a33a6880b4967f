#include "judge/pipeline/program_sizes.hpp"

#include "base/diagnostic.hpp"
#include "code/syntax/size_constants.hpp"
#include "run/launch/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace threadmap {

std::optional<s64> whole_arg(const Job& job, const std::string& name) {
    std::vector<Setting> definitions = job.compiler.defines;
    std::ranges::copy(job.launch.args, std::back_inserter(definitions));
    try {
        const std::optional<Number> value = Sizes(definitions, {}).find(name);
        if (!value || to_double(*value) != std::trunc(to_double(*value)) || std::abs(to_double(*value)) > 0x1p62)
            return std::nullopt;
        return std::holds_alternative<s64>(*value) ? std::get<s64>(*value) : static_cast<s64>(to_double(*value));
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

SizedProgram with_args_in_main(const Job& job, const std::vector<Setting>& undeclared, std::vector<std::string>& taken,
                               std::vector<std::string>& notes) {
    std::map<std::size_t, std::pair<TextEdit, s64>> places; // by offset: of two names for one variable, the last counts
    for (const Setting& arg : job.launch.args) {
        const std::optional<s64> value = whole_arg(job, arg.name);
        if (!value || find_setting(undeclared, arg.name) != nullptr) continue;
        const auto syntax = syntax_of(job.source, job.compiler);
        auto found = initialiser_passed_for(*syntax, arg.name);
        if (const std::optional<TextEdit> own = initialiser_of(*syntax, arg.name); own && !found)
            found = {arg.name, *own};
        if (!found) continue;
        auto& [name, place] = *found;
        const std::string was = job.source.text.substr(place.offset, place.length);
        if (was != std::to_string(*value))
            notes.push_back(fmt::format("Ran main with {} = {}, in place of the {} on line {}.", name, *value,
                                        replace_all(was, "\n", " "), line_at(job.source.text, place.offset)));
        place.replacement = std::string(std::ranges::count(was, '\n'), '\n');
        places[place.offset] = {place, *value};
        taken.push_back(arg.name);
    }
    SizedProgram program;
    std::vector<TextEdit> fixed, adjustable;
    for (const auto& [place, value] : std::views::values(places)) {
        const std::string variable = fmt::format("THREADMAP_SIZE_{}", fixed.size());
        fixed.emplace_back(place).replacement.insert(0, fmt::format(fmt::runtime(value < 0 ? "({})" : "{}"), value));
        adjustable.emplace_back(place).replacement.insert(
            0, fmt::format("(::{}(::getenv(\"{}\")))", std::in_range<int>(value) ? "atoi" : "atol", variable));
        program.environment.push_back({variable, std::to_string(value)});
    }
    program.source = {job.source.path, apply_edits(job.source.text, fixed)};
    if (!places.empty()) program.adjustable_text = apply_edits(job.source.text, adjustable);
    return program;
}

std::optional<s64> size_that_fits(const Launch& launch, std::size_t count) {
    const auto span = [&](int axis) { return launch.grid[axis] * launch.block[axis]; };
    if (launch.threads() == 0 || count == 0) return std::nullopt;
    if (span(1) == span(0) && (span(2) == 1 || span(2) == span(0))) return span(0);
    const double root = std::round(std::pow(launch.threads(), 1.0 / static_cast<double>(count)));
    return std::pow(root, count) == static_cast<double>(launch.threads()) ? std::optional(static_cast<s64>(root))
                                                                          : std::nullopt;
}

} // namespace threadmap
