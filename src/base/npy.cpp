#include "base/npy.hpp"

#include "base/diagnostic.hpp"
#include "base/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <span>

namespace threadmap {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// In the order of Scalar.
constexpr std::array<std::string_view, 14> type_codes{"b1", "i1", "u1", "i2", "u2", "i4", "u4",
                                                      "i8", "u8", "f2", "",   "f4", "f8", "u8"};

Refusal damaged(const std::string& path, std::string_view problem) {
    return Refusal(fmt::format("cannot read '{}': {}", path, problem), "Write it with numpy.save.");
}

/// The header is a Python dictionary. Gives what follows `key`'s colon, or nothing.
std::string_view entry(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    return colon == std::string_view::npos ? std::string_view() : trim(header.substr(colon + 1));
}

std::vector<u64> parse_shape(std::string_view tuple, const std::string& path) {
    if (!tuple.starts_with('(') || !tuple.contains(')')) throw damaged(path, "its header has no shape");
    std::vector<u64> shape;
    for (const std::string& piece : split_list(tuple.substr(1, tuple.find(')') - 1))) {
        if (piece.empty()) continue;
        if (std::from_chars(piece.data(), piece.data() + piece.size(), shape.emplace_back()).ec != std::errc{})
            throw damaged(path, fmt::format("its shape holds '{}'", piece));
    }
    return shape;
}

std::vector<u8> to_row_major(std::string_view data, const std::vector<u64>& shape, u64 item_size) {
    std::vector<u8> bytes(data.size());
    for (u64 from = 0; from < data.size() / item_size; ++from) {
        u64 to = 0;
        u64 rest = from;
        for (const u64 extent : shape) {
            to = to * extent + rest % extent;
            rest /= extent;
        }
        std::memcpy(&bytes[to * item_size], &data[from * item_size], item_size);
    }
    return bytes;
}

} // namespace

u64 Npy::bits_at(u64 index) const {
    return load_bits(type, &bytes[index * size_of(type)]);
}

Npy parse_npy(std::string_view file, const std::string& path) {
    if (file.starts_with("PK")) throw damaged(path, "it is a zip archive (.npz), not a single array");
    if (!file.starts_with(magic) || file.size() < 12) throw damaged(path, "it is not a .npy file");
    const std::size_t length_bytes = file[magic.size()] == 1 ? 2 : 4;
    u32 header_length = 0;
    std::memcpy(&header_length, &file[8], length_bytes);
    file.remove_prefix(8 + length_bytes);
    if (header_length > file.size()) throw damaged(path, "its header is cut short");
    const std::string_view header = file.substr(0, header_length);
    const std::string_view data = file.substr(header_length);

    std::string_view type = entry(header, "descr");
    if (type.size() < 4 || (type[0] != '\'' && type[0] != '"')) throw damaged(path, "it does not hold plain numbers");
    type = type.substr(1, type.find(type[0], 1) - 1);
    std::string_view code = type.substr(std::min<std::size_t>(1, type.size()));
    const bool is_complex = code == "c8" || code == "c16";
    if (is_complex) code = code == "c8" ? "f4" : "f8";
    const auto* found = std::ranges::find(type_codes, code);
    if (code.empty() || found == type_codes.end())
        throw damaged(path, fmt::format("its type '{}' is not a plain number", type));

    Npy array{static_cast<Scalar>(found - type_codes.begin()), parse_shape(entry(header, "shape"), path)};
    const u64 scalar_size = size_of(array.type);
    const u64 item_size = scalar_size * (is_complex ? 2 : 1);
    u64 size = item_size;
    for (const u64 extent : array.shape)
        if (__builtin_mul_overflow(size, extent, &size)) throw damaged(path, "its shape overflows 64 bits");
    if (size != data.size())
        throw damaged(path,
                      fmt::format("its shape needs {} but it holds {}", counted(size, "byte"), grouped(data.size())));

    if (entry(header, "fortran_order").starts_with("True"))
        array.bytes = to_row_major(data, array.shape, item_size);
    else
        array.bytes.assign(data.begin(), data.end());
    if (type.starts_with('>'))
        for (u64 at = 0; at < size; at += scalar_size)
            std::ranges::reverse(std::span(array.bytes).subspan(at, scalar_size));
    if (is_complex) array.shape.push_back(2);
    return array;
}

Npy read_npy(const std::string& path) {
    return parse_npy(read_file(path, max_npy_bytes), path);
}

std::string to_npy(const Npy& array) {
    if (array.type == Scalar::BF16) {
        Npy widened{Scalar::F32, array.shape, std::vector<u8>(2 * array.bytes.size())};
        for (u64 i = 0; i < array.count(); ++i) std::memcpy(&widened.bytes[4 * i + 2], &array.bytes[2 * i], 2);
        return to_npy(widened);
    }
    std::string extents;
    for (const u64 extent : array.shape) extents += fmt::format("{},", extent);
    std::string header =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                    size_of(array.type) == 1 ? '|' : '<', type_codes[static_cast<u8>(array.type)], extents);
    constexpr std::size_t preamble = 10;
    header.resize(round_up<std::size_t>(preamble + header.size() + 1, 64) - preamble, ' ');
    header.back() = '\n';
    std::string file(magic);
    file += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
    file += header;
    file.append(array.bytes.begin(), array.bytes.end());
    return file;
}

} // namespace threadmap
