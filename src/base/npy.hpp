// NumPy's .npy files of plain numbers. Whatever the file's order, here they are row-major and little-endian.
#pragma once

#include "base/scalar.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace threadmap {

struct Npy {
    Scalar type = Scalar::F32;
    std::vector<u64> shape; ///< complex numbers get a last axis of 2
    std::vector<u8> bytes;

    u64 count() const { return bytes.size() / size_of(type); }
    u64 bits_at(u64 index) const;
};

constexpr u64 max_npy_bytes = u64{8} << 30U;

/// `path` names the file in Refusals.
Npy parse_npy(std::string_view file, const std::string& path);
Npy read_npy(const std::string& path);
/// The file's bytes. NumPy has no bfloat16, so that is written as float.
std::string to_npy(const Npy& array);

} // namespace threadmap
