#include "run/launch/array.hpp"

#include "base/open_file.hpp"
#include "run/launch/address.hpp"
#include "run/launch/shape.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <optional>

namespace threadmap {
namespace {

struct Division {
    s64 quotient;
    u64 remainder;
};

/// Rounds down, as stray cells are numbered below zero.
Division divide(s64 number, u64 divisor) {
    const s64 quotient = floor_div(number, static_cast<s64>(divisor));
    return {quotient, static_cast<u64>(number) - static_cast<u64>(quotient) * divisor};
}

/// a * b + c, wrapping.
s64 combine(s64 a, u64 b, u64 c) {
    return static_cast<s64>(static_cast<u64>(a) * b + c);
}

u64 mixed(u64 value) {
    value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9ULL;
    value = (value ^ (value >> 27U)) * 0x94D049BB133111EBULL;
    return value ^ (value >> 31U);
}

/// Floats from 0 to 1, and integers from 0 to 99, which every type holds.
u64 random_value(Scalar type, u64 seed) {
    const u64 hash = mixed(seed);
    if (is_float(type)) return from_double(type, static_cast<double>(hash >> 40U) * 0x1p-24);
    return hash % (type == Scalar::Bool ? 2 : 100);
}

/// A view's element at this place in its memory. The places between and after its own are numbered past its end.
s64 element_in_view(const Array& view, s64 place) {
    if (place < 0) return place;
    std::array<s64, max_axes> coordinates{};
    s64 left = place;
    for (s64 above = std::numeric_limits<s64>::max(); left > 0;) {
        std::optional<std::size_t> widest;
        for (std::size_t axis = 0; axis < view.axes.size(); ++axis)
            if (const s64 step = std::abs(view.strides[axis]);
                view.axes[axis].extent > 1 && step < above && (!widest || step > std::abs(view.strides[*widest])))
                widest = axis;
        if (!widest) return static_cast<s64>(view.elements()) + place;
        above = std::abs(view.strides[*widest]);
        coordinates[*widest] = std::min(left / above, static_cast<s64>(view.axes[*widest].extent) - 1);
        left -= coordinates[*widest] * above;
    }
    s64 element = 0;
    for (std::size_t axis = 0; axis < view.axes.size(); ++axis) {
        const auto extent = static_cast<s64>(view.axes[axis].extent);
        element = element * extent + (view.strides[axis] < 0 ? extent - 1 - coordinates[axis] : coordinates[axis]);
    }
    return element;
}

s64 place_in_view(const Array& view, s64 element) {
    if (element < 0) return element;
    if (static_cast<u64>(element) >= view.elements()) return element - static_cast<s64>(view.elements());
    s64 place = 0;
    for (std::size_t axis = view.axes.size(); axis-- > 0;) {
        const auto extent = static_cast<s64>(view.axes[axis].extent);
        place += (element % extent - (view.strides[axis] < 0 ? extent - 1 : 0)) * view.strides[axis];
        element /= extent;
    }
    return place;
}

} // namespace

u64 Array::elements_spanned() const {
    u64 span = 1;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) span += (axes[axis].extent - 1) * std::abs(strides[axis]);
    return span;
}

s64 Array::cell_after_in_a_view(s64 cell) const {
    const auto [element, field] = divide(cell, fields.size());
    if (field + 1 < fields.size()) return cell + 1;
    return combine(element_in_view(*this, place_in_view(*this, element) + 1), fields.size(), 0);
}

u64 Array::elements() const {
    u64 count = 1;
    for (const Axis& axis : axes) count *= axis.extent;
    return count;
}

std::string Array::extents_text() const {
    std::string text;
    for (const Axis& axis : axes) text += "[" + std::to_string(axis.extent) + "]";
    return text;
}

std::vector<u64> Array::shape() const {
    std::vector<u64> extents;
    extents.reserve(axes.size() + 1);
    for (const Axis& axis : axes) extents.push_back(axis.extent);
    if (fields.size() > 1) extents.push_back(fields.size());
    return extents;
}

u32 Array::even_cell_size() const {
    const u32 size = size_of(fields.front().type);
    const bool are_alike = std::ranges::all_of(fields, [&](const Field& field) { return size_of(field.type) == size; });
    return are_alike && !is_a_view() && fields.size() * size == element_size ? size : 0;
}

s64 Array::cell_at(s64 byte_offset) const {
    const auto [element, within] = divide(byte_offset, element_size);
    const auto after = std::ranges::upper_bound(fields, within, {}, &Field::offset);
    return combine(is_a_view() ? element_in_view(*this, element) : element, fields.size(),
                   static_cast<u64>(after - fields.begin() - 1));
}

s64 Array::byte_offset_of(s64 cell) const {
    const auto [element, field] = divide(cell, fields.size());
    return combine(is_a_view() ? place_in_view(*this, element) : element, element_size, fields[field].offset);
}

const Field& Array::field_of(s64 cell) const {
    return fields[divide(cell, fields.size()).remainder];
}

std::vector<s64> Array::coordinates_of(s64 cell) const {
    const std::vector<u64> extents = shape();
    std::vector<s64> coordinates(extents.size());
    for (std::size_t axis = extents.size() - 1; axis > 0; --axis) {
        const auto [rest, coordinate] = divide(cell, extents[axis]);
        coordinates[axis] = static_cast<s64>(coordinate);
        cell = rest;
    }
    coordinates[0] = cell;
    return coordinates;
}

s64 Array::cell_of(std::span<const s64> coordinates) const {
    s64 cell = 0;
    for (std::size_t axis = 0; axis < coordinates.size(); ++axis)
        cell =
            combine(cell, axis < axes.size() ? axes[axis].extent : fields.size(), static_cast<u64>(coordinates[axis]));
    return cell;
}

void Array::starting_bytes(u64 byte_offset, std::span<u8> out) const {
    std::ranges::fill(out, u8{0});
    if (contents.kind == Contents::Kind::Zeros || out.empty()) return;
    if (contents.kind == Contents::Kind::File) return contents.file->read(byte_offset, out);
    if (contents.kind == Contents::Kind::Bytes) {
        const std::vector<u8>& given = *contents.bytes;
        if (byte_offset < given.size())
            std::memcpy(out.data(), &given[byte_offset], std::min(out.size(), given.size() - byte_offset));
        return;
    }
    const u64 end = std::min(byte_offset + out.size(), bytes());
    const u64 seed = random_seed_at(base);
    for (u64 element = byte_offset / element_size; element * element_size < end; ++element) {
        u64 next_cell = cell_at(static_cast<s64>(element * element_size));
        for (const Field& field : fields) {
            const u64 cell = next_cell++;
            const u64 start = element * element_size + field.offset;
            const u64 from = std::max(start, byte_offset);
            const u64 to = std::min(start + size_of(field.type), end);
            if (from >= to || field.type == Scalar::Pointer) continue;
            const u64 bits = contents.kind == Contents::Kind::Iota ? from_integer(field.type, static_cast<s64>(cell))
                                                                   : random_value(field.type, seed + cell);
            for (u64 at = from; at < to; ++at) out[at - byte_offset] = static_cast<u8>(bits >> (8 * (at - start)));
        }
    }
}

} // namespace threadmap
