#include "run/launch/element.hpp"

#include "code/syntax/syntax.hpp"
#include "run/launch/shape.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using TypeKind = debug::Type::Kind;

constexpr std::size_t most_fields = 1 << 16;

void add_fields(Array& array, const debug::DebugInfo& debug, debug::TypeId id, const std::string& name, u64 offset) {
    const debug::Type& type = debug.types[id];
    const bool is_a_leaf = type.kind == TypeKind::Scalar || type.kind == TypeKind::Pointer;
    if ((is_a_leaf && array.fields.size() == most_fields) || offset >> 31U != 0)
        throw Refusal(
            fmt::format("a struct that an array holds has more than the limit of {}", counted(most_fields, "scalar")));
    const bool overlaps =
        !array.fields.empty() && offset < array.fields.back().offset + size_of(array.fields.back().type);
    if (is_a_leaf && !overlaps) array.fields.push_back({name, type.scalar, static_cast<u32>(offset)});
    for (u64 i = 0; type.kind == TypeKind::Array && i < type.count && debug.types[type.element].size > 0; ++i)
        add_fields(array, debug, type.element, fmt::format("{}[{}]", name, i),
                   offset + i * debug.types[type.element].size);
    for (const debug::Member& member : type.members)
        add_fields(array, debug, member.type, name + (name.empty() ? "" : ".") + member.name, offset + member.offset);
}

/// The type in `tex2D<T>(name`, or else the last that the source casts a pointer to or reads an image as.
void set_element_from_source(Array& array, const Compiled& code, const Slot& slot) {
    const auto syntax = syntax_of(code.request.source, code.request.options);
    set_element(array, "float");
    for (const Node& node : syntax->file().all()) {
        if (slot.kind != Slot::Kind::Image && node.is(Node::Kind::Cast) && node.indirections == 1 && node.bits != 8)
            set_element(array, short_name_of(node.type));
        const bool reads_an_image =
            node.is(Node::Kind::Call) && (node.name.starts_with("tex") || node.name.starts_with("surf"));
        if (slot.kind == Slot::Kind::Image && reads_an_image && syntax->text_of(node[1]) == slot.name &&
            set_element(array, short_name_of(node.type)))
            return;
    }
    if (slot.kind != Slot::Kind::Image) return;
    for (const debug::Function& function : code.debug.functions)
        if (function.name.starts_with("threadmap_surface<"))
            set_element(array,
                        short_name_of(function.name.substr(function.name.find('<') + 1,
                                                           function.name.find('>') - function.name.find('<') - 1)));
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

std::string short_name_of(const std::string& type) {
    if (type == "__half") return "half";
    if (type == "__nv_bfloat16") return "bfloat";
    return replace_all(replace_all(replace_all(type, "long long", "long"), "unsigned ", "u"), "signed ", "");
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

} // namespace threadmap
