#include "judge/diagnose/host_launch.hpp"

#include "code/source/size_constants.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

constexpr std::size_t most_sources = 16;

std::string as_a_factor(const std::string& text) {
    return text.find_first_of("+-<>?") == std::string::npos || text.contains("->") ? text : "(" + text + ")";
}

} // namespace

HostLaunch::HostLaunch(const Suspect& suspect) : suspect_(suspect), at_(suspect.at) {
    const auto chevrons = std::ranges::find_if(
        at_.tokens, [&](const Token& token) { return token.text == "<<<" && token.line >= suspect.launch.line; });
    const std::size_t first = chevrons - at_.tokens.begin() + 1;
    const std::size_t end = suspect.find_outermost(first, at_.tokens.size(), {">>>"});
    if (end >= at_.tokens.size() || at_.split_at_commas(first, end).size() < 2) return;
    configuration_ = at_.split_at_commas(first, end);
    grid_ = shape_at(configuration_[0]);
    block_ = shape_at(configuration_[1]);

    const std::vector<Span> arguments = at_.split_at_commas(end + 2, closing_bracket(at_.tokens, end + 1));
    for (const Slot& slot : suspect.slots)
        if (slot.is_integer() && std::cmp_less(slot.parameter, arguments.size()) && !slot.name.contains('.'))
            sizes_.emplace_back(
                as_a_factor(suspect.between(arguments[slot.parameter].first, arguments[slot.parameter].second)),
                slot.bits_in(suspect.launch.arguments));
    for (const SizeConstant& constant : size_constants(suspect.outcome.job.source))
        if (const Declaration* const owner = at_.declaration_at(constant.place.offset);
            !constant.sizes_a_block() && constant.line <= chevrons->line &&
            (owner == nullptr || owner->body == 0 || owner == at_.declaration_at(chevrons->offset)))
            sizes_.emplace_back(constant.name, constant.value);
    for (std::size_t i = 0, count = sizes_.size(); i < count; ++i)
        for (std::size_t k = i; k < count; ++k)
            sizes_.emplace_back(sizes_[i].first + " * " + sizes_[k].first,
                                static_cast<u64>(sizes_[i].second) * static_cast<u64>(sizes_[k].second));
}

std::optional<HostLaunch::Span> HostLaunch::definition_of(std::size_t use) const {
    const Declaration* const function = at_.declaration_at(at_.tokens[use].offset);
    for (std::size_t i = use; i-- > 1;) {
        if (at_[i] != at_[use] || at_[i - 1] == ".") continue;
        if (const Declaration* const owner = at_.declaration_at(at_.tokens[i].offset);
            owner != function && owner != nullptr && owner->body != 0)
            continue;
        if (at_[i + 1] == "." && at_[i + 3] == "=") return std::nullopt;
        if (at_[i + 1] == "=") return Span{i + 2, suspect_.find_outermost(i + 2, at_.tokens.size(), {";", ","})};
        if ((at_[i + 1] == "(" || at_[i + 1] == "{") && (at_[i - 1] == "dim3" || at_[i - 1] == ","))
            return Span{i + 1, closing_bracket(at_.tokens, i + 1) + 1};
    }
    return std::nullopt;
}

HostLaunch::Span HostLaunch::value_of(Span span) const {
    return span.second == span.first + 1 ? definition_of(span.first).value_or(span) : span;
}

HostLaunch::Shape HostLaunch::shape_at(Span given) const {
    Shape shape{given, given};
    const std::string name = suspect_.between(given.first, given.second);
    const auto [first, end] = value_of(given);
    const bool is_a_variable = first != given.first;
    const std::size_t open = at_[first] == "dim3" ? first + 1 : first;
    const bool is_constructed = open > first || at_[open] == "{" || (is_a_variable && at_[first - 1] != "=");
    if (is_constructed && closing_bracket(at_.tokens, open) + 1 == end)
        return {given, {open + 1, end - 1}, true, is_a_variable ? name : ""};
    // Any other variable may be the size of the problem too.
    if (names_a_block_size(name) || lower_case(name).contains("grid")) shape.defined = {first, end};
    return shape;
}

