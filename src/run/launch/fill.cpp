#include "run/launch/fill.hpp"

#include "base/diagnostic.hpp"
#include "base/open_file.hpp"
#include "base/text.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

std::string shape_text(const std::vector<u64>& shape) {
    std::string text;
    for (const u64 extent : shape) text += (text.empty() ? "" : " x ") + std::to_string(extent);
    return text.empty() ? "1" : text;
}

std::vector<u8> laid_out_like(const Array& array, const Npy& cells, const std::string& path) {
    require_shape_of(array, cells, path);
    std::vector<u8> bytes(array.bytes());
    for (s64 cell = 0; cell < static_cast<s64>(array.cells()); ++cell) {
        const Scalar type = array.field_of(cell).type;
        const u64 given = cells.bits_at(cell);
        if (!can_hold(type, cells.type, given))
            throw Refusal(
                Diagnostic{.message = fmt::format("--fill {}: value {} is {}, which does not fit its type, {}",
                                                  array.name, cell, to_string(cells.type, given), name_of(type)),
                           .file = path,
                           .hint = "Convert the values first, as you mean them to be."});
        store_bits(type, converted(cells.type, type, given), &bytes[array.byte_offset_of(cell)]);
    }
    return bytes;
}

} // namespace

void require_shape_of(const Array& array, const Npy& cells, const std::string& path) {
    const std::vector<u64> shape = array.shape();
    // A flat file, or a flat array, can be laid over any shape; a transposed file cannot.
    const bool comparable = shape.size() > 1 && shape.size() == cells.shape.size();
    if (cells.count() != array.cells() || (comparable && shape != cells.shape))
        throw Refusal(Diagnostic{.message = fmt::format("it holds {} values, but {} has {} cells",
                                                        shape_text(cells.shape), array.name, shape_text(shape)),
                                 .file = path});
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
    } else if (has_ending(how, ".bin")) {
        array.contents = {.kind = Kind::File, .file = std::make_shared<const OpenFile>(how)};
        if (const u64 size = array.contents.file->size(); size != array.bytes())
            throw Refusal(Diagnostic{.message = fmt::format("it holds {}, but {} takes {}", counted(size, "byte"),
                                                            array.name, grouped(array.bytes())),
                                     .file = how});
    } else {
        throw Refusal(fmt::format("--fill {}={}: use zeros, iota, random, FILE.npy or FILE.bin", array.name, how));
    }
}

} // namespace threadmap
