#include "judge/pipeline/contents.hpp"

#include "base/diagnostic.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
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
    if (!mixed && array.even_cell_size() != 0) {
        cells.bytes = std::move(bytes);
        return cells;
    }
    cells.bytes.resize(array.cells() * size);
    for (s64 cell = 0; cell < static_cast<s64>(array.cells()); ++cell) {
        const Scalar type = array.field_of(cell).type;
        store_bits(cells.type, converted(type, cells.type, load_bits(type, &bytes[array.byte_offset_of(cell)])),
                   &cells.bytes[cell * size]);
    }
    return cells;
}

Npy dump_of(const Plan& plan, const Record& record, const std::string& what) {
    const std::size_t dot = what.rfind('.');
    const std::string part = dot == std::string::npos || plan.find_array(what) ? "" : what.substr(dot + 1);
    const bool counts = part == "count" || part == "reads";
    if (!counts && part != "writer" && part != "reader")
        return final_cells(plan, record, array_named(plan, what, "--dump"));
    const u32 index = array_named(plan, what.substr(0, dot), "--dump");
    const Array& array = plan.arrays[index];
    if (array.cells() > max_npy_bytes / sizeof(s64))
        throw Refusal(fmt::format("{} would not fit in a .npy file of {}", what, byte_size(max_npy_bytes)));
    Npy map{Scalar::S64, array.shape(), std::vector<u8>(array.cells() * sizeof(s64), counts ? 0 : 0xFF)};
    each_touched(part.starts_with("read") ? *record.arrays[index].reads : *record.arrays[index].writes,
                 {0, static_cast<s64>(array.cells())}, [&](s64 at, const Cell& cell) {
                     store_bits(Scalar::S64, counts ? cell.count : cell.lowest, &map.bytes[at * sizeof(s64)]);
                     return true;
                 });
    return map;
}

} // namespace threadmap