std::vector<std::string> HostLaunch::axes_of(const Shape& shape, Dim3 value) const {
    std::vector<std::string> axes;
    if (shape.is_a_list)
        for (const auto& [first, end] : at_.split_at_commas(shape.defined.first, shape.defined.second))
            axes.push_back(suspect_.between(first, end));
    else if (value.volume() == value.x)
        axes.push_back(suspect_.between(shape.defined.first, shape.defined.second));
    while (axes.size() < 3) axes.push_back(std::to_string(value[static_cast<int>(axes.size())]));
    return axes;
}

TextEdit HostLaunch::rewritten(const Shape& shape, std::vector<std::string> axes) const {
    while (axes.size() > 1 && axes.back() == "1") axes.pop_back();
    if (shape.is_a_list || axes.size() == 1)
        return suspect_.replacing(shape.defined.first, shape.defined.second, join(axes, ", "));
    return suspect_.replacing(shape.given.first, shape.given.second, "dim3(" + join(axes, ", ") + ")");
}

std::string HostLaunch::blocks_along(int axis, Dim3 grid, Dim3 block) const {
    std::string side = std::to_string(block[axis]);
    if (block[axis] == suspect_.launch.block[axis] &&
        (block_.defined.first < grid_.defined.first || grid_.defined == grid_.given)) {
        if (!block_.variable.empty()) side = fmt::format("{}.{}", block_.variable, "xyz"[axis]);
        if (!block_.is_a_list && axis == 0)
            side = as_a_factor(suspect_.between(block_.given.first, block_.given.second));
    }
    // Of the sizes that give this many blocks, the array's own extent is likeliest.
    const auto is_an_extent = [&](u64 value) {
        return suspect_.array != nullptr && (suspect_.array->elements() == value ||
                                             std::ranges::contains(suspect_.array->axes, value, &Axis::extent));
    };
    std::vector<std::pair<std::string, s64>> fitting;
    for (const auto& size : sizes_)
        if (size.second > 1 && ceil_div<u64>(size.second, block[axis]) == grid[axis])
            fitting.insert(is_an_extent(size.second) && (fitting.empty() || !is_an_extent(fitting[0].second))
                               ? fitting.begin()
                               : fitting.end(),
                           size);
    if (fitting.empty() || (grid[axis] == 1 && block[axis] == 1)) return std::to_string(grid[axis]);
    return block[axis] == 1 ? fitting[0].first : fmt::format("({0} + {1} - 1) / {1}", fitting[0].first, side);
}

std::vector<std::vector<TextEdit>> HostLaunch::edits_for(Dim3 grid, Dim3 block) const {
    if (configuration_.empty()) return {};
    const Launch& launch = suspect_.launch;
    const auto text_of = [&](Span span) { return suspect_.between(span.first, span.second); };
    if (grid == launch.block && block == launch.grid)
        return {{suspect_.replacing(grid_.given.first, block_.given.second,
                                    text_of(block_.given) + ", " + text_of(grid_.given))}};
    std::vector<std::string> grid_axes = axes_of(grid_, launch.grid), block_axes = axes_of(block_, launch.block);
    for (int axis = 0; axis < 3; ++axis) {
        if (block[axis] != launch.block[axis]) block_axes[axis] = std::to_string(block[axis]);
        if (grid[axis] != launch.grid[axis] || block[axis] != launch.block[axis])
            grid_axes[axis] = blocks_along(axis, grid, block);
    }
    if (block == launch.block) return {{rewritten(grid_, grid_axes)}};

    std::vector<std::vector<TextEdit>> ways;
    // A constant that sizes the block may size the grid and the kernel's tiles too.
    std::vector<TextEdit> constants;
    for (SizeConstant constant : size_constants(suspect_.outcome.job.source))
        for (int axis = 0; axis < 3 && constant.place.replacement.empty(); ++axis)
            if (constant.sizes_a_block() && constant.name == axes_of(block_, launch.block)[axis] &&
                block[axis] != launch.block[axis]) {
                constant.place.replacement = block_axes[axis];
                constants.push_back(constant.place);
            }
    if (!constants.empty()) ways.push_back(constants);
    const TextEdit of_the_block = rewritten(block_, block_axes);
    const auto follows_the_block = [&](Span source) {
        return suspect_.mentions(source.first, source.second, {text_of(block_.given)});
    };
    if (grid == launch.grid ||
        (block_.defined != block_.given && std::ranges::any_of(grid_sources(), follows_the_block)))
        ways.push_back({of_the_block});
    if (grid != launch.grid) ways.push_back({of_the_block, rewritten(grid_, grid_axes)});
    return ways;
}

