// An array that kernels can touch: its shape, its cells, and the made-up address where it lives.
//
// A cell is one scalar. Cells are numbered flat, slowest axis first, with an element's fields fastest.
// Numbers below 0 and from cells() on name the cells that a stray access would have hit.
#pragma once

#include "base/scalar.hpp"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace threadmap {

class OpenFile;

enum class Space : u8 { Global, Constant, Shared };

struct Axis {
    std::string name; ///< never empty: "x" for the fastest, then "y", "z", "t", unless the user named it
    u64 extent = 1;
};

struct Field {
    std::string name; ///< empty for a plain scalar; otherwise "x", "pos.y", "v[2]"
    Scalar type = Scalar::F32;
    u32 offset = 0;
};

/// What an array holds before the first launch.
struct Contents {
    enum class Kind : u8 { Zeros, Iota, Random, Bytes, File };
    Kind kind = Kind::Zeros;
    std::shared_ptr<const std::vector<u8>> bytes; ///< may be shorter than the array; the rest is zero
    std::shared_ptr<const OpenFile> file;         ///< read only where a kernel needs it
};

struct Array {
    std::string name;
    Space space = Space::Global;
    std::string type_name;     ///< of an element: "float3"
    std::vector<Axis> axes;    ///< of elements, slowest first; at least one, and none for the fields
    std::vector<Field> fields; ///< by ascending offset; at least one
    u32 element_size = 4;
    /// Pitched rows: only this many elements of the last axis hold data. 0 if there is no padding.
    u64 used_row_length = 0;
    /// Of a view, such as a transposed or a sliced array: elements from one index of each axis to the next. Its cells
    /// are numbered as the user sees them, and the memory between them is out of bounds. Empty for any other array.
    std::vector<s64> strides;
    Contents contents;

    /// The generic address of its lowest byte; also the handle, if a texture or a surface reads the array.
    u64 base = 0;
    /// For T**: each index of the first axis is an allocation of its own, this far from the last. Else 0.
    u64 segment_stride = 0;
    u64 segments = 1;

    bool is_internal = false;  ///< pointer tables, string literals: addressable, but not recorded or shown
    bool is_read_only = false; ///< reached only through pointers to const
    bool is_texture = false;   ///< a texture or a surface: point-sampled, unnormalised, clamped
    bool is_dynamic = false;   ///< extern __shared__: each launch has only its own Launch::dynamic_shared_bytes
    bool shape_is_inferred = false;
    bool size_is_guessed = false;       ///< and so is the grid, so nothing says that all of it is to be written
    bool starts_unset = false;          ///< from cudaMalloc: it holds nothing until something writes it
    bool padding_stays_unset = false;   ///< the host writes its pitched rows, and nothing between them
    bool is_read_in_earnest = false;    ///< by a program's optimised code, which drops a read whose value is not used
    bool goes_unseen = false;           ///< nothing that a program makes of it is printed or reaches the host
    bool has_unrecorded_writes = false; ///< by a library, or by a launch that the plan leaves out
    std::string symbol;                 ///< of the PTX variable that it is, if any

    u64 elements() const;
    /// Without the padding of its rows.
    u64 used_elements() const {
        return used_row_length == 0 ? elements() : elements() / axes.back().extent * used_row_length;
    }
    u64 used_cells() const { return used_elements() * fields.size(); }
    /// "[4][8]"
    std::string extents_text() const;
    u64 cells() const { return elements() * fields.size(); }
    u64 bytes() const { return (is_a_view() ? elements_spanned() : elements()) * element_size; }
    bool is_a_view() const { return !strides.empty(); }
    /// Then they have no place in a picture.
    bool only_counts_strays() const { return segments > 1 || is_texture || is_a_view(); }
    /// The extents of `axes`, and the number of fields if there are several.
    std::vector<u64> shape() const;

    /// If all cells have one size, with nothing between them; otherwise 0.
    u32 even_cell_size() const;
    /// The cell that holds this byte, or in padding between fields, the one before it.
    s64 cell_at(s64 byte_offset) const;
    s64 byte_offset_of(s64 cell) const;
    /// The next in memory.
    s64 cell_after(s64 cell) const { return is_a_view() ? cell_after_in_a_view(cell) : cell + 1; }
    const Field& field_of(s64 cell) const;
    /// One for each entry of shape(). For a stray cell only the first is out of range.
    std::vector<s64> coordinates_of(s64 cell) const;
    s64 cell_of(std::span<const s64> coordinates) const;

    /// Writes the starting contents from `byte_offset` on. Any range gives the same bytes.
    void starting_bytes(u64 byte_offset, std::span<u8> out) const;

private:
    u64 elements_spanned() const;
    s64 cell_after_in_a_view(s64 cell) const;
};

} // namespace threadmap
