#include "pipeline/contents.hpp"

#include "base/diagnostic.hpp"
#include "compile/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace threadmap {
namespace {

class StoredContents : public FinalContents {
public:
    explicit StoredContents(std::vector<u8> bytes) : bytes_(std::move(bytes)) {}
    void read(u64 byte_offset, std::span<u8> out) const override {
        std::memcpy(out.data(), bytes_.data() + byte_offset, out.size());
    }

private:
    std::vector<u8> bytes_;
};

std::optional<u32> array_at_position(const Plan& plan, std::string_view name) {
    std::size_t position = 0;
    if (!name.starts_with('#') || plan.launches.empty()) return std::nullopt;
    const auto parsed = std::from_chars(name.data() + 1, name.data() + name.size(), position);
    const Kernel& kernel = plan.code->kernels[plan.launches.front().kernel];
    if (parsed.ptr != name.data() + name.size() || position < 1 || position > kernel.parameters.size())
        return std::nullopt;
    return plan.find_array(kernel.parameters[position - 1].name);
}

u64 converted(Scalar from, Scalar to, u64 bits) {
    if (from == to) return bits;
    if (is_float(from) || is_float(to)) return from_double(to, to_double(from, bits));
    const u32 unused = 64 - 8 * size_of(from);
    return from_integer(to,
                        is_signed_integer(from) ? static_cast<s64>(bits << unused) >> unused : static_cast<s64>(bits));
}

std::string shape_text(const std::vector<u64>& shape) {
    std::string text;
    for (const u64 extent : shape) text += (text.empty() ? "" : " x ") + std::to_string(extent);
    return text.empty() ? "1" : text;
}

} // namespace

u32 array_named(const Plan& plan, const std::string& name, std::string_view flag) {
    if (const auto found = plan.find_array(name)) return *found;
    if (const auto found = array_at_position(plan, name)) return *found;
    std::vector<std::string> names;
    for (const Array& array : plan.arrays)
        if (!array.is_internal) names.push_back(array.name);
    throw Refusal(fmt::format("{}: there is no array called '{}'", flag, name),
                  names.empty() ? "This kernel has no arrays." : "The arrays are " + join(names, ", ") + ".");
}

Npy final_cells(const Plan& plan, const Record& record, u32 index) {
    const Array& array = plan.arrays[index];
    const auto& contents = record.arrays[index].contents;
    if (!contents)
        throw Refusal(fmt::format("{} is in shared memory, and has no contents once its block ends", array.name));
    const Scalar first = array.fields.front().type;
    const bool mixed = std::ranges::any_of(array.fields, [&](const Field& field) { return field.type != first; });
    Npy cells{.type = mixed ? Scalar::F64 : first, .shape = array.shape()};
    const u32 size = size_of(cells.type);
    if (array.cells() > max_npy_bytes / size)
        throw Refusal(fmt::format("{} takes {}, and a .npy file may hold at most {}", array.name,
                                  byte_size(array.cells() * size), byte_size(max_npy_bytes)));

    std::vector<u8> bytes(array.bytes());
    contents->read(0, bytes);
    cells.bytes.resize(array.cells() * size);
    for (s64 cell = 0; cell < static_cast<s64>(array.cells()); ++cell) {
        const Scalar type = array.field_of(cell).type;
        u64 bits = 0;
        std::memcpy(&bits, &bytes[array.byte_offset_of(cell)], size_of(type));
        bits = converted(type, cells.type, bits);
        std::memcpy(&cells.bytes[cell * size], &bits, size);
    }
    return cells;
}

std::shared_ptr<const FinalContents> contents_like(const Array& array, const Npy& cells, const std::string& path) {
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
    return std::make_shared<StoredContents>(std::move(bytes));
}

} // namespace threadmap