std::vector<TextEdit> HostLaunch::edits_for_one_thread() const {
    if (configuration_.empty()) return {};
    return {suspect_.replacing(grid_.given.first, block_.given.second, "1, 1")};
}

std::vector<TextEdit> HostLaunch::edits_for_shared_memory(u64 bytes, const Array& array) const {
    if (configuration_.empty()) return {};
    const u64 elements = ceil_div<u64>(bytes, array.element_size);
    std::string count = std::to_string(elements);
    if (const auto size =
            std::ranges::find(sizes_, static_cast<s64>(elements), [](const auto& each) { return each.second; });
        size != sizes_.end())
        count = size->first;
    if (!block_.is_a_list && elements == suspect_.launch.block.x)
        count = as_a_factor(suspect_.between(block_.given.first, block_.given.second));
    if (configuration_.size() == 2)
        return {suspect_.after(block_.given.second - 1, fmt::format(", {} * sizeof({})", count, array.type_name))};
    const auto [first, end] = configuration_[2];
    if (suspect_.launch.dynamic_shared_bytes >= elements && !suspect_.mentions(first, end, {"sizeof"}))
        count = as_a_factor(suspect_.between(first, end));
    return {suspect_.replacing(first, end, fmt::format("{} * sizeof({})", count, array.type_name))};
}

std::vector<TextEdit> HostLaunch::edits_for_commas() const {
    std::vector<TextEdit> edits;
    for (std::size_t i = 0; i < std::min<std::size_t>(configuration_.size(), 2); ++i) {
        const auto [first, end] = value_of(configuration_[i]);
        if (at_[first] == "(" && !at_.is_identifier(first - 1) && closing_bracket(at_.tokens, first) + 1 == end &&
            at_.split_at_commas(first + 1, end - 1).size() > 1)
            edits.push_back(suspect_.before(first, "dim3"));
    }
    return edits;
}

void HostLaunch::add_sources(Span span, std::vector<Span>& sources) const {
    if (sources.size() == most_sources || std::ranges::contains(sources, span)) return;
    sources.push_back(span);
    for (std::size_t i = span.first; i < span.second; ++i) {
        if (!at_.is_identifier(i) || at_[i - 1] == ".") continue;
        if (const Declaration* const function = suspect_.function_or_macro(at_[i]))
            add_sources({function->body + 1, function->end - 1}, sources);
        else if (const std::optional<Span> value = definition_of(i))
            add_sources(*value, sources);
        else // a dim3 that is set an axis at a time
            for (std::size_t k = 0; k < i; ++k)
                if (at_[k] == at_[i] && at_[k + 1] == "." && at_[k + 3] == "=")
                    add_sources({k + 4, at_.end_of_statement(k) - 1}, sources);
    }
}

std::vector<HostLaunch::Span> HostLaunch::grid_sources() const {
    std::vector<Span> sources;
    if (!configuration_.empty()) add_sources(grid_.given, sources);
    return sources;
}

} // namespace threadmap
