#include "run/launch/shape.hpp"

#include "code/source/outline.hpp"
#include "run/launch/element.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace threadmap {
namespace {

Axis axis_from(std::string_view text, const Sizes& sizes, const std::string& flag) {
    Axis axis;
    if (const std::vector<Token> tokens = code_tokens(text); tokens.size() > 2 && tokens[1].text == ":") {
        axis.name = tokens[0].text;
        text.remove_prefix(tokens[1].end());
    }
    const s64 extent = sizes.integer(text, flag);
    if (extent < 1)
        throw Refusal(fmt::format("{}: the size '{}' is {}, and must be at least 1", flag, trim(text), extent));
    axis.extent = extent;
    return axis;
}

void set_strides(Array& array, const std::vector<std::string>& texts, const Sizes& sizes, const std::string& flag) {
    if (texts.size() != array.axes.size() || array.used_row_length != 0)
        throw Refusal(flag + ": `by` takes a stride for each axis, and does not go with `of`");
    std::multimap<s64, u64> extents;
    bool is_dense = true;
    array.strides.resize(texts.size());
    for (u64 axis = texts.size(), dense = 1; axis-- > 0; dense *= array.axes[axis].extent) {
        const s64 stride = array.strides[axis] = sizes.integer(texts[axis], flag);
        const auto most = static_cast<s64>(max_cells / array.axes[axis].extent);
        if (stride > most || stride < -most) throw Refusal(flag + ": the stride is larger than any array");
        if (array.axes[axis].extent == 1) continue;
        extents.emplace(std::abs(stride), array.axes[axis].extent);
        is_dense &= std::cmp_equal(stride, dense);
    }
    for (s64 reach = 0; const auto& [stride, extent] : extents) {
        if (stride <= reach) throw Refusal(flag + ": with these strides, its axes overlap or interleave");
        reach += stride * static_cast<s64>(extent - 1);
    }
    if (is_dense) array.strides.clear();
}

} // namespace

void set_axes(Array& array, std::vector<Axis> axes) {
    constexpr std::string_view letters = "xyztuvw";
    if (axes.empty() || axes.size() > max_axes)
        throw Refusal(fmt::format("{} needs from 1 to {} axes, not {}", array.name, max_axes, axes.size()));
    u64 cells = array.fields.size();
    for (std::size_t i = 0; i < axes.size(); ++i) {
        Axis& axis = axes[axes.size() - 1 - i];
        for (std::size_t letter = i; axis.name.empty(); letter = (letter + 1) % letters.size())
            if (!std::ranges::contains(axes, letters.substr(letter, 1), &Axis::name))
                axis.name = letters.substr(letter, 1);
        if (std::ranges::count(axes, axis.name, &Axis::name) > 1)
            throw Refusal(fmt::format("{} has two axes called {}", array.name, axis.name));
        if (__builtin_mul_overflow(cells, axis.extent, &cells) || cells > max_cells)
            throw Refusal(fmt::format("{} has more than the limit of {}", array.name, counted(max_cells, "cell")));
    }
    array.axes = std::move(axes);
}

void set_shape(Array& array, std::string_view text, const std::vector<u64>& inner_extents, const Sizes& sizes) {
    const std::string flag = "--array " + array.name;
    if (const std::size_t as = text.rfind(" as "); as != std::string_view::npos) {
        if (!set_element(array, trim(text.substr(as + 4))))
            throw Refusal(fmt::format("{}: '{}' is not a type that `as` takes", flag, trim(text.substr(as + 4))),
                          "Use a built-in name, such as float, uchar4 or double2.");
        text = text.substr(0, as);
    }
    std::vector<std::string> strides;
    if (const std::size_t by = text.rfind(" by "); by != std::string_view::npos) {
        strides = split_list(text.substr(by + 4));
        text = text.substr(0, by);
    }
    std::string_view pitch;
    if (const std::size_t of = text.rfind(" of "); of != std::string_view::npos) {
        pitch = text.substr(of + 4);
        text = text.substr(0, of);
    }
    const std::vector<std::string> pieces = split_list(text);
    const std::size_t padded = pieces.size() - 1;
    const std::vector<std::string> rest = split_list(pitch);
    if (rest.size() > 1) throw Refusal(flag + ": only the last axis can be padded with `of`");
    std::vector<Axis> axes(pieces.size());
    std::ranges::transform(pieces, axes.begin(),
                           [&](const std::string& piece) { return axis_from(piece, sizes, flag); });
    if (!rest.empty() && !axes.empty()) {
        const u64 used = std::exchange(axes[padded].extent, axis_from(rest[0], sizes, flag).extent);
        if (used > axes[padded].extent)
            throw Refusal(fmt::format("{}: rows of {} do not fit a pitch of {}", flag, used, axes[padded].extent));
        array.used_row_length = used == axes[padded].extent ? 0 : used;
    }
    const bool has_inner =
        axes.size() > inner_extents.size() &&
        std::ranges::equal(std::span(axes).last(inner_extents.size()), inner_extents, {}, &Axis::extent);
    if (!has_inner)
        for (const u64 extent : inner_extents) axes.push_back({"", std::max<u64>(extent, 1)});
    set_axes(array, std::move(axes));
    if (!strides.empty()) set_strides(array, strides, sizes, flag);
}

} // namespace threadmap
