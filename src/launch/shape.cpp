#include "launch/shape.hpp"

#include "base/npy.hpp"
#include "source/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace threadmap {
namespace {

using TypeKind = debug::Type::Kind;

constexpr std::size_t most_fields = 1 << 16;

void add_fields(Array& array, const debug::DebugInfo& debug, debug::TypeId id, const std::string& name, u64 offset) {
    const debug::Type& type = debug.types[id];
    if (array.fields.size() > most_fields || offset >> 31U != 0)
        throw Refusal(
            fmt::format("a struct that an array holds has more than the limit of {}", counted(most_fields, "scalar")));
    const bool overlaps =
        !array.fields.empty() && offset < array.fields.back().offset + size_of(array.fields.back().type);
    if ((type.kind == TypeKind::Scalar || type.kind == TypeKind::Pointer) && !overlaps)
        array.fields.push_back({name, type.scalar, static_cast<u32>(offset)});
    for (u64 i = 0; type.kind == TypeKind::Array && i < type.count && debug.types[type.element].size > 0; ++i)
        add_fields(array, debug, type.element, fmt::format("{}[{}]", name, i),
                   offset + i * debug.types[type.element].size);
    for (const debug::Member& member : type.members)
        add_fields(array, debug, member.type, name + (name.empty() ? "" : ".") + member.name, offset + member.offset);
}

/// The type in `tex2D<T>(name`, or else the last that the source casts a pointer to or reads an image as.
void set_element_from_source(Array& array, const Compiled& code, const Slot& slot) {
    const Outline at(code.request.source.text);
    set_element(array, "float");
    for (std::size_t i = 0; i < at.tokens.size(); ++i) {
        const bool names_image = at[i].starts_with("tex") || at[i].starts_with("surf");
        if (slot.kind != Slot::Kind::Image && at[i] == "(" && at[i + 2] == "*" && at[i + 3] == ")" &&
            at[i + 1] != "char")
            set_element(array, at[i + 1]);
        if (slot.kind != Slot::Kind::Image || !names_image || at[i + 1] != "<") continue;
        const std::size_t end = at.after_angles(i + 1);
        if (at[end + 1] == slot.name &&
            set_element(array, at[i + 2] == "unsigned" ? "u" + std::string(at[i + 3]) : std::string(at[i + 2])))
            return;
    }
    if (slot.kind != Slot::Kind::Image) return;
    for (const debug::Function& function : code.debug.functions)
        if (function.name.starts_with("threadmap_surface<"))
            set_element(array, replace_all(function.name.substr(function.name.find('<') + 1,
                                                                function.name.find('>') - function.name.find('<') - 1),
                                           "unsigned ", "u"));
}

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

std::string shape_text(const std::vector<u64>& shape) {
    std::string text;
    for (const u64 extent : shape) text += (text.empty() ? "" : " x ") + std::to_string(extent);
    return text.empty() ? "1" : text;
}

} // namespace

std::vector<u64> set_element(Array& array, const debug::DebugInfo& debug, debug::TypeId type) {
    std::vector<u64> extents;
    for (; debug.types[type].kind == TypeKind::Array; type = debug.types[type].element)
        extents.push_back(debug.types[type].count);
    array.fields.clear();
    add_fields(array, debug, type, "", 0);
    if (array.fields.empty()) array.fields.push_back({"", Scalar::U8, 0});
    if (array.fields.size() == 1) array.fields[0].name.clear();
    array.element_size = std::max<u64>(debug.types[type].size, 1);
    array.type_name = replace_all(debug.types[type].name, "const ", "");
    array.is_read_only = debug.types[type].is_const;
    return extents;
}

bool set_element(Array& array, std::string_view type_name) {
    using enum Scalar;
    static const std::map<std::string_view, Scalar> scalars{
        {"bool", Bool}, {"char", S8},     {"uchar", U8},     {"short", S16}, {"ushort", U16},
        {"int", S32},   {"uint", U32},    {"unsigned", U32}, {"long", S64},  {"ulong", U64},
        {"half", F16},  {"bfloat", BF16}, {"float", F32},    {"double", F64}};
    const bool is_vector = !type_name.empty() && type_name.back() >= '1' && type_name.back() <= '4';
    const auto scalar = scalars.find(type_name.substr(0, type_name.size() - (is_vector ? 1 : 0)));
    if (scalar == scalars.end()) return false;
    const u32 count = is_vector ? type_name.back() - '0' : 1;
    array.fields.clear();
    for (u32 i = 0; i < count; ++i)
        array.fields.push_back(
            {count > 1 ? std::string(1, "xyzw"[i]) : "", scalar->second, i * size_of(scalar->second)});
    array.element_size = count * size_of(scalar->second);
    array.type_name = type_name;
    return true;
}

Pointee set_element(Array& array, const Compiled& code, const Slot& slot) {
    const std::vector<debug::Type>& types = code.debug.types;
    Pointee pointee;
    debug::TypeId type = slot.kind == Slot::Kind::Pointer ? types[slot.type].element : 0;
    for (; types[type].kind == TypeKind::Pointer && pointee.tables < max_axes; type = types[type].element)
        ++pointee.tables;
    if (types[type].kind == TypeKind::Void)
        set_element_from_source(array, code, slot);
    else
        pointee.inner_extents = set_element(array, code.debug, type);
    array.is_texture = slot.kind == Slot::Kind::Image;
    return pointee;
}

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
}

std::vector<u8> laid_out_like(const Array& array, const Npy& cells, const std::string& path) {
    const std::vector<u64> shape = array.shape();
    // A flat file, or a flat array, can be laid over any shape; a transposed file cannot.
    const bool comparable = shape.size() > 1 && shape.size() == cells.shape.size();
    if (cells.count() != array.cells() || (comparable && shape != cells.shape))
        throw Refusal(Diagnostic{.message = fmt::format("it holds {} values, but {} has {} cells",
                                                        shape_text(cells.shape), array.name, shape_text(shape)),
                                 .file = path});
    std::vector<u8> bytes(array.bytes());
    for (s64 cell = 0; cell < static_cast<s64>(array.cells()); ++cell) {
        const Scalar type = array.field_of(cell).type;
        const u64 bits = converted(cells.type, type, cells.bits_at(cell));
        std::memcpy(&bytes[array.byte_offset_of(cell)], &bits, size_of(type));
    }
    return bytes;
}

void set_fill(Array& array, const std::string& how) {
    using Kind = Contents::Kind;
    if (array.space == Space::Shared)
        throw Refusal(fmt::format("--fill {}: shared memory has no starting contents", array.name));
    if (how == "zeros" || how == "iota" || how == "random") {
        array.contents = {how == "zeros" ? Kind::Zeros : (how == "iota" ? Kind::Iota : Kind::Random)};
    } else if (has_ending(how, ".npy")) {
        array.contents = {Kind::Bytes,
                          std::make_shared<const std::vector<u8>>(laid_out_like(array, read_npy(how), how))};
    } else {
        throw Refusal(fmt::format("--fill {}={}: use zeros, iota, random or FILE.npy", array.name, how));
    }
}

} // namespace threadmap
